#include "runtime/tuple/byte_scan.hpp"

#include "tests/catch.hpp"

namespace stormlite {

TEST_CASE("a byte is found at every place in text of every length, and not beside it") {
  const auto has_x = [](std::string_view text) {
    return any_byte<uint8_t>(text, [](auto byte) { return byte == 'x'; });
  };
  for (size_t size = 0; size < 70; ++size) {
    for (size_t place = 0; place < size + 2; ++place) {
      std::string padded(size + 2, '.');
      padded[place] = 'x';
      CAPTURE(size, place);
      REQUIRE(has_x(std::string_view(padded).substr(1, size)) == (place >= 1 && place <= size));
    }
  }
}

}  // namespace stormlite
