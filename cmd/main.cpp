#include <csignal>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "cmd/command_line.hpp"
#include "cmd/display/terminal.hpp"
#include "runtime/run/run_folder.hpp"
#include "runtime/topology/load.hpp"
#include "runtime/topology/mistakes.hpp"

namespace stormlite {
namespace {

const Verb& verb_named(const std::string& word) {
  std::vector<std::string> names;
  for (const Verb& verb : verbs()) {
    if (word == verb.name || (!word.empty() && word == verb.alias)) return verb;
    names.push_back(verb.name);
  }
  throw UsageError(fmt::format("unknown command \"{}\"; {}", word, suggest(word, names, "commands")));
}

Exit dispatch(const std::vector<std::string>& words) {
  if (words.empty()) {
    print_overview(stderr);
    return Exit::wrong_usage;
  }
  const std::string& first = words.front();
  if (first == "--version" || first == "version") {
    print_result("stormlite " STORMLITE_VERSION);
  } else if (first == "--help" || first == "-h" || first == "help") {
    words.size() > 1 ? print_help(verb_named(words[1])) : print_overview(stdout);
  } else {
    const Verb& verb = verb_named(first);
    const Arguments arguments = parse_arguments(verb, {words.begin() + 1, words.end()});
    if (!arguments.has("--help")) return verb.run(arguments);
    print_help(verb);
  }
  return Exit::success;
}

Exit complain(const std::exception& error, Exit code) {
  print_note(std::string("stormlite: ") + error.what());
  return code;
}

Exit run_command(const std::vector<std::string>& words) {
  try {
    const Exit code = dispatch(words);
    flush_results();
    return code;
  } catch (const InvalidTopology& mistakes) {
    print_note(mistakes.what());  // each line starts with its place, as editors expect
    return Exit::wrong_usage;
  } catch (const UsageError& error) {
    return complain(error, Exit::wrong_usage);
  } catch (const Refused& error) {
    return complain(error, Exit::wrong_usage);
  } catch (const std::exception& error) {
    return complain(error, Exit::failed);
  }
}

// Otherwise a file that we open could take a closed stream's number, and be printed into.
void fill_closed_standard_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream)
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
}

}  // namespace
}  // namespace stormlite

int main(int count, char** words) {
  stormlite::fill_closed_standard_streams();
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is then an error with a cause, like a full disk
  return static_cast<int>(stormlite::run_command({words + 1, words + count}));
}
