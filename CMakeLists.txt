cmake_minimum_required(VERSION 3.25)
project(stormlite VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

option(STORMLITE_TESTS "Build the C++ tests" OFF)
option(STORMLITE_FUZZ "With the tests, build the libFuzzer program; see the preset" OFF)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(Boost 1.81 REQUIRED CONFIG)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)  # for fmt::format in <fmt/core.h>
endif()
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(SQLite3 REQUIRED)
if(NOT TARGET SQLite3::SQLite3)  # older CMakes have only a name that newer ones deprecate
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)

# Makes the .cpp files of the current folder a library that may use only what LINKS names.
# WHOLE keeps files that nothing refers to, which is how components register themselves.
function(stormlite_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "WHOLE" "" "LINKS")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(stormlite_${name} STATIC ${sources})
  target_include_directories(stormlite_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(stormlite_${name} PUBLIC ${ARG_LINKS})
  set_property(GLOBAL APPEND PROPERTY STORMLITE_LIBRARIES stormlite_${name})
  if(ARG_WHOLE)
    set_property(GLOBAL APPEND PROPERTY STORMLITE_COMPONENT_LIBRARIES stormlite_${name})
  endif()
endfunction()

# Adds each subfolder of the current one that has a CMakeLists.txt.
function(stormlite_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Lets the target `#include "NAME.inc"`, which has the line {"path", R"file(content)file"sv}, for each of the FILES.
# The path is what follows the folder BASE, or only the file's name if it lies elsewhere.
function(stormlite_embed target name)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "BASE" "FILES")
  set(lines "")
  foreach(file ${ARG_FILES})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${ARG_BASE} OUTPUT_VARIABLE path)
    string(REGEX REPLACE "^[.][.]/.*/" "" path ${path})
    file(READ ${file} content)
    string(APPEND lines "{\"${path}\", R\"file(${content})file\"sv},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "@lines@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# Without what running them in place leaves behind.
file(GLOB example_files CONFIGURE_DEPENDS LIST_DIRECTORIES false topologies/* topologies/*/*)
list(FILTER example_files INCLUDE REGEX "[.](json|py|js|cpp|txt|csv|log)$")

add_subdirectory(net)
add_subdirectory(runtime)

get_property(component_libraries GLOBAL PROPERTY STORMLITE_COMPONENT_LIBRARIES)
list(JOIN component_libraries "," component_libraries)
add_library(stormlite_components INTERFACE)
if(component_libraries)
  target_link_libraries(stormlite_components INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${component_libraries}>")
endif()

add_subdirectory(cmd)
add_subdirectory(packaging)
if(STORMLITE_TESTS)
  add_subdirectory(tests)
endif()

# Makes each target's build fail if it includes a header of another that it does not link, directly or through others.
function(stormlite_check_includes)
  foreach(target ${ARGN})
    set(waiting ${target})
    set(unlinked ${ARGN})
    while(waiting)
      list(POP_FRONT waiting next)
      if(next IN_LIST unlinked)
        list(REMOVE_ITEM unlinked ${next})
        get_property(links TARGET ${next} PROPERTY LINK_LIBRARIES)
        list(APPEND waiting ${links})
      endif()
    endwhile()
    set(forbidden tests)
    foreach(other ${unlinked})
      get_property(folder TARGET ${other} PROPERTY SOURCE_DIR)
      file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
      string(APPEND forbidden "|${folder}")
    endforeach()
    get_property(folder TARGET ${target} PROPERTY SOURCE_DIR)
    file(GLOB files ${folder}/*.?pp)
    add_custom_command(OUTPUT ${target}.checked DEPENDS ${files} COMMENT "Checking the includes of ${target}" VERBATIM
      COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} "-DFORBIDDEN=${forbidden}"
              -P ${PROJECT_SOURCE_DIR}/scripts/check_includes.cmake
      COMMAND ${CMAKE_COMMAND} -E touch ${target}.checked)
    add_custom_target(${target}_includes DEPENDS ${target}.checked)
    add_dependencies(${target} ${target}_includes)
  endforeach()
endfunction()
get_property(libraries GLOBAL PROPERTY STORMLITE_LIBRARIES)
stormlite_check_includes(stormlite ${libraries})
