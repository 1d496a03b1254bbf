find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS url)
stormlite_library(web LINKS stormlite_net stormlite_run Boost::url Threads::Threads)

find_file(STORMLITE_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
find_file(STORMLITE_DAGRE_JS dagre.min.js PATHS /usr/lib/python3/dist-packages/xstatic/pkg/dagre/data REQUIRED)

# The page and its libraries go into the binary, as the lines {"name", R"page(content)page"sv}.
file(GLOB files CONFIGURE_DEPENDS page/*)
set(lines "")
foreach(path ${files} ${STORMLITE_CHART_JS} ${STORMLITE_DAGRE_JS})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  cmake_path(GET path FILENAME name)
  file(READ ${path} content)
  string(APPEND lines "{\"${name}\", R\"page(${content})page\"sv},\n")
endforeach()
file(CONFIGURE OUTPUT page_files.inc CONTENT "@lines@" @ONLY)
target_include_directories(stormlite_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
