stormlite_library(tuple LINKS fmt::fmt Boost::headers simdjson::simdjson)
