#include "runtime/components/plugin/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "runtime/topology/declarations.hpp"
#include "runtime/topology/mistakes.hpp"

namespace stormlite {
namespace {

template <class Result>
Result call(void* library, const char* function, const std::string& path) {
  void* address = dlsym(library, function);
  if (address == nullptr)
    throw Error(fmt::format(
        "{} is not a plugin, as it has no symbol {}; link it with the CMake target stormlite::plugin", path, function));
  return reinterpret_cast<Result (*)()>(address)();
}

void check_version(void* library, const std::string& path) {
  const std::string_view version = call<const char*>(library, "stormlite_plugin_version", path);
  if (version != STORMLITE_SDK_VERSION)
    throw Error(fmt::format("{} was built for stormlite {}, and this is {}; build it again", path, version,
                            STORMLITE_SDK_VERSION));
}

const std::vector<ComponentType>& types_in(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string cause = dlerror();
    // A missing symbol may only be a symptom.
    if (void* unresolved = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) check_version(unresolved, path);
    throw Error("cannot load " + cause);
  }
  check_version(library, path);
  return *static_cast<const std::vector<ComponentType>*>(call<const void*>(library, "stormlite_plugin_types", path));
}

}  // namespace

const ComponentType& load_plugin(Section section, const Options& options) {
  const std::string path = options.text("library");
  const std::string wanted = options.has("component") ? options.text("component") : "";
  std::vector<std::string> names;
  const ComponentType* found = nullptr;
  for (const ComponentType& type : types_in(path)) {
    if (type.section != section) continue;
    names.push_back(type.name);
    if (wanted.empty() || type.name == wanted) found = &type;
  }
  const std::string plural = fmt::format("{}s", name_of(section));
  if (names.empty()) throw Error(fmt::format("{} registers no {}", path, plural));
  if (found == nullptr)
    throw Error(fmt::format("{} has no {} \"{}\"; {}", path, name_of(section), wanted, suggest(wanted, names, plural)));
  if (wanted.empty() && names.size() > 1)
    throw Error(fmt::format("{} needs \"component\"; {}", path, suggest("", names, plural)));
  if (!found->describe || !found->create)
    throw Error(fmt::format("{} registers \"{}\" without describe or create", path, found->name));
  return *found;
}

}  // namespace stormlite
