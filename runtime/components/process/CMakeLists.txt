stormlite_library(process LINKS stormlite_sdk)
