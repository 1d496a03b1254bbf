stormlite_library(run LINKS stormlite_state stormlite_topology SQLite3::SQLite3 nlohmann_json::nlohmann_json)
