#include "runtime/components/journal/listener.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fmt/core.h>

namespace stormlite::journal {
namespace {

constexpr size_t most_connections = 512;
constexpr size_t most_claimed_bytes = 128 << 20;

void rethrow_unless_network_error(const std::exception_ptr& thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const boost::system::system_error&) {  // NOLINT(bugprone-empty-catch): the client has gone
  }
}

}  // namespace

std::vector<OptionSpec> with_listener_options(std::vector<OptionSpec> own) {
  own.insert(own.begin(), {{.name = "port",
                            .kind = OptionKind::integer,
                            .help = "The port to listen on",
                            .required = true,
                            .minimum = 1,
                            .maximum = UINT16_MAX},
                           {"host", OptionKind::text, "The address to listen on; 0.0.0.0 is all", "\"127.0.0.1\""}});
  return with_journal_options(std::move(own), false);
}

Shape describe_listener(const Proposal& proposal) {
  endpoint_of(proposal.options);
  Shape shape = describe_journalled(proposal, "only one task can listen on a port");
  shape.consumes_input = true;
  return shape;
}

tcp::endpoint endpoint_of(const Options& options) {
  const std::string host = options.text("host");
  boost::system::error_code error;
  const auto address = asio::ip::make_address(host == "localhost" ? "127.0.0.1" : host, error);
  if (error) throw Error(fmt::format(R"("host" is an IP address, such as 127.0.0.1 or ::1, not "{}")", host));
  return {address, static_cast<uint16_t>(options.integer("port"))};
}

bool Listener::Claim::resize(size_t bytes) {
  const size_t before = std::exchange(bytes_, bytes);
  total_ += bytes - before;
  return bytes <= before || total_ <= most_claimed_bytes;
}

// The line end is given, so that nothing that a client sends is taken for the preamble of a file.
Listener::Listener(Context& context, const std::string& protocol, Serve serve)
    : JournalSpout(context, protocol, {.line_end = '\n'}),
      serve_(std::move(serve)),
      wake_(context.waker()),
      answers_(protocol == "http") {
  const tcp::endpoint endpoint = endpoint_of(context.info().options);
  try {
    acceptor_ = tcp::acceptor(io_, endpoint);
  } catch (const boost::system::system_error& error) {
    throw Error(fmt::format("cannot listen on {} port {}: {}", endpoint.address().to_string(), endpoint.port(),
                            error.code().message()));
  }
  if (!context.saved_states().empty()) start();
}

// Not before there is a checkpoint, as a journal is only kept with one. Until then clients wait to be accepted.
void Listener::start() {
  journal_.begin({});
  asio::co_spawn(io_, accept(), rethrow_unless_network_error);
  thread_ = std::thread([this] {
    try {
      io_.run();
    } catch (const std::exception& error) {
      const std::lock_guard lock(mutex_);
      failure_ = error.what();
      wake_();
    }
  });
}

Listener::~Listener() {
  io_.stop();
  if (thread_.joinable()) thread_.join();
  if (!answers_ && claimed_ > 0)
    context_.report("gap", fmt::format("it stopped listening, and {} bytes of unfinished lines are lost", claimed_));
}

Spout::Status Listener::next(SpoutOutput& out) {
  if (!thread_.joinable()) start();
  if (journal_.end() > position()) out.set_flow(0, Flow::active);
  if (emit_journal(out)) return Status::more;
  out.set_flow(0, Flow::idle);
  return Status::waiting;
}

void Listener::poll(SpoutOutput& /*out*/) {
  if (was_full_ != is_full()) {
    was_full_ = !was_full_;
    context_.set_obstacle(was_full_ ? "the journal is full, so clients have to wait" : "");
    if (was_full_) context_.request_checkpoint(true);
  }
  context_.set_gauge("lag", journal_.end() - position());
  const std::lock_guard lock(mutex_);
  for (const auto& [kind, text] : std::exchange(reports_, {})) context_.report(kind, text);
  if (!failure_.empty()) throw Fatal(failure_);
}

asio::awaitable<void> Listener::accept() {
  for (bool crowded = false;;) {
    if (connections_ == most_connections && !std::exchange(crowded, true))
      report("limit", fmt::format("{} connections are open, which is the limit; others wait", most_connections));
    while (connections_ == most_connections) co_await pause();
    boost::system::error_code error;
    tcp::socket socket = co_await acceptor_.async_accept(asio::redirect_error(asio::use_awaitable, error));
    if (error) {
      co_await pause();
      continue;
    }
    ++connections_;
    asio::co_spawn(io_, serve_(*this, std::move(socket)), [this](const std::exception_ptr& thrown) {
      --connections_;
      rethrow_unless_network_error(thrown);
    });
  }
}

asio::awaitable<void> Listener::pause() {
  asio::steady_timer timer(io_, std::chrono::milliseconds(10));
  co_await timer.async_wait(asio::use_awaitable);
}

asio::awaitable<void> Listener::until_room() {
  while (is_full()) co_await pause();
}

size_t Listener::mark_bytes(std::string_view start) const {
  return !verbatim_ && start.starts_with(records::byte_order_mark) ? records::byte_order_mark.size() : 0;
}

void Listener::append(std::string_view whole_lines) {
  journal_.append(whole_lines);
  wake_();
}

asio::awaitable<void> Listener::until_durable() {
  const uint64_t end = journal_.end();
  co_await asio::post(io_, asio::use_awaitable);
  journal_.make_durable(end);
}

void Listener::report(std::string kind, std::string text) {
  const std::lock_guard lock(mutex_);
  reports_.emplace_back(std::move(kind), std::move(text));
  wake_();
}

}  // namespace stormlite::journal
