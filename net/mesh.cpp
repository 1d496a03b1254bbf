#include "net/mesh.hpp"

#include <boost/asio/read.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

#include "net/secret.hpp"

namespace stormlite::net {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr auto greeting_patience = std::chrono::seconds(2);
// Silent strangers must not use up the descriptors. The oldest is turned away.
constexpr size_t most_callers = 300;
// A link is written to in the middle of a turn once this much waits.
constexpr size_t batch_bytes = size_t{64} << 10;
constexpr std::string_view refusal = "stormlite: this port carries a topology's own tuples, and needs its secret\n";

tcp::endpoint loopback(uint16_t port) { return {asio::ip::address_v4::loopback(), port}; }

// A machine's default congestion control may pace what is sent, as BBR does. On loopback that only costs a timer for
// each segment, a fifth of a link's speed. Every kernel has Reno and lets anyone choose it. Accepted sockets inherit
// both options from their listener.
template <class Socket>
void open_unpaced(Socket& socket) {
  constexpr std::string_view reno = "reno";
  socket.open(tcp::v4());
  socket.set_option(tcp::no_delay(true));
  setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_CONGESTION, reno.begin(), reno.size());
}

}  // namespace

struct Mesh::Caller {
  tcp::socket socket;
  asio::steady_timer patience;
  std::string heard;
};

Listener Listener::open() {
  asio::io_context io;
  tcp::acceptor acceptor(io);
  open_unpaced(acceptor);
  acceptor.bind(loopback(0));
  acceptor.listen();
  const uint16_t port = acceptor.local_endpoint().port();
  return {acceptor.release(), port};
}

Mesh::Mesh(asio::io_context& io, const Listener& listener, Terms terms, Owner& owner)
    : io_(io), acceptor_(io, tcp::v4(), listener.fd), terms_(std::move(terms)), owner_(owner) {}

Link& Mesh::new_link(Peer peer) {
  if (!std::exchange(accepting_, true)) accept();
  std::shared_ptr<Link>& link = links_[peer];
  if (link) link->close();
  link = std::make_shared<Link>(
      io_, terms_.max_frame_bytes, [this, peer](Bytes frame) { return owner_.on_frame(peer, std::move(frame)); },
      [this, peer](std::string why) { owner_.on_loss(peer, std::move(why)); });
  return *link;
}

void Mesh::expect(Peer peer) { new_link(peer); }

// The peer's listener is always there, so on loopback this does not wait.
void Mesh::connect(Peer peer, uint16_t port, std::string_view greeting) {
  tcp::socket socket(io_);
  open_unpaced(socket);
  socket.connect(loopback(port));
  fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
  asio::write(socket, asio::buffer(terms_.secret + std::string(greeting)));
  new_link(peer).attach(std::move(socket));
}

void Mesh::accept() {
  acceptor_.async_accept([this](error_code error, tcp::socket socket) {
    if (error == asio::error::operation_aborted) return;
    if (!error) {
      fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
      hear(callers_.emplace_back(new Caller{std::move(socket), asio::steady_timer(io_, greeting_patience),
                                            std::string(terms_.secret.size() + terms_.greeting_bytes, '\0')}));
      if (callers_.size() > most_callers) callers_.front()->socket.cancel();
    }
    if (accepting_) accept();
  });
}

void Mesh::hear(const std::shared_ptr<Caller>& caller) {
  caller->patience.async_wait([caller](error_code error) {
    if (!error && caller->socket.is_open()) caller->socket.cancel();
  });
  asio::async_read(caller->socket, asio::buffer(caller->heard), [this, caller](error_code error, size_t bytes) {
    caller->patience.cancel();
    // That is no stranger, but a worker that was killed between connecting and greeting.
    const bool hung_up_silently = bytes == 0 && error != asio::error::operation_aborted;
    if (callers_.remove(caller) > 0 && !hung_up_silently) judge(*caller, !error);
  });
}

void Mesh::judge(Caller& caller, bool complete) {
  error_code ignored;
  if (!complete || !is_same_secret(caller.heard.substr(0, terms_.secret.size()), terms_.secret)) {
    owner_.on_stranger("turned away a connection from port " +
                       std::to_string(caller.socket.remote_endpoint(ignored).port()) +
                       ", which did not give this run's secret");
    caller.socket.write_some(asio::buffer(refusal), ignored);
    return;
  }
  // A caller with the secret that is not let in has died since, or has called a predecessor.
  const std::optional<Peer> peer = owner_.identify(std::string_view(caller.heard).substr(terms_.secret.size()));
  if (!peer || links_.at(*peer)->was_attached()) return;
  links_.at(*peer)->attach(std::move(caller.socket));
}

void Mesh::close_all() {
  accepting_ = false;
  acceptor_.cancel();
  for (const auto& caller : std::exchange(callers_, {})) caller->socket.close();
  for (const auto& [peer, link] : std::exchange(links_, {})) link->close();
  unflushed_.clear();
}

void Mesh::send(Peer peer, Bytes frame) {
  Link& link = *links_.at(peer);
  if (link.queued_bytes() == 0) unflushed_.push_back(peer);
  link.send(std::move(frame));
  if (link.queued_bytes() >= batch_bytes) link.flush();
}

void Mesh::flush() {
  for (const Peer peer : unflushed_) links_.at(peer)->flush();
  unflushed_.clear();
}

}  // namespace stormlite::net
