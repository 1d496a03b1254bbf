stormlite_library(publishing LINKS stormlite_sdk Threads::Threads ${CMAKE_DL_LIBS})
