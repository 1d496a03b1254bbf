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

// A table is a list if its keys are 1 to n. An object's members are sorted, because a table has no order.
void add_table(lua_State* lua, TupleBuilder& to) {
  make_room(lua);
  std::vector<std::string_view> names;
  lua_Unsigned size = 0;
  for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1), ++size)
    if (lua_type(lua, -2) == LUA_TSTRING) names.push_back(text_at(lua, -2));
  if (names.empty() ? lua_rawlen(lua, -1) != size : names.size() != size)
    throw Error("a table must be a list without nil, or have only text as keys");
  std::ranges::sort(names);
  names.empty() ? to.open_list() : to.open_object();
  for (lua_Unsigned i = 0; i < size; ++i) {
    const Value key = names.empty() ? Value(i + 1) : Value(names[i]);
    if (!names.empty()) to.add(key);
    push_value(lua, key);
    lua_rawget(lua, -2);
    add_lua_value(lua, to);
    lua_pop(lua, 1);
  }
  to.close();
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
  for (Reader reader(value.content()); !reader.done(); lua_rawset(lua, -3)) {
    push_value(lua, value.is(Type::list) ? Value(++position) : Value(Value::decode(reader).text()));
    push_value(lua, Value::decode(reader));
  }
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
      {"tonumber", to_number},
  });
  for (const luaL_Reg& function : functions) lua_register(lua, function.name, function.func);
}

}  // namespace stormlite
