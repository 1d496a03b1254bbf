stormlite_library(python WHOLE LINKS stormlite_process)

# The SDK's source goes into the binary, as the lines {"module", R"py(source)py"}.
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/sdk/python/stormlite/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
set(embedded "")
foreach(path ${modules})
  get_filename_component(module ${path} NAME_WE)
  string(REPLACE ".__init__" "" module stormlite.${module})
  file(READ ${path} source)
  string(APPEND embedded "{\"${module}\", R\"py(${source})py\"},\n")
endforeach()
file(CONFIGURE OUTPUT sdk_modules.inc CONTENT "@embedded@" @ONLY)
target_include_directories(stormlite_python PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
