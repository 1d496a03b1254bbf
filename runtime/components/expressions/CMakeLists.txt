find_package(Lua 5.4 REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
stormlite_library(expressions WHOLE LINKS stormlite_sdk PkgConfig::RE2 ${LUA_LIBRARIES})
target_include_directories(stormlite_expressions SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
