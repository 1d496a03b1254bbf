cmake_minimum_required(VERSION 3.25)
project(word_length LANGUAGES CXX)

find_package(stormlite REQUIRED)
add_library(word_length MODULE word_length.cpp)
target_link_libraries(word_length PRIVATE stormlite::plugin)
