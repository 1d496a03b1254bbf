#include "cmd/display/terminal.hpp"
#include "cmd/listening.hpp"
#include "cmd/named_run.hpp"
#include "cmd/web/guard.hpp"
#include "cmd/web/prometheus.hpp"

namespace stormlite {
namespace {

void announce(const std::string& url) {
  print_result(url + "/metrics");
  flush_results();
}

Exit metrics(const Arguments& arguments) {
  const std::string only = arguments.has("NAME") ? folder_from(arguments).name() : "";
  const auto collect = [&] { return web::metrics_of(only.empty() ? RunFolder::names() : std::vector{only}); };
  if (arguments.has("--port")) {
    const web::Address address = address_from(arguments);
    const auto answer = [&](const web::Request& request) {
      return request.path == "/metrics" ? collect() : web::Response{404, "the metrics are at /metrics\n"};
    };
    web::serve(address, announce, web::guarded(address, web::token_from_environment(), answer));
  }
  if (arguments.has("--host")) throw UsageError("--host needs --port");
  const std::string text = collect().body;
  if (!text.empty()) print_result(std::string_view(text).substr(0, text.size() - 1));
  return Exit::success;
}

const VerbRegistration registration({
    .name = "metrics",
    .group = Verb::Group::look,
    .summary = "Print metrics for Prometheus, or serve them",
    .example = "metrics --port 9464",
    .parameters = {{.name = "NAME", .help = "The topology; all of them if it is left out"},
                   {.name = "--port", .help = "Serve them at /metrics until Ctrl-C; 0 is any port", .value = "N"},
                   {.name = "--host", .help = "Listen here, not on 127.0.0.1; needs $STORMLITE_TOKEN", .value = "IP"}},
    .run = metrics,
});

}  // namespace
}  // namespace stormlite
