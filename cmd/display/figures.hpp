// Numbers as people read them.
#pragma once

#include <cstdint>
#include <string>

namespace stormlite {

std::string grouped(int64_t number);                          // 1,234,567
std::string counted(uint64_t number, std::string_view noun);  // 1 replay, 1,200 replays
std::string compact(double number);                           // 987, 1.23k, 45.6M
std::string byte_size(uint64_t bytes);                        // 12.3kB
std::string time_span(double seconds);                        // 250us, 1.2s, 3m05s, 2h10m
std::string clock_time(double unix_seconds);                  // local; with the date unless it is today

}  // namespace stormlite
