#include <queue>

#include <boost/container/small_vector.hpp>

#include "runtime/components/aggregation/timed_bolt.hpp"
#include "runtime/sdk/state_table.hpp"

namespace stormlite {
namespace {

constexpr StreamId duplicate_records{2};

// In order. It unpacks itself because GCC sees an overread, wrongly, where unpack() would move a small_vector.
struct Times : boost::container::small_vector<Time, 1> {
  using small_vector::small_vector;

  void pack(TupleBuilder& to) const { stormlite::pack<small_vector>(to, *this); }
  static Times unpack(Reader& from) {
    const auto times = stormlite::unpack<std::vector<Time>>(from);
    return {times.begin(), times.end()};
  }
};

// A repeat often carries its original's time, long after. So a record is late only once it is `within` behind, and
// the time of one that was passed on is remembered for twice that.
class DedupeBolt final : public TimedBolt {
 public:
  explicit DedupeBolt(Context& context)
      : TimedBolt(context, 2 * span_of(context.info().options, "within")),
        within_(span_of(context.info().options, "within")),
        first_key_field_(context.info().options.texts("by").at(0)),
        passed_(context, "passed", context.info().options.texts("by").size()) {
    for (size_t slot = 0; slot < passed_.slot_count(); ++slot)
      if (const Entry* entry = passed_.at_slot(slot))
        for (const Time time : entry->value()) expiries_.emplace(time + 2 * within_, entry);
  }

  static Shape shape(const Proposal& proposal) {
    const std::vector<std::string>& fields = common_fields(proposal);
    Shape shape = TimedBolt::shape(proposal, fields, fields);
    shape.streams.push_back({"duplicates", fields});
    check_option(proposal, "within", [&] { span_of(proposal.options, "within"); });
    if (proposal.options.texts("by").empty()) proposal.mistake("by", "name the fields that tell records apart");
    depend_on(shape, proposal.options, {"within"});
    return shape;
  }

  std::optional<bool> show_state(TupleView key, TupleBuilder& members) override {
    const Entry* entry = passed_.find(key);
    if (entry == nullptr) return false;
    members.add("passed");
    members.open_list();
    for (const Time time : entry->value()) add_time(time, members);
    members.close();
    return true;
  }

 private:
  using Entry = StateTable<Times>::Entry;
  using Expiry = std::pair<Time, const Entry*>;

  Time deadline(Time time) override { return time + within_; }

  void admit(const Input& input, TupleView key, Time time, CommitOutput& out) override {
    if (std::ranges::all_of(key, [](Value value) { return value.is(Type::null) || value == Value(""); }))
      reject_field(first_key_field_, key[0], "cannot tell one record from another");
    const Entry& entry = passed_.find_or_add(key);
    const auto near = std::upper_bound(entry.value().begin(), entry.value().end(), time - within_);
    if (near != entry.value().end() && *near < time + within_) return out.emit_tuple(duplicate_records, input.values);
    passed_.change(entry).insert(near, time);
    expiries_.emplace(time + 2 * within_, &entry);
    out.emit_tuple(StreamId::first, input.values);
  }

  size_t entry_count() const override { return expiries_.size(); }
  Time next_due() const override { return expiries_.empty() ? after_all_time : expiries_.top().first; }

  void release_next(CommitOutput& /*out*/) override {
    const Entry& entry = *expiries_.top().second;
    expiries_.pop();
    if (entry.value().size() == 1) return passed_.erase(entry);
    Times& times = passed_.change(entry);
    times.erase(times.begin());
  }

  const Time within_;
  const std::string first_key_field_;
  StateTable<Times> passed_;
  std::priority_queue<Expiry, std::vector<Expiry>, std::greater<>> expiries_;
};

const Registration dedupe_type({
    .name = "dedupe",
    .section = Section::bolts,
    .summary = "Passes a record on unless one with its key, and close to it in time, was passed on before",
    .options = TimedBolt::options_with({
        {.name = "by", .kind = OptionKind::texts, .help = "The key's fields", .required = true},
        {.name = "within",
         .kind = OptionKind::duration,
         .help = "Records of one key that are less far apart are duplicates",
         .required = true},
    }),
    .describe = DedupeBolt::shape,
    .create = construct<DedupeBolt>,
});

}  // namespace
}  // namespace stormlite
