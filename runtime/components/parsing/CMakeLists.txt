pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
stormlite_library(parsing WHOLE LINKS stormlite_sdk PkgConfig::RE2)
