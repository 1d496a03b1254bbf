# Only libpq's headers: the library is loaded when a sink needs it.
pkg_check_modules(LIBPQ REQUIRED libpq)
stormlite_library(sql WHOLE LINKS stormlite_publishing SQLite3::SQLite3)
target_include_directories(stormlite_sql SYSTEM PRIVATE ${LIBPQ_INCLUDE_DIRS})
