#include "runtime/supervisor/requests.hpp"

#include <boost/locale/encoding_utf.hpp>
#include <fmt/core.h>

#include "runtime/tuple/json_reader.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

using Kind = report::TraceStep::Kind;

constexpr double highest_rate = 10'000;

class JsonObject {
 public:
  JsonObject() { members_.open_object(); }
  void add(std::string_view name, Value value) { members_.add_all(TupleBuilder{name, value}.view()); }
  void add_hex(std::string_view name, uint64_t bits) { add(name, fmt::format("{:016x}", bits)); }
  Value close() {
    members_.close();
    return members_.view()[0];
  }

 private:
  TupleBuilder members_;
};

// Viewers parse traces, and not every JSON parser takes the escapes that stand for bytes which are not UTF-8.
std::string shown(const std::string& text, const Layout& layout) {
  return boost::locale::conv::utf_to_utf<char>(layout.topology().redact(text));
}

void add_step(TupleBuilder& steps, const Trace::Step& step, Instant start, const Layout& layout) {
  constexpr std::array names{"launch", "emit", "receive", "hold", "ack", "fail", "send", "ledger", "verdict"};
  JsonObject json;
  json.add("at", std::chrono::duration<double>(step.at - start).count());
  json.add("attempt", step.attempt);
  json.add("task", layout.task(step.task).name);
  json.add("kind", names.at(number_of(step.kind)));
  if (step.kind == Kind::launch) json.add_hex("root", number_of(step.root));
  if (step.kind >= Kind::emit && step.kind <= Kind::ack) json.add_hex("edge", number_of(step.edges));
  if (step.kind == Kind::send || step.kind == Kind::ledger) json.add_hex("value", number_of(step.edges));
  if (step.kind == Kind::ledger) json.add_hex("ledger", step.number);
  if (step.kind == Kind::emit) json.add("tuples", step.number);
  if (step.other != TaskId{}) json.add(step.kind == Kind::emit ? "to" : "from", layout.task(step.other).name);
  if (!step.text.empty()) json.add("text", shown(step.text, layout));
  steps.add(json.close());
}

}  // namespace

Request parse_request(std::string_view line) {
  TupleBuilder json;
  JsonReader().read(line, json);
  Request request;
  for_each_member(json.view()[0], [&](std::string_view name, Value value) {
    if (name == "command") request.command = value.text();
    if (name == "task") request.task = value.text();
    if (name == "component" || name == "from") request.component = value.text();
    if (name == "now") request.now = value.boolean();
    if (name == "rate") request.rate = value.number();
    if (name == "field") request.field = value.text();
    if (name == "match") request.match = value.text();
    if (name == "key") request.key = value.items().encoded();
    if (name == "parallelism")
      for_each_member(value, [&](std::string_view component, Value tasks) {
        request.parallelism[std::string(component)] = tasks.integer();
      });
  });
  if (request.rate <= 0 || request.rate > highest_rate)
    throw Error(fmt::format("the rate must be above 0 and at most {} a second", highest_rate));
  return request;
}

std::string error_json(std::string_view error) { return fmt::format(R"({{"error":{}}})", to_json(error)); }

std::string trace_json(const Trace& trace, const Layout& layout) {
  TupleBuilder steps;
  for (const Trace::Step& step : trace.steps) add_step(steps, step, trace.steps.front().at, layout);
  JsonObject json;
  json.add("source", layout.task(trace.source).name);
  json.add("message", trace.message);
  json.add("place", shown(trace.place, layout));
  json.add("outcome", trace.outcome);
  json.add("steps", Value::of_list(steps.view()));
  return to_json(json.close());
}

std::string tapped_json(const report::Tapped& tapped, const Layout& layout) {
  return fmt::format(R"({{"task":{},"stream":{},"tuple":{}}})", to_json(layout.task(tapped.task).name),
                     to_json(tapped.stream), tapped.json);
}

std::string state_json(const report::State& state, const Layout& layout) {
  if (!state.json) return R"({"found":false})";
  return fmt::format(R"({{"found":true,"task":{},"state":{}}})", to_json(layout.task(state.task).name), *state.json);
}

}  // namespace stormlite
