// A stream of frames over a socket. A frame starts with its whole length as a u32; the rest means nothing here.
// Frames are never copied on the way out, and on the way in they are views of the buffer that they were read into.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>

namespace stormlite::net {

struct Bytes {
  std::shared_ptr<const void> owner;
  std::string_view view;
};

using Socket = boost::asio::generic::stream_protocol::socket;

// Make it with std::make_shared. No handler is called after close().
class Link : public std::enable_shared_from_this<Link> {
 public:
  // Returns why the frame is unacceptable, which closes the link, or else nothing.
  using OnFrame = std::function<std::string(Bytes)>;
  using OnLoss = std::function<void(std::string why)>;

  Link(boost::asio::io_context& io, size_t max_frame_bytes, OnFrame on_frame, OnLoss on_loss);

  // Frames may be queued before there is a socket.
  void attach(Socket socket);
  bool was_attached() const { return attached_; }

  // Queues a frame. A link that is lost drops it.
  void send(Bytes frame);
  void flush();
  size_t queued_bytes() const { return queued_bytes_; }

  // For a process's last moments: these block, or read without the event loop.
  void flush_fully();
  void read_what_is_left();

  void close();

 private:
  boost::asio::mutable_buffer free_space();
  void read();
  void take_frames(size_t bytes_read);
  bool write_some();
  void lose(std::string why);

  Socket socket_;
  size_t max_frame_bytes_;
  OnFrame on_frame_;
  OnLoss on_loss_;
  bool attached_ = false;
  bool closed_ = false;

  std::deque<Bytes> queue_;
  size_t queued_bytes_ = 0;
  bool awaiting_room_ = false;

  std::shared_ptr<char[]> chunk_;
  size_t capacity_ = 0;
  size_t frame_start_ = 0;  // of the first incomplete frame
  size_t filled_ = 0;
  size_t typical_frame_ = 0;
};

}  // namespace stormlite::net
