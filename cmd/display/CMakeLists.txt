stormlite_library(display LINKS stormlite_run)
