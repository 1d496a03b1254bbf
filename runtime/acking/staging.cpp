#include "runtime/acking/staging.hpp"

namespace stormlite {
namespace {

template <class T>
uint32_t put_in_free_place(std::vector<T>& places, std::vector<uint32_t>& free, T item) {
  if (free.empty()) {
    places.push_back(std::move(item));
    return static_cast<uint32_t>(places.size() - 1);
  }
  const uint32_t place = free.back();
  free.pop_back();
  places[place] = std::move(item);
  return place;
}

}  // namespace

Staging::FrameId Staging::add_frame(Frame frame) {
  bytes_ += frame.bytes;
  frame.entries = 1;
  return put_in_free_place(frames_, free_frames_, std::move(frame));
}

void Staging::free_frame(FrameId id) {
  bytes_ -= frames_[id].bytes;
  frames_[id] = {};
  free_frames_.push_back(id);
}

uint32_t Staging::shelve_earlier(const Entry& entry) { return put_in_free_place(earlier_, free_earlier_, entry); }

void Staging::discard(Shelf& shelf, Serial serial) {
  take(shelf, serial, discarded_);
  for (const Entry& entry : discarded_) release(entry.frame);
  discarded_.clear();
}

void Staging::drop(Shelf& shelf, SerialRun losers) {
  for (Serial serial = std::max(losers.first, shelf.first()); serial < losers.end(); ++serial) {
    if (shelf.contains(serial)) discard(shelf, serial);
    shelf.set(serial, {.frame = lost});
  }
}

void Staging::drop_below(Shelf& shelf, Serial serial) {
  for (Serial old = shelf.next(0, serial); old < serial; old = shelf.next(old + 1, serial)) discard(shelf, old);
  shelf.drop_below(serial);
}

}  // namespace stormlite
