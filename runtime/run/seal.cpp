#include "runtime/run/seal.hpp"

#include <thread>

#include "runtime/run/database.hpp"
#include "runtime/tuple/hash.hpp"

namespace stormlite {
namespace {

constexpr size_t seal_bytes = 2 * sizeof(uint64_t);

std::string sealed(uint64_t generation) {
  std::string bytes(seal_bytes, '\0');
  char* checksum = store(bytes.data(), generation);
  store(checksum, hash_bytes({bytes.data(), checksum}));
  return bytes;
}

}  // namespace

std::filesystem::path Seal::path_beside(const std::filesystem::path& database) {
  return std::filesystem::path(database).replace_extension(".seal");
}

void Seal::reset(const std::filesystem::path& database) { replace_durably(path_beside(database), sealed(no_store)); }

Seal::Seal(const std::filesystem::path& database) {
  std::optional<File> file = File::open_if_present(path_beside(database), O_RDWR);
  if (!file) throw DamagedStore(path_beside(database), "the file is missing");
  file_ = std::move(*file);
}

uint64_t Seal::generation() const {
  // A command's read can overlap the supervisor's write.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const std::string bytes = file_.read_at(0, seal_bytes);
    if (bytes.size() == seal_bytes && bytes == sealed(load<uint64_t>(bytes.data())))
      return load<uint64_t>(bytes.data());
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  throw DamagedStore(file_.path(), "the file is truncated or corrupted");
}

void Seal::advance_to(uint64_t generation) const { file_.write_at(0, sealed(generation)); }

}  // namespace stormlite
