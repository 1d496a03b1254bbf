stormlite_library(publishing LINKS stormlite_sdk Threads::Threads)
