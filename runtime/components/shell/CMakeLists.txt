stormlite_library(shell WHOLE LINKS stormlite_process)
