stormlite_library(basic WHOLE LINKS stormlite_sdk)
