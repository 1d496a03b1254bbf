// A task's way out: it picks the receivers of each tuple, writes the tuple into their frames, and keeps their credit.
//
// Credit is soft. What has been emitted is always sent, and the receiver always reads it; but while a receiver has a
// window's worth unconsumed, the sender starts no new work. So nothing ever waits in a socket behind tuples.
#pragma once

#include "runtime/task/core/tap.hpp"
#include "runtime/task/protocol/bundles.hpp"
#include "runtime/task/protocol/tuples.hpp"

namespace stormlite {

// A receiver starts its senders small, and widens their windows as it shows that it keeps up.
inline constexpr size_t first_window_bytes = 1024;

class Router {
 public:
  explicit Router(Task& task);

  // Throws Error unless an emit on this stream, with this many fields and perhaps a direct target, is in order.
  void check(StreamId stream, size_t fields) const {
    if (number_of(stream) >= streams_.size() || streams_[number_of(stream)].fields != fields ||
        streams_[number_of(stream)].direct) [[unlikely]]
      check(stream, fields, std::nullopt);
  }
  void check(StreamId stream) const {
    if (number_of(stream) >= streams_.size() || streams_[number_of(stream)].direct) [[unlikely]]
      check(stream, std::nullopt, std::nullopt);
  }
  void check(const Emission& emission) const { check(emission.stream, emission.values.size(), emission.direct_to); }

  // Sends a tuple within the tree of `root`, and returns the XOR of the edges that this made.
  template <class Tuple>
  [[gnu::always_inline]] Edges send(StreamId stream, const Tuple& tuple, RootId root) {
    Edges made = Edges::none;
    for (Route& route : streams_[number_of(stream)].routes) made ^= append(choose(route, tuple), tuple, root);
    ++emitted_;
    tap_.offer(stream, tuple);
    return made;
  }
  // The general form. Returns the XOR of the edges made for each root.
  std::span<const Edges> send(const Emission& emission, std::span<const RootId> roots);

  Tap& tap() { return tap_; }
  bool blocked() const { return blocked_; }
  void flush();
  // Follows the tuples to every receiver.
  void end(Ending ending);
  bool ended() const { return ending_.has_value(); }

  void on_credit(const FrameHeader& header, std::string_view body);
  void peer_replaced(WorkerId peer);

 private:
  struct Channel {
    BundleWriter bundles;
    size_t frame_limit = first_window_bytes / 2;
    bool full = false;
    uint64_t load = 0;  // tuples, for partial_key
    size_t window = first_window_bytes;
    size_t unconsumed = 0;
    size_t last_frame_bytes = 0;
    TaskId to{};
    size_t input = 0;
  };
  // Each tuple takes one channel of each route, so the grouping `all` is a route for each task.
  struct Route {
    Grouping grouping;
    std::vector<size_t> key_fields;
    std::vector<Channel*> channels;  // those that it may choose
    size_t turn = 0;
    bool long_stints = false;  // in this round of turns
    // The next `stint` tuples take this channel.
    Channel* current = channels[turn];
    size_t stint = channels.size() == 1 ? SIZE_MAX : 0;
  };
  struct OutStream {
    size_t fields;
    bool direct = false;
    std::vector<Route> routes;
  };

  template <class Tuple>
  [[gnu::always_inline]] Channel& choose(Route& route, const Tuple& tuple) {
    if (route.stint > 0) {
      --route.stint;
      return *route.current;
    }
    if (route.key_fields.empty()) return take_turn(route);
    uint64_t hash = 0;
    for (const size_t field : route.key_fields) hash = hash_value(tuple[field], hash);
    const size_t tasks = route.channels.size();
    return *route.channels[route.grouping == Grouping::fields ? owner_of(hash, tasks) : lighter_of_two(route, hash)];
  }

  Channel& take_turn(Route& route) const;
  void end_stints();
  static size_t lighter_of_two(Route& route, uint64_t hash);

  template <class Tuple>
  [[gnu::always_inline]] Edges append(Channel& channel, const Tuple& tuple, RootId root) {
    Edges made = Edges::none;
    if (!channel.bundles.continues_run(root)) [[unlikely]]
      made = start_run(channel, root);
    made ^= channel.bundles.add(root, tuple);
    if (channel.bundles.frame.size() >= channel.frame_limit) [[unlikely]]
      send_frame(channel);
    return made;
  }

  void add_route(const ComponentPlan& subscriber, size_t input);
  Channel* direct_channel(StreamId stream, TaskId to) const;
  Anchor new_anchor(RootId root) { return {root, root == RootId::untracked ? Edges::none : edge_ids_.next()}; }
  Edges start_run(Channel& channel, RootId root);
  void append_to_all_roots(Channel& channel, TupleView tuple, std::span<const RootId> roots);
  static void start_frame(Channel& channel);
  void send_frame(Channel& channel);
  void send_end(const Channel& channel);
  void update_fullness(Channel& channel);
  void check(StreamId stream, std::optional<size_t> fields, std::optional<TaskId> direct_to) const;

  Task& task_;
  Tap tap_{task_};
  EdgeIds edge_ids_;
  std::vector<std::unique_ptr<Channel>> channels_;
  std::vector<OutStream> streams_;
  std::vector<Edges> made_;
  std::vector<Anchor> anchors_;
  uint64_t emitted_ = 0;
  bool blocked_ = false;
  std::optional<Ending> ending_;
};

}  // namespace stormlite
