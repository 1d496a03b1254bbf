find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS url)
stormlite_library(web LINKS stormlite_net stormlite_run Boost::url Threads::Threads)

find_file(STORMLITE_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
find_file(STORMLITE_DAGRE_JS dagre.min.js PATHS /usr/lib/python3/dist-packages/xstatic/pkg/dagre/data REQUIRED)

file(GLOB files CONFIGURE_DEPENDS page/*)
stormlite_embed(stormlite_web page_files BASE ${CMAKE_CURRENT_SOURCE_DIR}/page
  FILES ${files} ${STORMLITE_CHART_JS} ${STORMLITE_DAGRE_JS})
