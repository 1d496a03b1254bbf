stormlite_library(journal WHOLE LINKS stormlite_records Threads::Threads)
