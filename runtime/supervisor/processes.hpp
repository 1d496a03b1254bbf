// The worker processes: forking them, hearing them, and reaping them. None outlives the supervisor.
#pragma once

#include "net/mesh.hpp"
#include "runtime/coordination/cluster.hpp"
#include "runtime/task/core/environment.hpp"

namespace stormlite {

class Processes {
 public:
  class Owner {
   public:
    virtual void on_report(WorkerId worker, Report report) = 0;
    // After everything that it reported or printed.
    virtual void on_death(WorkerId worker, const Death& death) = 0;
    virtual void on_output(WorkerId worker, std::string_view line) = 0;

   protected:
    ~Owner() = default;
  };

  Processes(boost::asio::io_context& io, const Layout& layout, const RunInfo& run, Board& board, int lock_fd,
            Owner& owner);
  ~Processes();

  void spawn(WorkerId worker, command::Begin begin);
  void kill(WorkerId worker);
  void tell(WorkerId worker, const Command& command);
  // Call on SIGCHLD.
  void reap();

  std::optional<pid_t> pid(WorkerId worker) const;

 private:
  class Printout;
  struct Process {
    pid_t pid;
    std::shared_ptr<net::Link> control;
    std::shared_ptr<Printout> printout;
  };

  [[noreturn]] void become_worker(WorkerId worker, command::Begin begin, int control_fd, int output_fd);

  boost::asio::io_context& io_;
  const Layout& layout_;
  const RunInfo& run_;
  Board& board_;
  int lock_fd_;
  Owner& owner_;
  std::string secret_;
  std::vector<net::Listener> listeners_;
  std::map<WorkerId, Process> processes_;
};

}  // namespace stormlite
