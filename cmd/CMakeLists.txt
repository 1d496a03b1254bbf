if(NOT DEFINED Boost_USE_STATIC_LIBS)
  set(Boost_USE_STATIC_LIBS ON)  # one library less to load at every command
endif()
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS program_options)

stormlite_subfolders()

file(GLOB sources CONFIGURE_DEPENDS *.cpp verbs/*.cpp)
add_executable(stormlite ${sources})
target_link_libraries(stormlite PRIVATE stormlite_components stormlite_supervisor stormlite_display stormlite_web
                                        stormlite_kafka stormlite_storm_export Boost::program_options)
# Components that other code also calls must still be linked whole.
set_property(TARGET stormlite PROPERTY LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,${component_libraries}")
target_compile_definitions(stormlite PRIVATE STORMLITE_VERSION="${PROJECT_VERSION}")
stormlite_embed(stormlite example_files BASE ${PROJECT_SOURCE_DIR}/topologies FILES ${example_files})
file(GLOB scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/packaging/completion/*)
stormlite_embed(stormlite completion_scripts BASE ${PROJECT_SOURCE_DIR}/packaging/completion FILES ${scripts})
# Plugins call the SDK's functions in the executable.
set_target_properties(stormlite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ENABLE_EXPORTS ON)
