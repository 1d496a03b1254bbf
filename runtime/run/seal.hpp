// SQLite takes a cut or corrupted write-ahead log for a crash, and quietly goes back to an earlier transaction, after
// which sinks may have published. The seal, a file of 16 bytes beside the database, counts the commits, so that this
// is noticed. It is written after each commit and not synced with it: it may lag, but is never ahead.
#pragma once

#include "runtime/sdk/file.hpp"

namespace stormlite {

class Seal {
 public:
  // The generation of a store that is being made or removed.
  static constexpr uint64_t no_store = 0;

  static std::filesystem::path path_beside(const std::filesystem::path& database);
  // Durably makes the seal say no_store, whatever it was.
  static void reset(const std::filesystem::path& database);

  // Both throw DamagedStore.
  explicit Seal(const std::filesystem::path& database);
  uint64_t generation() const;

  void advance_to(uint64_t generation) const;
  void sync() const { file_.sync(); }

 private:
  File file_;
};

}  // namespace stormlite
