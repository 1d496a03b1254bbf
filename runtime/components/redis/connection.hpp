#pragma once

#include <charconv>

#include "runtime/components/redis/server.hpp"
#include "runtime/tuple/builder.hpp"

struct redisContext;

namespace stormlite::redis {

// Commands in Redis's wire format. Every argument goes with its length, so no value can become a command.
class Commands {
 public:
  // Starts a command with these arguments. It is complete once `more` have been added with argument().
  void add(std::initializer_list<std::string_view> first, size_t more = 0) {
    header('*', first.size() + more);
    arguments(first);
  }
  void arguments(std::initializer_list<std::string_view> several) {
    for (const std::string_view each : several) argument(each);
  }
  void argument(std::string_view bytes) {
    header('$', bytes.size());
    copy_bytes(copy_bytes(bytes_.extend(bytes.size() + 2), bytes), "\r\n");
  }
  // Arguments that were encoded earlier.
  void append(const Commands& encoded) { bytes_.append(encoded.view()); }

  std::string_view view() const { return bytes_.view(); }
  void clear() { bytes_.clear(); }

 private:
  void header(char kind, size_t number) {
    constexpr size_t longest = 24;
    char* first = bytes_.extend(longest);
    const char* end = copy_bytes(std::to_chars(store(first, kind), first + longest, number).ptr, "\r\n");
    bytes_.truncate(end - bytes_.data());
  }

  Buffer bytes_;
};

// The server has answered with an error.
class Refusal : public Error {
 public:
  using Error::Error;
  bool is(std::string_view code) const { return std::string_view(what()).starts_with(code); }
};

// A blocking connection, logged in. Anything else that goes wrong throws Error, and leaves it useless.
class Connection {
 public:
  explicit Connection(const Server& server);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  void send(const Commands& commands);
  // The next reply, valid until the one after it: text, an integer, null or a list of them. Throws Refusal.
  Value receive();
  Value ask(std::initializer_list<std::string_view> command);

  // Where hiredis's parser puts a reply, in place of the tree that it would allocate.
  struct Reply {
    TupleBuilder value;
    std::string error;
  };

 private:
  void log_in(const Server& server);
  void check(int status) const;

  Reply reply_;
  Commands command_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

// What `status` says of an Error from a Connection.
std::string obstacle_from(const Server& server, const Error& error);

}  // namespace stormlite::redis
