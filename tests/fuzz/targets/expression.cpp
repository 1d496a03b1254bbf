#include "runtime/components/expressions/expression.hpp"

#include "runtime/tuple/json_reader.hpp"
#include "runtime/tuple/json_writer.hpp"
#include "tests/fuzz/target.hpp"

namespace stormlite::fuzz {
namespace {

void evaluate(std::string_view input) {
  InputStream stream;
  stream.fields = {"n", "path", "Unit Price", "none", "order"};
  TupleBuilder record{INT64_MAX, "/api/404", 2.5, Value()};
  JsonReader().read(json_samples().front(), record);
  TupleBuilder result;
  Expression(std::string(input), {stream}).add_result({record.view()}, result);
  surely([&] { return to_json(result.view()[0]); });
}

Inputs expression_seeds() {
  return {"n >= 400 and not (path == '/') or -n // 2 % 3 ^ 2", "path:lower():sub(2, -1) .. \"\\n\" .. #path",
          "{a = order.user.tags[1], b = 0x10, c = 1e3}", "math.floor(n / 1024) ~= nil and none == nil"};
}

const Fuzzed registration({.name = "expression", .run = evaluate, .seeds = expression_seeds});

}  // namespace
}  // namespace stormlite::fuzz
