stormlite_library(net LINKS Boost::headers Threads::Threads)
