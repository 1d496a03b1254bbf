find_package(ZLIB REQUIRED)
stormlite_library(file_spout WHOLE LINKS stormlite_records ZLIB::ZLIB)
