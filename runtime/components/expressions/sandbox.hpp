#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/tuple/builder.hpp"

struct lua_State;

namespace stormlite {

// A Lua state that holds one function. Its library only computes: it has no files, processes, clock or random numbers,
// so a replay gives the same result.
class Sandbox {
 public:
  static constexpr size_t max_bytes = size_t{256} << 20;

  Sandbox();
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  // What an expression may use: "tonumber", "math", "math.floor"...
  std::vector<std::string> library();

  // The rest throw Error with Lua's words. The chunk returns the function.
  void load(const std::string& chunk);
  // Whether the function's result is other than false and nil.
  bool test(std::span<const Value> arguments);
  // Adds the function's result.
  void evaluate(std::span<const Value> arguments, TupleBuilder& to);

 private:
  static void* allocate(void* sandbox, void* block, size_t old_size, size_t size);
  void run(const std::string& chunk, int results);
  void call(std::span<const Value> arguments);
  [[noreturn]] void throw_lua_error();

  size_t used_ = 0;
  bool limited_ = false;  // only within a protected call, since Lua aborts when it lacks memory elsewhere
  lua_State* lua_;
};

}  // namespace stormlite
