#include "runtime/supervisor/viewers.hpp"

#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/tuple/hash.hpp"

namespace stormlite {
namespace {

constexpr size_t most_viewers = 64;
constexpr std::string_view accepted = R"({"ok":true})";

void check_field(const Topology& topology, const Request& request) {
  std::vector<std::string> fields;
  for (const ComponentPlan& component : topology.components)
    if (request.component.empty() ? component.is_spout() : component.name == request.component)
      for (const Stream& stream : component.shape.streams)
        fields.insert(fields.end(), stream.fields.begin(), stream.fields.end());
  Stream{"", fields}.position_of(request.field);
}

std::optional<int64_t> as_integer(const std::string& text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && *end == '\0' ? std::optional(number) : std::nullopt;
}

}  // namespace

ViewerId Viewers::add(Viewer viewer) {
  if (viewers_.size() >= most_viewers) throw Error(fmt::format("it has {} viewers already", most_viewers));
  const ViewerId id{next_id_++};
  if (viewer.trace) viewer.trace->viewer = id;
  if (viewer.trace || viewer.pacer) {
    viewer.client->send(accepted);
    changed_ = true;
  }
  viewers_.emplace(id, std::move(viewer));
  return id;
}

void Viewers::add_trace(const Request& request, const Layout& layout, std::shared_ptr<Client> client) {
  if (layout.ackers().empty()) throw Error(R"(with "ackers": 0 there are no trees to trace)");
  if (!request.component.empty() && !component_named(layout.topology(), request.component).is_source())
    throw Error(request.component + " starts no trees; name a spout or a committing bolt");
  if (!request.field.empty()) check_field(layout.topology(), request);
  add({std::move(client),
       TraceRule{
           {}, request.component, request.rate, request.field, request.match, as_integer(request.match.value_or(""))}});
}

void Viewers::add_tap(const Request& request, const Layout& layout, std::shared_ptr<Client> client) {
  if (component_named(layout.topology(), request.component).shape.streams.empty())
    throw Error(request.component + " emits nothing; tap one of its inputs");
  add({.client = std::move(client),
       .tapped = request.component,
       .rate = request.rate,
       .pacer = Pacer(request.rate, request.rate)});
}

command::Query Viewers::add_query(const Request& request, const Layout& layout, std::shared_ptr<Client> client) {
  const ComponentPlan& component = component_named(layout.topology(), request.component);
  if (component.shape.role != Role::committing_bolt || (component.shape.keys.empty() && component.parallelism > 1))
    throw Error(component.name + " keeps no state by key");
  const TupleView key(request.key);
  if (!component.shape.keys.empty() && component.shape.keys[0].empty() && !key.empty())
    throw Error(component.name + " keeps one state for all its tuples; give no key");
  if (!component.shape.keys.empty() && key.size() != component.shape.keys[0].size())
    throw Error(fmt::format("a key of {} has a value for each of [{}]", component.name,
                            fmt::join(component.shape.keys[0], ", ")));
  const bool is_global = component.inputs[0].grouping == Grouping::global;
  const size_t owner = is_global ? 0 : owner_of(hash_key(key, key.size()), component.parallelism);
  return {add({std::move(client)}), layout.tasks_of(component)[owner], request.key};
}

std::optional<command::Watch> Viewers::new_orders() {
  if (!std::exchange(changed_, false)) return std::nullopt;
  command::Watch watch;
  for (const auto& [id, viewer] : viewers_) {
    if (viewer.is_behind) continue;
    if (viewer.trace) watch.traces.push_back(*viewer.trace);
    if (viewer.pacer) watch.tap_rates[viewer.tapped] = std::max(watch.tap_rates[viewer.tapped], viewer.rate);
  }
  return watch;
}

bool Viewers::take(Report& report, const Layout& layout, Instant now) {
  if (auto* step = std::get_if<report::TraceStep>(&report)) {
    traces_.add(std::move(*step));
  } else if (const auto* state = std::get_if<report::State>(&report)) {
    if (auto asker = viewers_.extract(state->viewer)) asker.mapped().client->send(state_json(*state, layout));
  } else if (const auto* tapped = std::get_if<report::Tapped>(&report)) {
    for (auto& [id, viewer] : viewers_) {
      if (viewer.tapped != layout.task(tapped->task).component->name || viewer.pacer->allowance(now) == 0) continue;
      viewer.pacer->spend(1);
      viewer.client->send(tapped_json(*tapped, layout));
    }
  } else {
    return false;
  }
  return true;
}

void Viewers::tend(const Layout& layout, Instant now) {
  for (const Trace& trace : traces_.take_finished(now))
    for (const ViewerId id : trace.viewers)
      if (const auto viewer = viewers_.find(id); viewer != viewers_.end())
        viewer->second.client->send(trace_json(trace, layout));
  changed_ |= std::erase_if(viewers_, [](const auto& entry) { return entry.second.client->has_left(); }) > 0;
  for (auto& [id, viewer] : viewers_) {
    const bool is_behind = viewer.client->is_behind();
    changed_ |= std::exchange(viewer.is_behind, is_behind) != is_behind;
  }
}

void Viewers::interrupt(const Layout& layout, Instant now) {
  traces_.interrupt();
  tend(layout, now);
  traces_ = {};
  std::erase_if(viewers_, [](const auto& entry) {
    const bool is_query = !entry.second.trace && !entry.second.pacer;
    if (is_query) entry.second.client->send(error_json("its workers are restarting; ask again"));
    return is_query;
  });
}

}  // namespace stormlite
