#include "net/link.hpp"

#include <algorithm>
#include <cstring>

#include <boost/container/static_vector.hpp>

namespace stormlite::net {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

constexpr size_t length_bytes = sizeof(uint32_t);
constexpr size_t smallest_chunk = size_t{16} << 10;
constexpr size_t largest_usual_chunk = size_t{2} << 20;
// A frame that straddles the end of a chunk is copied, so a chunk holds many.
constexpr size_t frames_in_a_chunk = 8;

size_t length_at(const char* frame) {
  uint32_t length = 0;
  std::memcpy(&length, frame, sizeof length);
  return length;
}

}  // namespace

Link::Link(asio::io_context& io, size_t max_frame_bytes, OnFrame on_frame, OnLoss on_loss)
    : socket_(io), max_frame_bytes_(max_frame_bytes), on_frame_(std::move(on_frame)), on_loss_(std::move(on_loss)) {}

void Link::attach(Socket socket) {
  socket_ = std::move(socket);
  socket_.non_blocking(true);
  attached_ = true;
  read();
  flush();
}

asio::mutable_buffer Link::free_space() {
  const size_t partial = filled_ - frame_start_;
  const size_t needed =
      partial < length_bytes ? std::max(typical_frame_, smallest_chunk / 8) : length_at(&chunk_[frame_start_]);
  const bool is_unshared = chunk_.use_count() == 1;
  if (partial == 0 && is_unshared && capacity_ <= largest_usual_chunk) frame_start_ = filled_ = 0;
  if (frame_start_ + needed > capacity_) {
    const size_t capacity =
        std::max(needed, std::clamp(typical_frame_ * frames_in_a_chunk, smallest_chunk, largest_usual_chunk));
    std::shared_ptr<char[]> chunk = std::make_shared_for_overwrite<char[]>(capacity);
    std::copy_n(chunk_.get() + frame_start_, partial, chunk.get());
    chunk_ = std::move(chunk);
    capacity_ = capacity;
    frame_start_ = 0;
    filled_ = partial;
  }
  return {&chunk_[filled_], capacity_ - filled_};
}

// Waiting first, and choosing the buffer only then, lets a chunk whose frames have been consumed be used again.
void Link::read() {
  socket_.async_wait(Socket::wait_read, [self = shared_from_this()](error_code /*error*/) {
    self->read_what_is_left();
    if (!self->closed_) self->read();
  });
}

void Link::read_what_is_left() {
  while (attached_ && !closed_) {
    const asio::mutable_buffer space = free_space();
    error_code error;
    const size_t bytes = socket_.read_some(space, error);
    if (error == asio::error::would_block) return;
    if (error) return lose(error == asio::error::eof ? "the other end closed it" : error.message());
    take_frames(bytes);
    if (bytes < space.size()) return;
  }
}

void Link::take_frames(size_t bytes_read) {
  filled_ += bytes_read;
  while (!closed_ && filled_ - frame_start_ >= length_bytes) {
    const size_t length = length_at(&chunk_[frame_start_]);
    if (length < length_bytes || length > max_frame_bytes_)
      return lose("a frame claims " + std::to_string(length) + " bytes, and the limit is " +
                  std::to_string(max_frame_bytes_));
    if (filled_ - frame_start_ < length) return;
    typical_frame_ =
        std::max(std::min(length, largest_usual_chunk / frames_in_a_chunk), typical_frame_ - typical_frame_ / 16);
    std::string objection = on_frame_({chunk_, {&chunk_[std::exchange(frame_start_, frame_start_ + length)], length}});
    if (!objection.empty()) return lose(std::move(objection));
  }
}

void Link::send(Bytes frame) {
  if (closed_) return;
  queued_bytes_ += frame.view.size();
  queue_.push_back(std::move(frame));
}

// False if the socket has no room.
bool Link::write_some() {
  constexpr size_t most_buffers = 64;
  boost::container::static_vector<asio::const_buffer, most_buffers> buffers;
  for (size_t i = 0; i < std::min(queue_.size(), most_buffers); ++i) buffers.push_back(asio::buffer(queue_[i].view));
  error_code error;
  size_t written = socket_.write_some(buffers, error);
  if (error == asio::error::would_block) return false;
  // The reader learns of the loss too, once it has had what was sent before it.
  if (error) written = queued_bytes_;
  queued_bytes_ -= written;
  for (; written > 0 && written >= queue_.front().view.size(); queue_.pop_front())
    written -= queue_.front().view.size();
  if (written > 0) queue_.front().view.remove_prefix(written);
  return true;
}

void Link::flush() {
  while (attached_ && !awaiting_room_ && !queue_.empty()) {
    if (write_some()) continue;
    awaiting_room_ = true;
    socket_.async_wait(Socket::wait_write, [self = shared_from_this()](error_code /*error*/) {
      self->awaiting_room_ = false;
      self->flush();
    });
  }
}

void Link::flush_fully() {
  if (!attached_ || closed_) return;
  socket_.non_blocking(false);
  while (!queue_.empty()) write_some();
}

void Link::lose(std::string why) {
  close();
  on_loss_(std::move(why));
}

void Link::close() {
  closed_ = true;
  queue_.clear();
  queued_bytes_ = 0;
  error_code ignored;
  socket_.close(ignored);  // NOLINT(bugprone-unused-return-value)
}

}  // namespace stormlite::net
