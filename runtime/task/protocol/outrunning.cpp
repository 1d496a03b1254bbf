#include "runtime/task/protocol/outrunning.hpp"

#include <set>
#include <utility>

namespace stormlite {
namespace {

// The task, and all the sources upstream of it.
std::set<TaskId> upstream_of(TaskId task, const Layout& layout) {
  std::set<TaskId> found{task};
  for (std::vector<TaskId> open{task}; !open.empty();) {
    const TaskPlan& next = layout.task(open.back());
    open.pop_back();
    for (const TaskId source : next.sources)
      if (found.insert(source).second) open.push_back(source);
  }
  return found;
}

struct Request {
  const TaskPlan* bolt;
  std::set<TaskId> to_wait;
  std::set<TaskId> to_run;
};

bool leads_back_to(TaskId spout, std::set<TaskId> needed, const std::vector<Request>& requests) {
  const auto is_needed = [&](TaskId task) { return needed.contains(task); };
  for (size_t before = 0; std::exchange(before, needed.size()) != needed.size();)
    for (const Request& request : requests)
      if (std::ranges::any_of(request.to_wait, is_needed)) needed.insert(request.to_run.begin(), request.to_run.end());
  return is_needed(spout);
}

}  // namespace

const TaskPlan* bolt_outrun_by(TaskId spout, const Layout& layout, Board& board) {
  std::vector<Request> requests;
  for (const TaskPlan& task : layout.tasks()) {
    const TaskId awaited = *board[task.id].awaited;
    if (awaited == TaskId{}) continue;
    Request& request =
        requests.emplace_back(Request{&task, upstream_of(task.id, layout), upstream_of(awaited, layout)});
    std::erase_if(request.to_wait,
                  [&](TaskId id) { return request.to_run.contains(id) || !layout.task(id).is_spout(); });
  }
  for (const Request& request : requests)
    if (request.to_wait.contains(spout) && !leads_back_to(spout, request.to_run, requests)) return request.bolt;
  return nullptr;
}

}  // namespace stormlite
