#include "runtime/components/redis/connection.hpp"

#include <csignal>

#include <fmt/core.h>
#include <hiredis/hiredis.h>

namespace stormlite::redis {
namespace {

constexpr timeval connect_timeout{.tv_sec = 2};
constexpr timeval answer_timeout{.tv_sec = 10};

Connection::Reply& reply_of(const redisReadTask* task) { return *static_cast<Connection::Reply*>(task->privdata); }

// Closes the lists of which this is the last item. hiredis takes any pointer but null as success.
void* complete(const redisReadTask* task) {
  for (const redisReadTask* item = task; item->parent != nullptr && item->idx + 1 == item->parent->elements;
       item = item->parent)
    reply_of(task).value.close();
  return task->privdata;
}

void* add_item(const redisReadTask* task, Value item) {
  reply_of(task).value.add(item);
  return complete(task);
}

redisReplyObjectFunctions reply_builders = [] {
  redisReplyObjectFunctions builders{};
  builders.createString = [](const redisReadTask* task, char* text, size_t size) {
    if (task->type == REDIS_REPLY_ERROR && reply_of(task).error.empty()) reply_of(task).error.assign(text, size);
    return add_item(task, std::string_view(text, size));
  };
  builders.createArray = [](const redisReadTask* task, auto size) -> void* {
    if (size == 0) return add_item(task, Value::of_list({}));
    reply_of(task).value.open_list();
    return task->privdata;
  };
  builders.createInteger = [](const redisReadTask* task, long long number) { return add_item(task, number); };
  builders.createNil = [](const redisReadTask* task) { return add_item(task, {}); };
  builders.freeObject = [](void* /*object*/) {};
  return builders;
}();

redisContext* connect_to(const Server& server) {
  // hiredis writes with write(), which raises SIGPIPE in this thread once the server has gone.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  return server.socket.empty() ? redisConnectWithTimeout(server.host.c_str(), server.port, connect_timeout)
                               : redisConnectUnixWithTimeout(server.socket.c_str(), connect_timeout);
}

}  // namespace

Connection::Connection(const Server& server) : context_(connect_to(server), redisFree) {
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0 || redisSetTimeout(context_.get(), answer_timeout) != REDIS_OK) throw Error(context_->errstr);
  context_->reader->fn = &reply_builders;
  context_->reader->privdata = &reply_;
  context_->reader->maxbuf = 0;  // keep the buffer between replies
  log_in(server);
  if (!server.database.empty()) ask({"SELECT", server.database});
}

void Connection::log_in(const Server& server) {
  if (server.password.empty() && server.user.empty()) return;
  try {
    server.user.empty() ? ask({"AUTH", server.password}) : ask({"AUTH", server.user, server.password});
  } catch (const Refusal& refusal) {
    // The server's own words may quote the command.
    throw Error(refusal.is("WRONGPASS") ? "it refuses the user or the password" : "it does not take a password");
  }
}

void Connection::send(const Commands& commands) {
  const std::string_view bytes = commands.view();
  if (redisAppendFormattedCommand(context_.get(), bytes.data(), bytes.size()) != REDIS_OK) throw std::bad_alloc();
  for (int done = 0; done == 0;) check(redisBufferWrite(context_.get(), &done));
}

void Connection::check(int status) const {
  if (status != REDIS_OK)
    throw Error(context_->err == REDIS_ERR_IO && errno == EAGAIN ? "it does not answer" : context_->errstr);
}

Value Connection::receive() {
  reply_.value.clear();
  void* ignored = nullptr;
  check(redisGetReply(context_.get(), &ignored));
  if (!reply_.error.empty()) throw Refusal(std::exchange(reply_.error, {}));
  return reply_.value.view()[0];
}

Value Connection::ask(std::initializer_list<std::string_view> command) {
  command_.clear();
  command_.add(command);
  send(command_);
  return receive();
}

std::string obstacle_from(const Server& server, const Error& error) {
  return fmt::format("waiting for Redis at {}: {}", server.name(), error.what());
}

}  // namespace stormlite::redis
