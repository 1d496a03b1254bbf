#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fmt/core.h>

#include "runtime/components/journal/listener.hpp"
#include "runtime/components/records/preamble.hpp"

namespace stormlite::journal {
namespace {

constexpr size_t receive_bytes = 128 << 10;

// Only whole lines go to the journal, so that those of different connections never mix.
class LineGatherer {
 public:
  explicit LineGatherer(Listener& listener) : listener_(listener) {}

  asio::mutable_buffer room() {
    pending_.reserve(pending_.size() + receive_bytes);
    return {pending_.data() + pending_.size(), receive_bytes};
  }

  void received(size_t bytes) {
    std::string_view fresh(pending_.extend(bytes), bytes);
    std::string_view all = pending_.view();
    if (too_long_) {
      const size_t end = all.find('\n');
      too_long_ = end == std::string_view::npos;
      fresh = all = all.substr(too_long_ ? all.size() : end + 1);
    }
    if (const size_t last = fresh.rfind('\n'); last != std::string_view::npos) {
      const size_t whole = all.size() - fresh.size() + last + 1;
      append(all.substr(0, whole));
      all.remove_prefix(whole);
    }
    keep(all);
    // As much as makes it a dead letter when it is read.
    if (pending_.size() > records::max_record_bytes) {
      end_line();
      too_long_ = true;
    }
  }

  void end_line() {
    if (pending_.empty()) return;
    pending_.put('\n');
    append(pending_.view());
    keep({});
  }

  size_t pending() const { return pending_.size(); }

 private:
  void append(std::string_view lines) {
    listener_.append(lines.substr(std::exchange(begun_, true) ? 0 : listener_.mark_bytes(lines)));
  }

  void keep(std::string_view rest) {
    if (rest.size() == pending_.size()) return;
    if (pending_.capacity() > 4 * receive_bytes) {
      Buffer smaller;
      smaller.append(rest);
      const Buffer larger = std::exchange(pending_, std::move(smaller));
      return;
    }
    if (!rest.empty()) std::memmove(pending_.data(), rest.data(), rest.size());
    pending_.truncate(rest.size());
  }

  Listener& listener_;
  Buffer pending_;
  bool begun_ = false;
  bool too_long_ = false;  // the rest of the present line is dropped
};

asio::awaitable<void> serve_lines(Listener& listener, tcp::socket socket) {
  socket.set_option(tcp::socket::keep_alive(true));
  // Until all is durable, a close is a reset, even by a kill. An orderly close is thus the client's receipt.
  socket.set_option(tcp::socket::linger(true, 0));
  LineGatherer lines(listener);
  Listener::Claim claim(listener);
  boost::system::error_code error;
  while (!error) {
    const size_t got = co_await socket.async_read_some(lines.room(), asio::redirect_error(asio::use_awaitable, error));
    if (listener.is_full()) co_await listener.until_room();
    lines.received(got);
    if (!claim.resize(lines.pending())) error = asio::error::no_buffer_space;
  }
  if (error == asio::error::eof) {
    lines.end_line();
    co_await listener.until_durable();
    socket.set_option(tcp::socket::linger(false, 0));
  } else if (lines.pending() > 0) {
    listener.report("gap", fmt::format("a connection ended {} bytes into a line: {}", lines.pending(),
                                       error == asio::error::no_buffer_space
                                           ? "the unfinished lines of all connections are over the limit of 128 MiB"
                                           : error.message()));
  }
}

const Registration tcp_spout({
    .name = "tcp",
    .section = Section::spouts,
    .summary = "Listens for lines or JSON Lines on a TCP port",
    .options = with_listener_options({}),
    .describe = describe_listener,
    .create = [](Context& context) { return std::make_unique<Listener>(context, "tcp", serve_lines); },
});

}  // namespace
}  // namespace stormlite::journal
