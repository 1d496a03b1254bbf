#include "runtime/components/file_spout/agreement.hpp"

#include <cerrno>

#include <sys/file.h>
#include <unistd.h>

#include "runtime/sdk/file.hpp"

namespace stormlite::files {

std::string agreed_bytes(const TaskInfo& task, const std::function<std::string()>& make) {
  const File lock = File::open(task.data_folder, O_RDONLY | O_DIRECTORY);
  if (TEMP_FAILURE_RETRY(::flock(lock.fd(), LOCK_EX)) != 0)
    throw Error(with_errno("cannot lock " + lock.path().string()));
  const std::filesystem::path path = task.data_folder / agreement_name;
  if (const auto made = File::open_if_present(path)) return made->read_all();
  std::string bytes = make();
  replace_durably(path, bytes);
  return bytes;
}

}  // namespace stormlite::files
