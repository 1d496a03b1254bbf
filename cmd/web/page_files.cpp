#include "cmd/web/page_files.hpp"

namespace stormlite::web {
namespace {

using namespace std::string_view_literals;

constexpr std::pair<std::string_view, std::string_view> files[] = {
#include "page_files.inc"
};

std::string_view type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

Response page_file(std::string_view path) {
  const std::string_view wanted = path == "/" ? "index.html" : path.substr(1);
  for (const auto& [name, content] : files)
    if (name == wanted) return {.body = std::string(content), .type = type_of(name)};
  return {404, "there is no such page\n"};
}

}  // namespace stormlite::web
