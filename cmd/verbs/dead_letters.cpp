#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "cmd/display/figures.hpp"
#include "cmd/display/terminal.hpp"
#include "cmd/named_run.hpp"
#include "runtime/run/manifest.hpp"
#include "runtime/run/store.hpp"

namespace stormlite {
namespace {

std::vector<DeadLetterId> ids_from(const Arguments& arguments) {
  std::set<DeadLetterId> ids;
  for (const std::string& word : arguments.texts("ID"))
    ids.insert(static_cast<DeadLetterId>(positive_number("a dead letter's ID", word)));
  return {ids.begin(), ids.end()};
}

void print_dead_letter(const StoredDeadLetter& stored) {
  const DeadLetter& letter = stored.letter;
  std::string story = (letter.kind == DeadLetter::Kind::tuple ? "given up by " : "from ") + letter.component;
  if (!letter.place.empty()) story += " at " + letter.place;
  if (letter.kind == DeadLetter::Kind::message) story += ", failed in " + letter.bolt;
  story += letter.kind == DeadLetter::Kind::unreadable ? ", unreadable" : ", " + counted(letter.attempts, "attempt");
  print_lines({{{fmt::format("{}  ", number_of(stored.id)), Style::bold},
                {clock_time(stored.time) + "  ", Style::dim},
                story,
                {stored.marked_for_retry ? "  to be retried" : "", Style::warning}}});
  print_lines(labelled("    error   ", letter.error));
  print_lines(labelled("    record  ", letter.record));
}

void list_dead_letters(const Store& store, const std::vector<DeadLetterId>& ids, bool as_json) {
  store.visit_dead_letters([&](const StoredDeadLetter& stored) {
    if (ids.empty() || std::ranges::binary_search(ids, stored.id))
      as_json ? print_result(stored.json()) : print_dead_letter(stored);
  });
}

void require_ids(const Store& store, const std::vector<DeadLetterId>& ids) {
  if (ids.empty()) return;
  std::set<DeadLetterId> missing(ids.begin(), ids.end());
  store.visit_dead_letters([&](const StoredDeadLetter& stored) { missing.erase(stored.id); });
  if (!missing.empty()) throw UsageError(fmt::format("there is no dead letter {}", number_of(*missing.begin())));
}

// True if the topology is running.
bool announce_change(const RunFolder& folder, const Store& store) {
  if (send_command(folder, R"({"command": "retry"})")) return true;
  // `wait` takes its exit code from the count in the status.
  if (const auto nothing_runs = folder.try_lock(RunFolder::Hold::shared))
    folder.write_status(read_status(folder).with_dead_letters(store.dead_letter_count()).json);
  return false;
}

void retry_dead_letters(const RunFolder& folder, Store& store, const std::vector<DeadLetterId>& ids) {
  if (!store.manifest().tracked) throw UsageError(R"(dead letters of a run with "ackers": 0 cannot be retried)");
  const uint64_t asked = ids.empty() ? store.dead_letter_count() : ids.size();
  const uint64_t marked = store.mark_for_retry(ids);
  if (marked < asked)
    print_note(counted(asked - marked, "unreadable record") + " cannot be retried; correct the input instead.");
  if (marked == 0) return;
  const std::string letters = counted(marked, "dead letter");
  print_note(
      announce_change(folder, store)
          ? fmt::format("Retrying {}.", letters)
          : fmt::format("Marked {} for retry. Start {} again, and it resumes with them.", letters, folder.name()));
}

Exit dead_letters(const Arguments& arguments) {
  if (arguments.has("--retry") && arguments.has("--clear")) throw UsageError("give --retry or --clear, not both");
  const std::vector<DeadLetterId> ids = ids_from(arguments);
  const RunFolder folder = folder_from(arguments);
  std::optional<Store> store;
  if (Store::exists(folder.store_file())) store.emplace(folder.store_file());
  if (store) require_ids(*store, ids);

  if (!store || store->dead_letter_count() == 0) {
    if (!arguments.has("--json")) print_note(folder.name() + " has no dead letters.");
  } else if (arguments.has("--retry")) {
    retry_dead_letters(folder, *store, ids);
  } else if (arguments.has("--clear")) {
    print_note(fmt::format("Deleted {}.", counted(store->clear_dead_letters(ids), "dead letter")));
    announce_change(folder, *store);
  } else {
    list_dead_letters(*store, ids, arguments.has("--json"));
  }
  return Exit::success;
}

const VerbRegistration registration({
    .name = "dead-letters",
    .group = Verb::Group::look,
    .summary = "List, retry or delete the records given up on",
    .example = "dead-letters orders --retry",
    .parameters = name_parameters({{.name = "ID", .help = "Only these", .count = Parameter::Count::repeated},
                                   {.name = "--json", .help = "Print one JSON object a line"},
                                   {.name = "--retry", .help = "Feed them in again, now or at the next start"},
                                   {.name = "--clear", .help = "Delete them"}}),
    .run = dead_letters,
});

}  // namespace
}  // namespace stormlite
