stormlite_library(plugin WHOLE LINKS stormlite_topology ${CMAKE_DL_LIBS})
# Plugins call the SDK's functions in the executable, which must hold even those that nothing else calls.
target_sources(stormlite_plugin PRIVATE $<TARGET_OBJECTS:stormlite_sdk> $<TARGET_OBJECTS:stormlite_tuple>)

# A plugin shares the layout of these headers' classes with the executable, so their hash is part of the version.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/runtime/sdk/*.hpp ${PROJECT_SOURCE_DIR}/runtime/tuple/*.hpp)
foreach(header ${headers})
  file(SHA256 ${PROJECT_SOURCE_DIR}/${header} header_hash)
  string(SHA256 hash "${hash}${header_hash}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
endforeach()
string(SUBSTRING ${hash} 0 8 hash)
set(sdk_version STORMLITE_SDK_VERSION="${PROJECT_VERSION}+${hash}")
set_source_files_properties(library.cpp PROPERTIES COMPILE_DEFINITIONS ${sdk_version})

# stormlite::plugin, which plugins link.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(include_folder ${CMAKE_INSTALL_INCLUDEDIR}/stormlite)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/stormlite)
add_library(stormlite_plugin_sdk INTERFACE)
add_library(stormlite::plugin ALIAS stormlite_plugin_sdk)
set_target_properties(stormlite_plugin_sdk PROPERTIES EXPORT_NAME plugin)
target_include_directories(stormlite_plugin_sdk INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${include_folder}>)
target_sources(stormlite_plugin_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/package/entry.cpp> $<INSTALL_INTERFACE:${package_folder}/entry.cpp>)
target_compile_definitions(stormlite_plugin_sdk INTERFACE ${sdk_version})
target_compile_features(stormlite_plugin_sdk INTERFACE cxx_std_20)
target_compile_options(stormlite_plugin_sdk INTERFACE -fvisibility=hidden)
target_link_libraries(stormlite_plugin_sdk INTERFACE Boost::headers)

# Never built. It tells editors and linters how entry.cpp is compiled.
add_library(stormlite_plugin_entry OBJECT EXCLUDE_FROM_ALL package/entry.cpp)
target_link_libraries(stormlite_plugin_entry PRIVATE stormlite::plugin)

# The package works from the build folder as well as installed.
set(package ${PROJECT_BINARY_DIR}/stormliteConfig.cmake ${PROJECT_BINARY_DIR}/stormliteConfigVersion.cmake)
configure_file(package/stormliteConfig.cmake ${PROJECT_BINARY_DIR} COPYONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/stormliteConfigVersion.cmake COMPATIBILITY SameMinorVersion)
export(TARGETS stormlite_plugin_sdk NAMESPACE stormlite:: FILE ${PROJECT_BINARY_DIR}/stormliteTargets.cmake)

install(TARGETS stormlite_plugin_sdk EXPORT stormliteTargets)
install(EXPORT stormliteTargets NAMESPACE stormlite:: DESTINATION ${package_folder} COMPONENT sdk)
install(FILES ${package} package/entry.cpp DESTINATION ${package_folder} COMPONENT sdk)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/runtime/sdk ${PROJECT_SOURCE_DIR}/runtime/tuple
  DESTINATION ${include_folder}/runtime COMPONENT sdk FILES_MATCHING PATTERN *.hpp PATTERN python EXCLUDE)
