cmake_minimum_required(VERSION 3.25)
project(test_plugins LANGUAGES CXX)

find_package(stormlite 0.1 REQUIRED)
add_subdirectory(../../../topologies/plugin example)
add_library(drills MODULE drills.cpp)
target_link_libraries(drills PRIVATE stormlite::plugin)

# For the benchmark: a built-in component, built as a plugin.
add_library(split MODULE EXCLUDE_FROM_ALL ../../../runtime/components/basic/split.cpp)
target_link_libraries(split PRIVATE stormlite::plugin)
