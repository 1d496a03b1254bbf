#include "runtime/worker/worker.hpp"

#include <random>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <malloc.h>
#include <sched.h>

#include "net/mesh.hpp"
#include "runtime/task/host.hpp"
#include "runtime/worker/control_frames.hpp"
#include "runtime/worker/wakeups.hpp"

namespace stormlite {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

[[noreturn]] void leave(int status) {
  std::fflush(nullptr);
  _exit(status);  // the destructors of what was inherited are the supervisor's to run
}

class Worker final : private Environment, private net::Mesh::Owner {
 public:
  explicit Worker(const Birthright& birthright)
      : birthright_(birthright),
        mesh_(io_, {birthright.listener_fd, 0}, {birthright.secret, sizeof(Greeting), max_frame_bytes}, *this) {
    control_->attach({io_, asio::generic::stream_protocol(AF_UNIX, 0), birthright.control_fd});
    await_wakeups();
  }

  [[noreturn]] void run(command::Begin begin) {
    try {
      host_->obey(Command(std::move(begin)));
      while (!host_->exited()) turn();
    } catch (...) {
      report(host_->last_words());
      mesh_.flush();
      control_->flush_fully();
      leave(1);
    }
    host_.reset();
    leave(0);
  }

 private:
  void turn() {
    const Instant next = host_->turn();
    if (next > now()) {
      set_alarm(next);
      io_.run_one();
    }
    io_.poll();
  }

  // An alarm that is too early costs one idle turn; moving it costs a system call each time.
  void set_alarm(Instant time) {
    if (time >= alarm_at_) return;
    alarm_at_ = time;
    alarm_.expires_at(time);
    alarm_.async_wait([this](error_code error) {
      if (!error) alarm_at_ = never;
    });
  }

  void await_wakeups() {
    wakeup_signal_.async_wait(asio::posix::stream_descriptor::wait_read, [this](error_code /*error*/) {
      wakeups_.collect();
      await_wakeups();
    });
  }

  Instant now() override { return std::chrono::steady_clock::now(); }
  EdgeIds::Draw edge_ids(TaskId /*task*/) override {
    std::random_device entropy;
    return EdgeIds::random(std::uniform_int_distribution<uint64_t>()(entropy));
  }
  void send(WorkerId to, Frame frame) override { mesh_.send(number_of(to), {std::move(frame.owner), frame.bytes}); }
  void flush() override { mesh_.flush(); }
  void unlink_all() override { mesh_.close_all(); }
  void wake_when_ready(int fd, bool for_writing) override { wakeups_.watch(fd, for_writing); }
  void forget(int fd) override { wakeups_.forget(fd); }
  std::function<void()> waker() override { return wakeups_.waker(); }

  void link(WorkerId to) override {
    if (to < birthright_.id) return mesh_.expect(number_of(to));
    Buffer greeting;
    greeting.put(host_->greeting_for(to));
    mesh_.connect(number_of(to), birthright_.ports[number_of(to)], greeting.view());
  }

  void report(Report report) override {
    const std::shared_ptr<const Buffer> frame = to_frame(report);
    control_->send({frame, frame->view()});
    control_->flush();
  }

  std::optional<net::Mesh::Peer> identify(std::string_view bytes) override {
    const auto greeting = Reader(bytes).get<Greeting>();
    return host_->admits(greeting) ? std::optional(greeting.from) : std::nullopt;
  }

  std::string on_frame(net::Mesh::Peer peer, net::Bytes frame) override {
    try {
      host_->receive(static_cast<WorkerId>(peer), {std::move(frame.owner), frame.view});
      return {};
    } catch (const Error& error) {
      return error.what();
    }
  }

  void on_loss(net::Mesh::Peer peer, std::string why) override {
    host_->link_lost(static_cast<WorkerId>(peer), std::move(why));
  }

  void on_stranger(std::string what) override {
    constexpr auto quiet_time = std::chrono::milliseconds(50);
    if (now() < last_stranger_ + quiet_time) return;
    last_stranger_ = now();
    report(report::Event{"stranger", birthright_.layout.name_of(birthright_.id), std::move(what)});
  }

  const Birthright& birthright_;
  asio::io_context io_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE};
  asio::steady_timer alarm_{io_};
  Instant alarm_at_ = never;
  Instant last_stranger_{};
  Wakeups wakeups_;
  asio::posix::stream_descriptor wakeup_signal_{io_, wakeups_.fd()};
  net::Mesh mesh_;
  std::shared_ptr<net::Link> control_ = std::make_shared<net::Link>(
      io_, max_control_frame_bytes,
      [this](const net::Bytes& frame) {
        host_->obey(command_from(frame.view));
        return std::string();
      },
      [](const std::string& /*why*/) { kill(0, SIGKILL); });  // the supervisor is gone
  std::optional<Host> host_{
      std::in_place, birthright_.layout, birthright_.run, birthright_.board, static_cast<Environment&>(*this),
      birthright_.id};
};

}  // namespace

void run_worker(const Birthright& birthright, command::Begin begin) {
  // Frames come and go by the thousand each second, and handing their pages back to the kernel would cost a fault each.
  constexpr int kept_bytes = 16 << 20;
  mallopt(M_MMAP_THRESHOLD, kept_bytes / 4);
  mallopt(M_TRIM_THRESHOLD, kept_bytes);
  // Otherwise each frame wakes its receiver at the sender's expense, and neither ever gets to work on a large batch.
  if (const sched_param no_priority{}; sched_getscheduler(0) == SCHED_OTHER)
    sched_setscheduler(0, SCHED_BATCH, &no_priority);
  Worker(birthright).run(std::move(begin));
}

}  // namespace stormlite
