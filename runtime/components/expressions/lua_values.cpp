// Lua leaves a C function by longjmp when it raises an error, so those below hold nothing that has a destructor.
#include "runtime/components/expressions/lua_values.hpp"

#include <fmt/core.h>
#include <lua.hpp>

#include "runtime/sdk/fields.hpp"

namespace stormlite {
namespace {

std::string_view text_at(lua_State* lua, int index) {
  size_t size = 0;
  const char* text = lua_tolstring(lua, index, &size);
  return {text, size};
}

void make_room(lua_State* lua) {
  if (lua_checkstack(lua, 4) == 0) throw_nested_too_deep();
}

int kept_length(lua_State* lua) {
  lua_pushvalue(lua, lua_upvalueindex(1));
  return 1;
}

// A table does not hold its nils. So the one on top of the stack, if it is a list that has any, keeps its length in a
// metatable, where `#`, table.concat and table.unpack look for it.
void keep_length(lua_State* lua, lua_Integer length) {
  lua_createtable(lua, 0, 1);
  lua_pushinteger(lua, length);
  lua_pushcclosure(lua, kept_length, 1);
  lua_setfield(lua, -2, "__len");
  lua_setmetatable(lua, -2);
}

// Tells an object that has no members but nulls from an empty list.
constexpr const char* empty_object = "object";
void mark_if_empty_object(lua_State* lua) {
  lua_pushnil(lua);
  if (lua_next(lua, -2) != 0) return lua_pop(lua, 2);
  luaL_newmetatable(lua, empty_object);
  lua_setmetatable(lua, -2);
}

// A table is a list if its keys are 1 to n. An object's members are sorted, because a table has no order.
void add_table(lua_State* lua, TupleBuilder& to) {
  make_room(lua);
  std::vector<std::string_view> names;
  lua_Integer size = 0;
  for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1), ++size)
    if (lua_type(lua, -2) == LUA_TSTRING) names.push_back(text_at(lua, -2));
  const bool has_metatable = lua_getmetatable(lua, -1) != 0;
  if (has_metatable) lua_pop(lua, 1);
  const lua_Integer length = luaL_len(lua, -1);
  if (names.empty() ? !has_metatable && length != size : std::ssize(names) != size)
    throw Error("a table must be a list, or have only text as keys");
  std::ranges::sort(names);
  const bool is_list = names.empty() && (length > 0 || !has_metatable);
  is_list ? to.open_list() : to.open_object();
  for (lua_Integer i = 0; i < (is_list ? length : size); ++i) {
    const Value key = is_list ? Value(i + 1) : Value(names[i]);
    if (!is_list) to.add(key);
    push_value(lua, key);
    lua_rawget(lua, -2);
    add_lua_value(lua, to);
    lua_pop(lua, 1);
  }
  to.close();
}

// Takes what a constructor has made, and the number of its items. A call at the end may have added more.
int as_list(lua_State* lua) {
  lua_Integer length = lua_tointeger(lua, 2);
  lua_Integer size = 0;
  lua_settop(lua, 1);
  for (lua_pushnil(lua); lua_next(lua, 1) != 0; lua_pop(lua, 1), ++size)
    length = std::max(length, lua_tointeger(lua, -2));
  if (size != length) keep_length(lua, length);
  return 1;
}

int as_object(lua_State* lua) {
  mark_if_empty_object(lua);
  return 1;
}

// Stands before one of Lua's own functions, which would write a table's address.
int with_scalars(lua_State* lua) {
  for (int i = 1; i <= lua_gettop(lua); ++i)
    if (lua_istable(lua, i) || lua_isfunction(lua, i))
      return luaL_error(lua, "a list or an object has no text; take a member of it, or join a list with table.concat");
  return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

void allow_only_scalars(lua_State* lua, const char* library, const char* function) {
  lua_getglobal(lua, library);
  lua_getfield(lua, -1, function);
  lua_pushcclosure(lua, with_scalars, 1);
  lua_setfield(lua, -2, function);
  lua_pop(lua, 1);
}

std::optional<Value> number_at(lua_State* lua, int index) {
  if (lua_isinteger(lua, index) != 0) return lua_tointeger(lua, index);
  if (lua_type(lua, index) == LUA_TNUMBER) return lua_tonumber(lua, index);
  return lua_type(lua, index) == LUA_TSTRING ? parse_number(text_at(lua, index)) : std::nullopt;
}

// Pushes both arguments as numbers, if both are or spell numbers.
bool push_as_numbers(lua_State* lua) {
  const std::optional<Value> left = number_at(lua, 1);
  const std::optional<Value> right = left ? number_at(lua, 2) : std::nullopt;
  if (!right) return false;
  push_value(lua, *left);
  push_value(lua, *right);
  return true;
}

// Two texts are equal only as texts: "007" is not "7".
template <bool Wanted>
int equality(lua_State* lua) {
  if (lua_type(lua, 1) != lua_type(lua, 2)) push_as_numbers(lua);
  lua_pushboolean(lua, (lua_rawequal(lua, -2, -1) != 0) == Wanted);
  return 1;
}

template <int Operation, bool Reversed>
int ordering(lua_State* lua) {
  if (!push_as_numbers(lua) && lua_type(lua, 1) != lua_type(lua, 2))
    return luaL_error(lua, "attempt to compare %s with %s", luaL_typename(lua, 1), luaL_typename(lua, 2));
  lua_pushboolean(lua, Reversed ? lua_compare(lua, -1, -2, Operation) : lua_compare(lua, -2, -1, Operation));
  return 1;
}

bool overflows(int operation, int64_t left, int64_t right) {
  int64_t result = 0;
  switch (operation) {
    case LUA_OPADD: return __builtin_add_overflow(left, right, &result);
    case LUA_OPSUB: return __builtin_sub_overflow(left, right, &result);
    case LUA_OPMUL: return __builtin_mul_overflow(left, right, &result);
    default: return operation == LUA_OPIDIV && left == INT64_MIN && right == -1;
  }
}

template <int Operation>
int arithmetic(lua_State* lua) {
  if (!push_as_numbers(lua))
    return luaL_error(lua, "arithmetic needs numbers, with integers within 64 bits%s",
                      Operation == LUA_OPADD ? " (.. joins texts)" : "");
  if (lua_isinteger(lua, -2) != 0 && lua_isinteger(lua, -1) != 0 &&
      overflows(Operation, lua_tointeger(lua, -2), lua_tointeger(lua, -1)))
    return luaL_error(lua, "the result is beyond the 64-bit integers");
  lua_arith(lua, Operation);
  return 1;
}

int to_number(lua_State* lua) {
  push_value(lua, number_at(lua, 1).value_or(Value()));
  return 1;
}

}  // namespace

void push_value(lua_State* lua, Value value) {
  switch (value.type()) {
    case Type::null: return lua_pushnil(lua);
    case Type::boolean: return lua_pushboolean(lua, value.boolean());
    case Type::integer: return lua_pushinteger(lua, value.integer());
    case Type::real: return lua_pushnumber(lua, value.real());
    case Type::text:
    case Type::bytes: lua_pushlstring(lua, value.content().begin(), value.content().size()); return;
    case Type::list:
    case Type::object: break;
  }
  make_room(lua);
  lua_newtable(lua);
  int64_t position = 0;
  bool has_null = false;
  for (Reader reader(value.content()); !reader.done(); lua_rawset(lua, -3)) {
    push_value(lua, value.is(Type::list) ? Value(++position) : Value(Value::decode(reader).text()));
    const Value item = Value::decode(reader);
    has_null |= item.is(Type::null);
    push_value(lua, item);
  }
  if (value.is(Type::object)) return mark_if_empty_object(lua);
  if (has_null) keep_length(lua, position);
}

void add_lua_value(lua_State* lua, TupleBuilder& to) {
  switch (lua_type(lua, -1)) {
    case LUA_TNIL: return to.add({});
    case LUA_TBOOLEAN: return to.add(lua_toboolean(lua, -1) != 0);
    case LUA_TNUMBER: return to.add(*number_at(lua, -1));
    case LUA_TSTRING: return to.add(text_at(lua, -1));
    case LUA_TTABLE: return add_table(lua, to);
    default: throw Error(fmt::format("the result is a {}, not a value", luaL_typename(lua, -1)));
  }
}

void open_operators(lua_State* lua) {
  constexpr auto functions = std::to_array<luaL_Reg>({
      {"_eq", equality<true>},
      {"_ne", equality<false>},
      {"_lt", ordering<LUA_OPLT, false>},
      {"_le", ordering<LUA_OPLE, false>},
      {"_gt", ordering<LUA_OPLT, true>},
      {"_ge", ordering<LUA_OPLE, true>},
      {"_add", arithmetic<LUA_OPADD>},
      {"_sub", arithmetic<LUA_OPSUB>},
      {"_mul", arithmetic<LUA_OPMUL>},
      {"_div", arithmetic<LUA_OPDIV>},
      {"_idiv", arithmetic<LUA_OPIDIV>},
      {"_mod", arithmetic<LUA_OPMOD>},
      {"_pow", arithmetic<LUA_OPPOW>},
      {"_list", as_list},
      {"_object", as_object},
      {"tonumber", to_number},
  });
  for (const luaL_Reg& function : functions) lua_register(lua, function.name, function.func);
  allow_only_scalars(lua, LUA_GNAME, "tostring");
  allow_only_scalars(lua, LUA_STRLIBNAME, "format");
}

}  // namespace stormlite
