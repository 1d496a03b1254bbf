#include "runtime/worker/control_frames.hpp"

#include "runtime/tuple/pack.hpp"

namespace stormlite {
namespace {

template <class Message>
std::shared_ptr<const Buffer> framed(const Message& message) {
  TupleBuilder body;
  pack(body, message);
  const size_t size = sizeof(uint32_t) + body.encoded_size();
  if (size > max_control_frame_bytes) throw Fatal("one task's part of a checkpoint is over the limit of 4 GiB");
  auto frame = std::make_shared<Buffer>();
  frame->reserve(size);
  frame->put(static_cast<uint32_t>(size));
  frame->append(body.view().encoded());
  return frame;
}

}  // namespace

std::shared_ptr<const Buffer> to_frame(const Command& command) { return framed(command); }
std::shared_ptr<const Buffer> to_frame(const Report& report) { return framed(report); }
Command command_from(std::string_view frame) { return unpacked<Command>(frame.substr(sizeof(uint32_t))); }
Report report_from(std::string_view frame) { return unpacked<Report>(frame.substr(sizeof(uint32_t))); }

}  // namespace stormlite
