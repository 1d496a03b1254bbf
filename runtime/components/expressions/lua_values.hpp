#pragma once

#include "runtime/tuple/builder.hpp"

struct lua_State;

namespace stormlite {

void push_value(lua_State* lua, Value value);
// Adds the value on top of the stack. Throws Error if a tuple cannot hold it.
void add_lua_value(lua_State* lua, TupleBuilder& to);

// Sets the globals that translate() calls for operators and tables, a `tonumber` that never rounds an integer,
// and a `tostring` and `string.format` that take no table.
void open_operators(lua_State* lua);

}  // namespace stormlite
