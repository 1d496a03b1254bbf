#include <algorithm>

#include "cmd/display/terminal.hpp"
#include "cmd/listening.hpp"
#include "cmd/named_run.hpp"
#include "cmd/web/guard.hpp"
#include "cmd/web/page_files.hpp"
#include "cmd/web/prometheus.hpp"
#include "cmd/web/views.hpp"

namespace stormlite {
namespace {

using web::Request;
using web::Response;

Arguments naming(const Request& request) { return {{{"NAME", {request.parameter("name")}}}}; }

// A button runs the verb that a user would type, so the terminal also shows what was done from the page.
Response press_button(const Request& request) {
  Arguments arguments = naming(request);
  std::string verb;
  if (request.path == "/api/pause") {
    verb = "pause";
  } else if (request.path == "/api/unpause") {
    verb = "unpause";
  } else if (request.path == "/api/kill") {
    verb = "kill-worker";
    arguments.given["TASK"] = {request.parameter("task")};
  } else if (request.path == "/api/retry") {
    verb = "dead-letters";
    arguments.given["--retry"] = {};
    if (request.query.contains("id")) arguments.given["ID"] = {request.parameter("id")};
  } else {
    return {404, "there is no such action\n"};
  }
  if (const RunFolder folder = folder_from(arguments); verb != "dead-letters" && !is_running(folder))
    throw Refused(folder.name() + " is not running");
  std::ranges::find(verbs(), verb, &Verb::name)->run(arguments);
  return {};
}

Response show(const Request& request, web::RecentEvents& events) {
  const auto folder = [&] { return folder_from(naming(request)); };
  if (request.path == "/metrics") return web::metrics_of(RunFolder::names());
  if (request.path == "/api/topologies") return web::topologies_view();
  if (request.path == "/api/status") return web::status_view(folder());
  if (request.path == "/api/dead-letters") return web::dead_letters_view(folder());
  if (request.path == "/api/trace") return web::trace_view(folder(), request.parameter("match"));
  if (request.path == "/api/events")
    return events.view(folder(), std::strtoull(request.parameter("seen").c_str(), nullptr, 10));
  return web::page_file(request.path);
}

Exit serve_page(const Arguments& arguments) {
  const std::string fragment = arguments.has("NAME") ? "#" + folder_from(arguments).name() : "";
  const web::Address address = address_from(arguments);
  std::string token = web::token_from_environment();
  const bool is_users_token = !token.empty();
  if (!is_users_token) token = web::random_token();

  const auto announce = [&](const std::string& url) {
    print_result(fmt::format("{}/{}/{}", url, is_users_token ? "$STORMLITE_TOKEN" : token, fragment));
    flush_results();
    print_note("Open that in a browser. Ctrl-C ends the page, and the topologies run on.");
  };
  web::RecentEvents events;
  const auto answer = [&](const Request& request) -> Response {
    try {
      if (request.method == "POST") return press_button(request);
      if (request.method == "GET" || request.method == "HEAD") return show(request, events);
      return {501, "use GET or POST\n"};
    } catch (const UsageError& error) {
      return {400, error.what()};
    }
  };
  web::serve(address, announce, web::guarded(address, token, answer));
}

const VerbRegistration registration({
    .name = "ui",
    .group = Verb::Group::look,
    .summary = "Serve a live web page of the topologies, on loopback",
    .example = "ui wordcount",
    .parameters = {{.name = "NAME", .help = "The topology to show first"},
                   {.name = "--port", .help = "The port; a free one if it is left out", .value = "N"}},
    .run = serve_page,
});

}  // namespace
}  // namespace stormlite
