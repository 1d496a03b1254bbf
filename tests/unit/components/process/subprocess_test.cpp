#include "runtime/components/process/subprocess.hpp"

#include <csignal>

#include "tests/catch.hpp"

namespace stormlite {
namespace {

using namespace std::chrono_literals;

Command script(const std::string& text) { return {.argv = {"sh", "-c", text}}; }

std::string_view read_to_the_end(Subprocess& child) {
  while (!child.ended()) child.exchange(1s);
  return child.received();
}

TEST_CASE("more than the pipes hold goes to a child and back") {
  Subprocess child({.argv = {"cat"}}, nullptr);
  std::string sent;
  for (int n = 0; sent.size() < 5 * pipe_bytes; ++n) sent += std::to_string(n);
  child.outgoing().append(sent);
  std::string echoed;
  while (echoed.size() < sent.size()) {
    child.exchange(1s);
    const std::string_view part = child.received().substr(0, 300'000);
    echoed += part;
    child.consume(part.size());
  }
  CHECK((echoed == sent));
  CHECK(child.stop(60s) == "exited with status 0");
}

TEST_CASE("a child gets its folder and its environment") {
  Subprocess child({.argv = {"sh", "-c", "echo $HOME; pwd"}, .folder = "/usr", .env = {{"HOME", "here"}}}, nullptr);
  CHECK(read_to_the_end(child) == "here\n/usr\n");
}

TEST_CASE("a command that cannot start says why") {
  CHECK_THROWS_WITH(Subprocess({.argv = {"no-such-program"}}, nullptr),
                    "cannot run \"no-such-program\": No such file or directory");
  CHECK_THROWS_WITH(Subprocess({.argv = {"cat"}, .folder = "/no/such"}, nullptr),
                    "cannot run \"cat\" in /no/such: No such file or directory");
}

TEST_CASE("an obituary has the exit status and the end of a flood on stderr") {
  Subprocess child(script("seq 100000 >&2; exit 3"), nullptr);
  read_to_the_end(child);
  const std::string obituary = child.obituary();
  CHECK(obituary.starts_with("exited with status 3. It last printed:\n99"));
  CHECK(obituary.ends_with("\n99999\n100000"));
}

TEST_CASE("a child's death is noticed while its own child holds the pipe, and writing to it does no harm") {
  Subprocess child(script("exec 3<&0; cat 4>&1 <&3 >/dev/null & kill -SEGV $$"), nullptr);
  read_to_the_end(child);
  child.outgoing().append("anyone there?");
  child.exchange();
  CHECK(child.obituary() == "was killed by signal 11 (Segmentation fault)");
}

TEST_CASE("a child that will not exit is killed") {
  Subprocess child({.argv = {"sleep", "1000"}}, nullptr);
  CHECK(child.stop(1ms) == "had to be killed");
  CHECK(::kill(child.pid(), 0) != 0);
}

TEST_CASE("on descriptors 3 and 4, stdout is only logged") {
  Command command = script("echo stray; read -r line <&3; echo \"$line\" >&4");
  command.channel = Channel::descriptors_3_4;
  Subprocess child(command, nullptr);
  child.outgoing().append("data\n");
  CHECK(read_to_the_end(child) == "data\n");
  CHECK(child.obituary() == "exited with status 0. It last printed:\nstray");
}

}  // namespace
}  // namespace stormlite
