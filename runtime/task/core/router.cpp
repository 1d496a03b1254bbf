#include "runtime/task/core/router.hpp"

#include "runtime/task/core/component_checks.hpp"

namespace stormlite {
namespace {

constexpr size_t largest_usual_frame = size_t{256} << 10;

bool picks_any_receiver(Grouping grouping) {
  return grouping == Grouping::shuffle || grouping == Grouping::local_or_shuffle || grouping == Grouping::none;
}

}  // namespace

Router::Router(Task& task) : task_(task), edge_ids_(task.site.environment.edge_ids(task.plan.id)) {
  for (const Stream& stream : task.plan.component->shape.streams) streams_.push_back({stream.fields.size()});
  const auto& components = task.site.layout.topology().components;
  for (const ComponentPlan& subscriber : components)
    for (size_t input = 0; input < subscriber.inputs.size(); ++input)
      if (&components[subscriber.inputs[input].from] == task.plan.component) add_route(subscriber, input);
}

void Router::add_route(const ComponentPlan& subscriber, size_t input) {
  const Layout& layout = task_.site.layout;
  const InputPlan& plan = subscriber.inputs[input];
  std::vector<Channel*> channels;
  std::vector<Channel*> local;
  for (const TaskId to : layout.tasks_of(subscriber)) {
    Channel* channel = channels_.emplace_back(new Channel{.to = to, .input = input}).get();
    channels.push_back(channel);
    if (layout.task(to).worker == task_.plan.worker) local.push_back(channel);
  }
  if (plan.grouping == Grouping::local_or_shuffle && !local.empty()) channels = local;
  if (plan.grouping == Grouping::global || (plan.grouping == Grouping::fields && plan.key_fields.empty()))
    channels.resize(1);
  OutStream& stream = streams_.at(number_of(plan.stream));
  stream.direct = plan.grouping == Grouping::direct;
  if (plan.grouping == Grouping::all) {
    for (Channel* channel : channels) stream.routes.push_back({plan.grouping, {}, {channel}});
  } else {
    const size_t turn = (task_.plan.index + channels.size() - 1) % channels.size();
    stream.routes.push_back({plan.grouping, plan.key_fields, channels, turn});
  }
}

void Router::check(StreamId stream, std::optional<size_t> fields, std::optional<TaskId> direct_to) const {
  const ComponentPlan& component = *task_.plan.component;
  const Stream& declared = checked_stream(component.name, component.shape.streams, stream, fields);
  const OutStream& out = streams_[number_of(stream)];
  if (out.direct && !direct_to) throw_no_task_named(component.name, declared);
  if (direct_to && !out.routes.empty() && direct_channel(stream, *direct_to) == nullptr)
    throw_no_direct_subscription(component.name, declared, *direct_to);
}

Router::Channel* Router::direct_channel(StreamId stream, TaskId to) const {
  for (const Route& route : streams_[number_of(stream)].routes)
    for (Channel* channel : route.channels)
      if (route.grouping == Grouping::direct && channel->to == to) return channel;
  return nullptr;
}

// Moves on to the next receiver with credit, or else simply to the next. In a large burst, a turn lasts for several
// tuples, so that their acks form runs; but only for a few, as neighbouring tuples may all be slow ones.
Router::Channel& Router::take_turn(Route& route) const {
  constexpr size_t large_share = 64;
  constexpr size_t long_stint = 15;
  const size_t tasks = route.channels.size();
  for (size_t tries = 0; tries <= tasks; ++tries) {
    if (++route.turn >= tasks) {
      route.turn = 0;
      route.long_stints = emitted_ >= large_share * tasks;
    }
    route.current = route.channels[route.turn];
    if (!route.current->full) {
      route.stint = route.long_stints ? long_stint : 0;
      break;
    }
  }
  return *route.current;
}

void Router::end_stints() {
  for (OutStream& stream : streams_) {
    for (Route& route : stream.routes) {
      route.long_stints = false;
      if (route.channels.size() > 1) route.stint = 0;
    }
  }
}

size_t Router::lighter_of_two(Route& route, uint64_t hash) {
  const size_t tasks = route.channels.size();
  const size_t first = owner_of(hash, tasks);
  const size_t second = (first + 1 + static_cast<uint32_t>(hash) % (tasks - 1)) % tasks;
  const size_t chosen = route.channels[second]->load < route.channels[first]->load ? second : first;
  ++route.channels[chosen]->load;
  return chosen;
}

std::span<const Edges> Router::send(const Emission& emission, std::span<const RootId> roots) {
  const EncodedTuple tuple(emission.values);
  made_.assign(roots.size(), Edges::none);
  const auto send_to = [&](Channel& channel) {
    if (emission.receivers != nullptr) emission.receivers->push_back(channel.to);
    if (roots.size() > 1) return append_to_all_roots(channel, emission.values, roots);
    const Edges made = append(channel, tuple, roots.empty() ? RootId::untracked : roots[0]);
    if (!roots.empty()) made_[0] ^= made;
  };
  std::vector<Route>& routes = streams_[number_of(emission.stream)].routes;
  if (emission.direct_to && !routes.empty()) {
    // A checkpointed message can name a task that an edit of the topology has since removed.
    Channel* channel = direct_channel(emission.stream, *emission.direct_to);
    send_to(channel != nullptr ? *channel : *routes.front().channels.front());
  } else {
    for (Route& route : routes) send_to(choose(route, tuple));
  }
  ++emitted_;
  tap_.offer(emission.stream, tuple);
  return made_;
}

Edges Router::start_run(Channel& channel, RootId root) {
  start_frame(channel);
  const Anchor anchor = new_anchor(root);
  channel.bundles.start_run(anchor);
  return anchor.edge;
}

void Router::append_to_all_roots(Channel& channel, TupleView tuple, std::span<const RootId> roots) {
  if (roots.size() * (1 + sizeof(Anchor)) > max_tuple_bytes / 2) throw Error("a tuple has too many anchors");
  anchors_.clear();
  for (size_t root = 0; root < roots.size(); ++root) made_[root] ^= anchors_.emplace_back(new_anchor(roots[root])).edge;
  start_frame(channel);
  channel.bundles.add_shared(anchors_, tuple);
  if (channel.bundles.frame.size() >= channel.frame_limit) send_frame(channel);
}

void Router::start_frame(Channel& channel) {
  Buffer& frame = channel.bundles.frame;
  if (!frame.empty()) return;
  frame.reserve(std::min(channel.last_frame_bytes, channel.frame_limit) * 9 / 8);
  frame.extend(sizeof(FrameHeader));
}

void Router::send_frame(Channel& channel) {
  Buffer frame = channel.bundles.take_frame();
  if (task_.tracer.on()) task_.tracer.note_emits(frame.view(), channel.to, channel.input);
  channel.last_frame_bytes = frame.size();
  channel.unconsumed += frame.size();
  task_.send(FrameKind::tuples, channel.to, std::move(frame), channel.input);
  update_fullness(channel);
}

void Router::update_fullness(Channel& channel) {
  const bool full = channel.unconsumed >= channel.window;
  if (std::exchange(channel.full, full) == full) return;
  if (full) end_stints();
  TaskId blocker{};
  for (const OutStream& stream : streams_) {
    for (const Route& route : stream.routes) {
      const auto found = std::ranges::find(route.channels, true, &Channel::full);
      if (found != route.channels.end() &&
          (!picks_any_receiver(route.grouping) || std::ranges::all_of(route.channels, &Channel::full)))
        blocker = (*found)->to;
    }
  }
  blocked_ = blocker != TaskId{};
  task_.board.blocked_by.set(blocker);
}

void Router::flush() {
  for (const auto& channel : channels_)
    if (!channel->bundles.frame.empty()) send_frame(*channel);
  end_stints();
  task_.board.emitted.add(std::exchange(emitted_, 0));
}

void Router::send_end(const Channel& channel) {
  Buffer frame = new_frame();
  frame.put(*ending_);
  task_.send(FrameKind::end, channel.to, std::move(frame), channel.input);
}

void Router::end(Ending ending) {
  flush();
  ending_ = ending;
  for (const auto& channel : channels_) send_end(*channel);
  task_.site.environment.report(report::Ended{task_.plan.id, ending == Ending::finished});
}

void Router::on_credit(const FrameHeader& header, std::string_view body) {
  const auto found = std::ranges::find_if(
      channels_, [&](const auto& channel) { return channel->to == header.from && channel->input == header.input; });
  if (found == channels_.end()) throw_malformed("credit came from a task that is no subscriber");
  Channel& channel = **found;
  const auto credit = Reader(body).get<Credit>();
  if (credit.consumed > channel.unconsumed) throw_malformed("credit came for more than was sent");
  channel.unconsumed -= credit.consumed;
  channel.window = credit.window;
  channel.frame_limit = std::min(credit.window / 2, largest_usual_frame);
  update_fullness(channel);
}

void Router::peer_replaced(WorkerId peer) {
  for (const auto& channel : channels_) {
    if (task_.site.layout.task(channel->to).worker != peer) continue;
    channel->unconsumed = 0;
    channel->window = first_window_bytes;
    channel->frame_limit = first_window_bytes / 2;
    update_fullness(*channel);
    if (ending_) send_end(*channel);
  }
}

}  // namespace stormlite
