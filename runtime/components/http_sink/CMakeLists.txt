# Only libcurl's headers: the library is loaded when a sink needs it.
pkg_check_modules(LIBCURL REQUIRED libcurl)
stormlite_library(http_sink WHOLE LINKS stormlite_publishing)
target_include_directories(stormlite_http_sink SYSTEM PRIVATE ${LIBCURL_INCLUDE_DIRS})
