#include "cmd/log_view.hpp"

namespace stormlite {
namespace {

const VerbRegistration events_verb({
    .name = "events",
    .group = Verb::Group::look,
    .summary = "Show deaths, restarts, replays and timeouts",
    .example = "events wordcount --follow",
    .parameters = log_parameters(),
    .run = [](const Arguments& arguments) { return print_log(arguments, &RunFolder::events_file, describe_event); },
});

}  // namespace
}  // namespace stormlite
