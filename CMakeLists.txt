cmake_minimum_required(VERSION 3.25)
project(stormlite VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

option(STORMLITE_TESTS "Build the C++ tests" OFF)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(Boost 1.81 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(SQLite3 REQUIRED)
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

add_subdirectory(net)
add_subdirectory(runtime)

get_property(component_libraries GLOBAL PROPERTY STORMLITE_COMPONENT_LIBRARIES)
list(JOIN component_libraries "," component_libraries)
add_library(stormlite_components INTERFACE)
if(component_libraries)
  target_link_libraries(stormlite_components INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${component_libraries}>")
endif()

add_subdirectory(cmd)
if(STORMLITE_TESTS)
  add_subdirectory(tests)
endif()
