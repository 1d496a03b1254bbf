find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS url)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET GLOBAL hiredis)
stormlite_library(redis WHOLE LINKS stormlite_publishing Boost::url PkgConfig::hiredis Threads::Threads)
