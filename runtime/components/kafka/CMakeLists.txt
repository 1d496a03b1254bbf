pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET GLOBAL rdkafka>=2.0)
stormlite_library(kafka WHOLE LINKS stormlite_publishing PkgConfig::rdkafka Threads::Threads)
