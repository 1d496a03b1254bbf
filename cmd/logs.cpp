#include "cmd/log_view.hpp"

namespace stormlite {
namespace {

const VerbRegistration logs_verb({
    .name = "logs",
    .group = Verb::Group::look,
    .summary = "Show what the components have printed",
    .example = "logs wordcount --follow",
    .parameters = log_parameters(),
    .run = [](const Arguments& arguments) { return print_log(arguments, &RunFolder::logs_file, describe_output); },
});

}  // namespace
}  // namespace stormlite
