#include "runtime/run/start.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "runtime/run/client.hpp"
#include "runtime/run/database.hpp"
#include "runtime/run/line_log.hpp"
#include "runtime/run/output_files.hpp"
#include "runtime/run/status.hpp"

namespace stormlite {

Start::Start(const Topology& topology, const RunFolder& folder, StartRequest request)
    : topology_(topology), folder_(folder), request_(std::move(request)) {
  try {
    read_earlier_run();
  } catch (const DamagedStore&) {
    if (!request_.fresh) throw;
    store_.reset();
    damaged_ = true;
  }
  plan_ = plan_resume(topology_, earlier_, request_);
  output_effects_ = check_output_files(topology_, folder_, plan_, request_);
}

void Start::read_earlier_run() {
  if (!Store::exists(folder_.store_file())) return;
  store_.emplace(folder_.store_file());
  store_->verify();
  earlier_ = {store_->manifest(), !store_->retries(DeadLetterId{}, 1).empty()};
}

std::string Start::headline() const {
  if (!plan_.resumes)
    return fmt::format("{} starts from the beginning{}{}", topology_.name, plan_.why_not.empty() ? "" : ": ",
                       plan_.why_not);
  return fmt::format("{} resumes from checkpoint {}{}", topology_.name, number_of(earlier_.manifest.checkpoint),
                     earlier_.has_retries ? ", with dead letters to retry" : "");
}

std::vector<std::string> Start::remarks_on_resuming() const {
  std::vector<std::string> remarks;
  if (!plan_.resumes) return remarks;
  // The checkpoint knows nothing of plain bolts.
  const Status last = folder_.was_started() ? stored_status(folder_) : Status{};
  for (const ComponentPlan& component : topology_.components) {
    const auto before = std::ranges::find(last.components, component.name, &Status::Component::name);
    if (before != last.components.end() && before->tasks != component.parallelism)
      remarks.push_back(fmt::format("{} takes the parallelism of its file, {}; it last ran with {}", component.name,
                                    component.parallelism, before->tasks));
    if (request_.reset.contains(component.name) && !component.is_source() &&
        !earlier_.manifest.components.contains(component.name))
      remarks.push_back(fmt::format(
          "--reset {}: a plain bolt has no state in checkpoints, so only its data folder is emptied", component.name));
  }
  return remarks;
}

bool Start::loses(const StoredDeadLetter& stored) const { return !plan_.kept.contains(stored.letter.component); }

std::vector<SavedTask> Start::kept_state(const std::string& component) const {
  return plan_.kept.contains(component) ? store_->load(component) : std::vector<SavedTask>();
}

std::vector<std::string> Start::describe() const {
  std::vector<std::string> lines = {headline()};
  const auto& saved = earlier_.manifest.components;
  for (const ComponentPlan& component : topology_.components) kept_state(component.name);
  for (const auto& [name, record] : saved)
    lines.push_back(fmt::format("  {} {} its state", name, plan_.kept.contains(name) ? "keeps" : "loses"));
  for (const ComponentPlan& component : topology_.components)
    if (component.is_source() && !saved.contains(component.name))
      lines.push_back(fmt::format("  {} starts with no state", component.name));
  for (const std::string& effect : output_effects_) lines.push_back("  " + effect);
  for (const std::string& remark : remarks_on_resuming()) lines.push_back("  " + remark);

  uint64_t moved = 0;
  if (store_) store_->visit_dead_letters([&](const StoredDeadLetter& stored) { moved += loses(stored) ? 1 : 0; });
  const std::string archives = folder_.earlier_runs();
  if (moved > 0) lines.push_back(fmt::format("  dead letters ({}) move to {}", moved, archives));
  if (damaged_) lines.push_back("  the damaged checkpoint moves to " + archives);
  return lines;
}

Store Start::carry_out(const std::function<void(std::string_view)>& tell) && {
  if (plan_.resumes || !plan_.why_not.empty()) tell(headline());
  for (const std::string& remark : remarks_on_resuming()) tell(remark);
  keep_dead_letters(tell);
  if (!plan_.resumes) clear_earlier_run(tell);
  if (!plan_.dropped.empty()) store_->drop(plan_.dropped);
  if (!store_) store_.emplace(folder_.store_file());
  prepare_data_folders();
  folder_.write_status(Status::blank(topology_.name, "starting"));
  return std::move(*store_);
}

void Start::keep_dead_letters(const std::function<void(std::string_view)>& tell) {
  if (!store_ || (plan_.resumes && plan_.dropped.empty())) return;
  File copy;
  uint64_t count = 0;
  store_->visit_dead_letters([&](const StoredDeadLetter& stored) {
    if (!loses(stored)) return;
    if (count++ == 0) copy = File::open(archive() / "dead-letters.jsonl", O_WRONLY | O_CREAT | O_EXCL);
    copy.write(stored.json() + '\n');
  });
  if (count == 0) return;
  copy.sync();
  sync_folder(archive());
  tell(fmt::format("The last run's dead letters ({}) are kept in {}", count, copy.path().string()));
}

void Start::clear_earlier_run(const std::function<void(std::string_view)>& tell) {
  if (damaged_) {
    Store::remove(folder_.store_file(), archive());
    tell("The damaged checkpoint, with any dead letters in it, is kept in " + archive().string());
  } else if (store_) {
    store_.reset();
    Store::remove(folder_.store_file());
  }
  if (const auto results = folder_.results_file(); exists(results) && !is_empty(results)) {
    std::filesystem::rename(results, archive() / results.filename());
    tell("The last run's standard output is kept in " + (archive() / results.filename()).string());
  }
  LineLog::remove(folder_.events_file());
  LineLog::remove(folder_.logs_file());
}

// Decided by what the store holds now, so that a crash half-way through an earlier start leaves nothing stale.
void Start::prepare_data_folders() const {
  std::set<std::filesystem::path> lasting;
  for (const ComponentPlan& component : topology_.components) {
    const bool is_plain_and_resumes =
        !component.is_source() && plan_.resumes && !request_.reset.contains(component.name);
    if (is_plain_and_resumes || plan_.kept.contains(component.name))
      lasting.insert(folder_.data_folder(component.name));
  }
  std::filesystem::create_directory(folder_.data_folders());
  bool changed = false;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.data_folders()))
    if (!lasting.contains(entry.path())) changed |= std::filesystem::remove_all(entry.path()) > 0;
  for (const ComponentPlan& component : topology_.components)
    changed |= std::filesystem::create_directory(folder_.data_folder(component.name));
  if (changed) sync_folder(folder_.data_folders());
}

const std::filesystem::path& Start::archive() {
  if (!archive_.empty()) return archive_;
  std::filesystem::create_directory(folder_.earlier_runs());
  for (size_t number = 1; archive_.empty(); ++number)
    if (auto next = folder_.earlier_runs() / std::to_string(number); std::filesystem::create_directory(next))
      archive_ = std::move(next);
  sync_folder(folder_.earlier_runs());
  sync_folder(folder_.path());
  return archive_;
}

}  // namespace stormlite
