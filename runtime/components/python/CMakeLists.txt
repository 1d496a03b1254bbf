stormlite_library(python WHOLE LINKS stormlite_process)

set(package ${PROJECT_SOURCE_DIR}/runtime/sdk/python/stormlite)
file(GLOB files CONFIGURE_DEPENDS ${package}/*.py)
stormlite_embed(stormlite_python sdk_files BASE ${package} FILES ${files})
