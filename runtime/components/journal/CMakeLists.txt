stormlite_library(journal WHOLE LINKS stormlite_net stormlite_records Threads::Threads)
