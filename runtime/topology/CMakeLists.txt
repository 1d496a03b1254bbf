stormlite_library(topology LINKS stormlite_sdk nlohmann_json::nlohmann_json)
