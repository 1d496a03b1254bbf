// The clients that are looking inside the topology, with `trace`, `tap` or `state`.
#pragma once

#include "runtime/supervisor/command_socket.hpp"
#include "runtime/supervisor/requests.hpp"
#include "runtime/task/core/pacer.hpp"

namespace stormlite {

class Viewers {
 public:
  // Each throws Error if the request makes no sense for this topology.
  void add_trace(const Request& request, const Layout& layout, std::shared_ptr<Client> client);
  void add_tap(const Request& request, const Layout& layout, std::shared_ptr<Client> client);
  command::Query add_query(const Request& request, const Layout& layout, std::shared_ptr<Client> client);

  // What the workers are to watch, if that has changed since the last call, or since forget_orders().
  std::optional<command::Watch> new_orders();
  void forget_orders() { changed_ = true; }

  // True if the report was for viewers.
  bool take(Report& report, const Layout& layout, Instant now);
  // Delivers finished traces, and lets go of clients that have left.
  void tend(const Layout& layout, Instant now);
  // The workers are going: nothing that is under way will finish.
  void interrupt(const Layout& layout, Instant now);
  bool awaits_traces() const { return !traces_.empty(); }

 private:
  struct Viewer {
    std::shared_ptr<Client> client;
    std::optional<TraceRule> trace;
    std::string tapped;  // a component
    double rate = 0;
    std::optional<Pacer> pacer;
    bool is_behind = false;  // the workers do nothing for it until it has caught up
  };

  ViewerId add(Viewer viewer);

  std::map<ViewerId, Viewer> viewers_;
  uint64_t next_id_ = 0;
  bool changed_ = false;
  Traces traces_;
};

}  // namespace stormlite
