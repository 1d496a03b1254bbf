cmake_minimum_required(VERSION 3.25)
project(test_plugins LANGUAGES CXX)

find_package(stormlite 0.1 REQUIRED)
add_subdirectory(../../../topologies/plugin example)
add_library(drills MODULE drills.cpp)
target_link_libraries(drills PRIVATE stormlite::plugin)

# For the benchmarks: a built-in component built as a plugin, and a count that is not exact.
add_library(split MODULE EXCLUDE_FROM_ALL ../../../runtime/components/basic/split.cpp)
target_link_libraries(split PRIVATE stormlite::plugin)
add_library(plain_count MODULE EXCLUDE_FROM_ALL plain_count.cpp)
target_link_libraries(plain_count PRIVATE stormlite::plugin)
