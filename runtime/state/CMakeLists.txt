stormlite_library(state LINKS stormlite_sdk)
