find_library(CCTZ_LIBRARY cctz REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
stormlite_library(aggregation WHOLE LINKS stormlite_sdk PkgConfig::RE2 ${CCTZ_LIBRARY})
