find_package(Catch2 REQUIRED)

add_library(stormlite_catch STATIC catch_main.cpp)
target_include_directories(stormlite_catch PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(stormlite_catch PUBLIC Catch2::Catch2)

# Makes the .cpp files of the current folder one test program, build/tests/NAME_test.
function(stormlite_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "LINKS")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE stormlite_catch ${ARG_LINKS})
  # Test bodies take far longer to optimise than to run.
  target_compile_options(${name}_test PRIVATE -O0)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()
target_compile_options(stormlite_catch PRIVATE -O0)

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  target_sources(stormlite PRIVATE c11_threads.cpp)
endif()

stormlite_subfolders()
