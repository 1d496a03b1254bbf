file(GLOB sources CONFIGURE_DEPENDS targets/*.cpp)
add_library(fuzz_targets OBJECT ${sources})
# No type that starts a process or opens a connection may be registered, since a fuzzed topology could name it.
# So those libraries are not linked whole.
target_link_libraries(fuzz_targets PUBLIC
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,stormlite_basic,stormlite_parsing,stormlite_expressions,stormlite_aggregation>"
  stormlite_task stormlite_records stormlite_shell stormlite_python stormlite_journal)

if(STORMLITE_FUZZ)
  add_executable(fuzzer driver/driver.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
else()
  target_compile_options(fuzz_targets PRIVATE -O0)
  stormlite_test(fuzz LINKS fuzz_targets)
endif()
