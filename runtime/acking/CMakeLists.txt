stormlite_library(acking LINKS stormlite_sdk)
