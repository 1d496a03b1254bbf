// One process's TCP links to its peers, all on loopback. Whoever opens a link first sends the run's secret and a
// greeting; anyone who does not is told so and turned away.
#pragma once

#include <list>
#include <map>
#include <optional>

#include <boost/asio/ip/tcp.hpp>

#include "net/link.hpp"

namespace stormlite::net {

// A listening socket on a loopback port that the kernel chose. The supervisor keeps it across its worker's restarts, so
// that peers can connect to a successor that has not started yet, and no other program can take the port.
struct Listener {
  static Listener open();

  int fd;
  uint16_t port;
};

class Mesh {
 public:
  using Peer = size_t;

  class Owner {
   public:
    // Which peer sent this greeting, if it is to be let in.
    virtual std::optional<Peer> identify(std::string_view greeting) = 0;
    virtual std::string on_frame(Peer peer, Bytes frame) = 0;
    virtual void on_loss(Peer peer, std::string why) = 0;
    virtual void on_stranger(std::string what) = 0;

   protected:
    ~Owner() = default;
  };

  struct Terms {
    std::string secret;
    size_t greeting_bytes;
    size_t max_frame_bytes;
  };

  Mesh(boost::asio::io_context& io, const Listener& listener, Terms terms, Owner& owner);

  // Each replaces any link to that peer. Connections are accepted from the first call until close_all().
  void connect(Peer peer, uint16_t port, std::string_view greeting);
  void expect(Peer peer);
  void close_all();

  void send(Peer peer, Bytes frame);
  void flush();

 private:
  struct Caller;

  Link& new_link(Peer peer);
  void accept();
  void hear(const std::shared_ptr<Caller>& caller);
  void judge(Caller& caller, bool complete);

  boost::asio::io_context& io_;
  boost::asio::ip::tcp::acceptor acceptor_;
  Terms terms_;
  Owner& owner_;
  bool accepting_ = false;
  std::list<std::shared_ptr<Caller>> callers_;
  std::map<Peer, std::shared_ptr<Link>> links_;
  std::vector<Peer> unflushed_;
};

}  // namespace stormlite::net
