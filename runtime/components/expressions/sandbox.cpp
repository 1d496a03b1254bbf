#include "runtime/components/expressions/sandbox.hpp"

#include <algorithm>

#include <lua.hpp>

#include "runtime/components/expressions/lua_values.hpp"

namespace stormlite {
namespace {

// Runs with the base library, and then removes every global but those it keeps and the operators.
constexpr const char* prelude = R"lua(
  local text = getmetatable("")
  text.__lt, text.__le, text.__div, text.__mod, text.__pow = _lt, _le, _div, _mod, _pow

  local select, error, decimal = select, error, tonumber
  local function number(value, user)
    return decimal(value) or error(user .. " needs a number, with integers within 64 bits")
  end
  -- Lua's own would take the text of an integer for a double, and round it.
  local abs, floor, tointeger, kind = math.abs, math.floor, math.tointeger, math.type
  for name, own in pairs(math) do
    local user = "math." .. name
    if type(own) == "function" and own ~= kind then
      math[name] = function(first, second) return own(number(first, user), second and number(second, user)) end
    end
  end
  function math.tointeger(value) return tointeger(decimal(value)) end
  function math.abs(value)
    value = number(value, "math.abs")
    return value < 0 and _sub(0, value) or abs(value)
  end
  local function extreme(beats)
    return function(best, ...)
      for i = 1, select("#", ...) do
        local other = select(i, ...)
        if beats(other, best) then best = other end
      end
      return decimal(best) or best
    end
  end
  math.min, math.max = extreme(_lt), extreme(_gt)
  math.random, math.randomseed, string.dump = nil
  table = {concat = table.concat, unpack = table.unpack}

  local function need_text(value, user)
    if value == nil then error(user .. " needs text, but got nil") end
    return value
  end
  function contains(whole, part)
    return string.find(need_text(whole, "contains"), need_text(part, "contains"), 1, true) ~= nil
  end
  function replace(whole, old, new)
    local pattern = string.gsub(need_text(old, "replace"), "%p", "%%%0")
    return (string.gsub(need_text(whole, "replace"), pattern, {[old] = need_text(new, "replace")}))
  end
  function one_of(value, ...)
    for i = 1, select("#", ...) do if _eq(value, (select(i, ...))) then return true end end
    return false
  end
  function round(value, digits)
    value = number(value, "round")
    local places = tointeger(number(digits or 0, "round"))
    if not places or places < -18 then error("round needs a whole number of digits, from -18 up") end
    local sign, scale = value < 0 and -1 or 1, 10 ^ abs(places)
    if kind(value) == "integer" then
      if places >= 0 then return value end
      local unit = tointeger(scale)
      local twice_rest = value % unit * 2
      return _mul(value // unit + ((twice_rest > unit or twice_rest == unit and sign > 0) and 1 or 0), unit)
    end
    if places < 0 then return floor(abs(value) / scale + 0.5) * sign * scale end
    -- From here on a double has no fraction, and adding a half could change it.
    if not (abs(value) * scale < 2 ^ 52) then return digits and value or floor(value) end
    local whole = floor(abs(value) * scale + 0.5) * sign
    return digits and whole / scale or whole
  end

  local globals, kept = _G, " contains math one_of replace round string table tonumber tostring type utf8 "
  for name in pairs(globals) do
    if name == "_G" or not (name:find("^_") or kept:find(" " .. name .. " ")) then globals[name] = nil end
  end
)lua";

// The text keys of the table on top of the stack, and of the tables in it.
void list_names(lua_State* lua, const std::string& prefix, std::vector<std::string>& names) {
  for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1)) {
    const std::string name = prefix + lua_tostring(lua, -2);
    if (name[0] != '_') names.push_back(name);
    if (lua_istable(lua, -1)) list_names(lua, name + ".", names);
  }
}

}  // namespace

Sandbox::Sandbox() : lua_(lua_newstate(allocate, this)) {
  if (lua_ == nullptr) throw std::bad_alloc();
  for (const luaL_Reg& library : {luaL_Reg{LUA_GNAME, luaopen_base}, luaL_Reg{LUA_STRLIBNAME, luaopen_string},
                                  luaL_Reg{LUA_MATHLIBNAME, luaopen_math}, luaL_Reg{LUA_TABLIBNAME, luaopen_table},
                                  luaL_Reg{LUA_UTF8LIBNAME, luaopen_utf8}})
    luaL_requiref(lua_, library.name, library.func, 1);
  lua_settop(lua_, 0);
  open_operators(lua_);
  run(prelude, 0);
}

Sandbox::~Sandbox() { lua_close(lua_); }

void* Sandbox::allocate(void* sandbox, void* block, size_t old_size, size_t size) {
  Sandbox& self = *static_cast<Sandbox*>(sandbox);
  const size_t used = self.used_ - (block == nullptr ? 0 : old_size) + size;
  if (self.limited_ && used > self.used_ && used > max_bytes) return nullptr;
  void* moved = nullptr;
  if (size == 0)
    std::free(block);
  else if (moved = std::realloc(block, size); moved == nullptr)
    return nullptr;
  self.used_ = used;
  return moved;
}

std::vector<std::string> Sandbox::library() {
  std::vector<std::string> names;
  lua_pushglobaltable(lua_);
  list_names(lua_, "", names);
  lua_pop(lua_, 1);
  std::ranges::sort(names);
  return names;
}

void Sandbox::run(const std::string& chunk, int results) {
  if (luaL_loadbufferx(lua_, chunk.data(), chunk.size(), "=", "t") != LUA_OK ||
      lua_pcall(lua_, 0, results, 0) != LUA_OK)
    throw_lua_error();
}

void Sandbox::load(const std::string& chunk) {
  run(chunk, 1);
  // A function has at most 200 parameters.
  invariant(lua_checkstack(lua_, 256) != 0);
}

void Sandbox::throw_lua_error() {
  std::string_view words = lua_isstring(lua_, -1) != 0 ? lua_tostring(lua_, -1) : "it failed";
  // The line and the variable are the translation's, and mean nothing to the user.
  if (words.starts_with(':')) words.remove_prefix(words.find(' ') + 1);
  throw Error(std::string(words.substr(0, words.find(" (local '_"))));
}

void Sandbox::call(std::span<const Value> arguments) {
  lua_settop(lua_, 1);
  lua_pushvalue(lua_, 1);
  for (const Value argument : arguments) push_value(lua_, argument);
  limited_ = true;
  const int status = lua_pcall(lua_, static_cast<int>(arguments.size()), 1, 0);
  limited_ = false;
  if (status != LUA_OK) throw_lua_error();
}

bool Sandbox::test(std::span<const Value> arguments) {
  call(arguments);
  return lua_toboolean(lua_, -1) != 0;
}

void Sandbox::evaluate(std::span<const Value> arguments, TupleBuilder& to) {
  call(arguments);
  add_lua_value(lua_, to);
}

}  // namespace stormlite
