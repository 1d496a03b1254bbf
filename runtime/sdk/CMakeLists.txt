stormlite_library(sdk LINKS stormlite_tuple)
