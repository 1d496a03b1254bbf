// What the tcp and http spouts share: a thread that accepts connections and writes to the journal, so that neither a
// slow disk nor back-pressure keeps a client waiting for the worker's own loop.
#pragma once

#include <thread>
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "runtime/components/journal/journal_spout.hpp"

namespace stormlite::journal {

namespace asio = boost::asio;
using asio::ip::tcp;

// `own`, and the options of the address, the format and the journal.
std::vector<OptionSpec> with_listener_options(std::vector<OptionSpec> own);
Shape describe_listener(const Proposal& proposal);
// Throws Error if "host" is not an address.
tcp::endpoint endpoint_of(const Options& options);

class Listener final : public JournalSpout {
 public:
  // Serves one connection. A broken one throws boost::system::system_error; any other exception ends the topology.
  using Serve = std::function<asio::awaitable<void>(Listener&, tcp::socket)>;

  // Memory that one connection uses for a record that is not yet whole.
  class Claim {
   public:
    explicit Claim(Listener& listener) : total_(listener.claimed_) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { total_ -= bytes_; }
    // False if it has grown, and all the connections together now have too much.
    bool resize(size_t bytes);

   private:
    size_t& total_;
    size_t bytes_ = 0;
  };

  Listener(Context& context, const std::string& protocol, Serve serve);
  ~Listener() override;

  Status next(SpoutOutput& out) override;
  void poll(SpoutOutput& out) override;

  // The rest is for the connections.
  bool is_full() const { return journal_.is_full(); }
  asio::awaitable<void> until_room();
  // How many bytes at the start of a body or a connection are a byte-order mark that is to be dropped.
  size_t mark_bytes(std::string_view start) const;
  void append(std::string_view whole_lines);
  // One sync serves all the connections that are ready together.
  asio::awaitable<void> until_durable();
  void report(std::string kind, std::string text);

 private:
  void start();
  asio::awaitable<void> accept();
  asio::awaitable<void> pause();

  Serve serve_;
  std::function<void()> wake_;
  const bool verbatim_ = context_.info().options.boolean("verbatim");
  const bool answers_;  // a client learns by itself that its unfinished record was not taken
  size_t claimed_ = 0;
  size_t connections_ = 0;
  bool was_full_ = false;

  std::mutex mutex_;  // for the two below
  std::vector<std::pair<std::string, std::string>> reports_;
  std::string failure_;

  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  std::thread thread_;
};

}  // namespace stormlite::journal
