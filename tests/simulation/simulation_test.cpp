// Each seed makes a topology, poisons some records, and runs it through kills, broken links, outages, stops and
// resumes. Once the faults stop it must finish, with exactly the answer of a faultless run.
//   STORMLITE_SEEDS=10000 build/tests/simulation_test        STORMLITE_FIRST_SEED=42 STORMLITE_SEEDS=1 ... for one
#include <fmt/core.h>

#include "runtime/topology/load.hpp"
#include "tests/catch.hpp"
#include "tests/simulation/drill.hpp"

namespace stormlite::simulation {
namespace {

using namespace std::chrono_literals;

class Scenario {
 public:
  explicit Scenario(uint64_t seed) : drill_{Dice(seed)} {
    drill = &drill_;
    drill_.mishap_one_in = dice_.one_in(4) ? 0 : 10 + dice_.below(50);
    drill_.mishaps_include_drops = dice_.one_in(3);
    for (uint64_t left = dice_.one_in(2) ? 0 : 1 + dice_.below(3); left > 0; --left)
      drill_.poisons[static_cast<int64_t>(dice_.below(numbers_))] = static_cast<Poison>(dice_.below(5));
  }

  void run() {
    start();
    bool over = false;
    for (uint64_t faults = dice_.below(10); faults > 0 && !over; --faults) {
      over = world_->run_for(Duration(dice_.below(dice_.one_in(2) ? 5'000'000 : 80'000'000)));
      if (!over) over = cause_fault();
    }
    if (!over && !world_->run_for(10min)) throw Violation{"it never finished"};
    if (world_->coordinator().outcome() != Coordinator::Outcome::finished)
      throw Violation{"it did not finish: " + world_->coordinator().error()};
    check_result();
    check_timeouts();
  }

  std::string story() const {
    std::string text = text_ + "\n";
    for (const auto& [number, poison] : drill_.poisons)
      text += fmt::format("poison {}: kind {}\n", number, number_of(poison));
    const auto& events = world_->events();
    for (size_t i = events.size() - std::min<size_t>(events.size(), 40); i < events.size(); ++i)
      text += fmt::format("{} {} {} {}\n", events[i].kind, events[i].task, events[i].text, events[i].record);
    return text;
  }

 private:
  std::string any_input(std::string_view from) {
    constexpr std::array groupings{R"("shuffle")",
                                   R"("global")",
                                   R"("local_or_shuffle")",
                                   R"("none")",
                                   R"("fields", "fields": ["n"])",
                                   R"("partial_key", "fields": ["key"])"};
    return fmt::format(R"({{"from": "{}", "grouping": {}}})", from, groupings[dice_.below(groupings.size())]);
  }

  // Everything but the spouts may differ from one start to the next.
  void start() {
    world_.reset();
    const auto tasks = [&] { return 1 + dice_.below(3); };
    const auto spouts = [&] { return any_input("numbers") + ", " + any_input("others"); };
    const uint64_t rate = dice_.one_in(2) ? 1'000'000 : 500 + dice_.below(3000);
    text_ = fmt::format(R"({{"name": "drill", "spouts": {{
      "numbers": {{"type": "numbers", "from": 0, "count": {}, "rate": {}, "parallelism": {}}},
      "others": {{"type": "numbers", "from": {}, "count": {}, "rate": {}}}}}, "bolts": {{)",
                        numbers_, rate, spout_tasks_, Drill::others_from, others_, rate);
    const auto add_bolt = [&](std::string_view name, std::string_view type, const std::string& inputs) {
      text_ += fmt::format(R"(
      "{}": {{"type": "{}", "inputs": [{}], "parallelism": {}}},)",
                           name, type, inputs, tasks());
    };
    add_bolt("left", "relay", spouts());
    add_bolt("right", "relay", spouts());
    add_bolt("keep", "keep", R"("left")");
    add_bolt("after", "relay", any_input("keep"));
    add_bolt("pair", "pair", any_input("right"));
    add_bolt("leaf", "leaf", R"({"from": "pair", "grouping": "all"})");
    text_ += fmt::format(R"(
      "ledger": {{"type": "ledger", "inputs": ["after", "right", {{"from": "keep", "stream": "totals"}}]}}}},
      "settings": {{"message_timeout": "3s", "give_up_after": "5m", "checkpoint_interval": "{}ms", "ackers": {})",
                         10 + dice_.below(100), tasks());
    if (dice_.one_in(3)) text_ += fmt::format(R"(, "workers": {})", tasks());
    if (dice_.one_in(3)) text_ += fmt::format(R"(, "max_pending": {})", 1 + dice_.below(40));
    text_ += "}}";
    topology_ = parse_topology(text_, "/drill.json");
    drill_.auditor = &auditor_.emplace();
    drill_.world = &world_.emplace(topology_, disk_, dice_, *auditor_);
  }

  // Returns whether the run finished meanwhile.
  bool cause_fault() {
    const uint64_t kind = dice_.below(12);
    if (kind == 0) world_->break_any_link();
    if (kind == 1) start();
    if (kind == 2) return stop_and_resume();
    if (kind == 3) return sit_out_outage();
    if (kind > 3) world_->kill_any_worker();
    return false;
  }

  bool stop_and_resume() {
    world_->coordinator().stop(dice_.one_in(2));
    if (!world_->run_for(1min)) throw Violation{"it never stopped"};
    if (world_->coordinator().outcome() != Coordinator::Outcome::stopped) return true;
    start();
    return false;
  }

  // An outage over the last few records cannot be told from those records being bad.
  bool sit_out_outage() {
    uint64_t taken = 0;
    for (const TaskPlan& task : world_->layout().tasks())
      if (task.is_spout()) taken = std::max(taken, *world_->board()[task.id].source.next_number);
    if (others_ > 0 || taken + 60 > numbers_ / spout_tasks_) return false;
    drill_.outage = true;
    const bool over = world_->run_for(Duration(dice_.below(3'000'000'000)));
    drill_.outage = false;
    return over;
  }

  void check_result() const {
    std::map<int64_t, int64_t> expected;
    std::multiset<std::string> expected_dead;
    const auto expect = [&](int64_t number) {
      const auto poison = drill_.poisons.find(number);
      const int64_t each_branch = Drill::tuples_in_message(number) * Drill::copies(number);
      if (poison == drill_.poisons.end()) {
        expected[number] = each_branch + each_branch * Drill::copies(number);
        expected[-1 - number % Drill::keys] += each_branch;
        return;
      }
      const bool only_in_keep = poison->second == Poison::crashes_keep;
      if (only_in_keep) expected[number] = each_branch;
      for (int64_t i = 0; i < (only_in_keep ? each_branch : 1); ++i)
        expected_dead.insert(fmt::format("number {}", number));
    };
    for (uint64_t i = 0; i < numbers_; ++i) expect(static_cast<int64_t>(i));
    for (uint64_t i = 0; i < others_; ++i) expect(Drill::others_from + static_cast<int64_t>(i));

    std::multiset<std::string> dead;
    std::string list;
    for (const DeadLetter& letter : disk_.dead_letters)
      list += fmt::format(" [{}: {}]", *dead.insert(letter.place), letter.error);
    if (dead != expected_dead) throw Violation{"wrong dead letters:" + list};
    if (drill_.ledger != expected) throw Violation{"wrong result"};
  }

  // A timeout would paper over a verdict that went missing.
  void check_timeouts() {
    const auto is_never_acked = [](const auto& poison) { return poison.second == Poison::is_never_acked; };
    if (drill_.mishaps_include_drops || std::ranges::any_of(drill_.poisons, is_never_acked)) return;
    for (const TaskPlan& task : world_->layout().tasks())
      if (*world_->board()[task.id].source.timed_out > 0) throw Violation{"missing verdict: a message timed out"};
  }

  Drill drill_;
  Dice& dice_ = drill_.dice;
  const uint64_t numbers_ = 100 + dice_.below(200);
  const uint64_t others_ = dice_.one_in(2) ? 0 : dice_.below(100);
  const uint64_t spout_tasks_ = 1 + dice_.below(2);
  std::string text_;
  Topology topology_;
  Disk disk_;
  std::optional<Auditor> auditor_;
  std::optional<World> world_;
};

uint64_t setting(const char* name, uint64_t usual) {
  const char* text = std::getenv(name);
  return text == nullptr ? usual : std::stoull(text);
}

TEST_CASE("no fault changes the answer") {
  const uint64_t first = setting("STORMLITE_FIRST_SEED", 1);
  for (uint64_t seed = first; seed < first + setting("STORMLITE_SEEDS", 300); ++seed) {
    Scenario scenario(seed);
    std::string violation;
    try {
      scenario.run();
    } catch (const Violation& found) {
      violation = found.what;
    }
    INFO("seed " << seed << "\n" << (violation.empty() ? "" : scenario.story()));
    REQUIRE(violation == "");  // NOLINT(readability-container-size-empty): Catch2 then prints it
  }
}

}  // namespace
}  // namespace stormlite::simulation
