#include "runtime/components/records/record_parser.hpp"
#include "tests/fuzz/target.hpp"

namespace stormlite::fuzz {
namespace {

records::Format csv_format(std::vector<std::string> fields) {
  Options options;
  TupleBuilder value;
  for (const OptionSpec& spec : records::with_format_options({}, /*with_csv=*/true)) {
    if (spec.default_json.empty()) continue;
    value.clear();
    JsonReader().read(spec.default_json, value);
    options.set(spec.name, value.view()[0]);
  }
  options.set("format", "csv");
  return {options, std::move(fields)};
}

void read_table(std::string_view input) {
  const records::Format format = csv_format(records::guess_columns(csv_format({}), input, '\n', /*at_end=*/true));
  const std::optional<records::Header> header = records::find_header(format, input, '\n', /*at_end=*/true);
  if (!header) return;
  invariant(header->bytes <= input.size());
  records::CsvRecordParser parser;
  for (input.remove_prefix(header->bytes); !input.empty(); input.remove_prefix(parser.row.bytes)) {
    invariant(parser.row.split(input, header->table.dialect, /*at_end=*/true, header->table.width));
    invariant(parser.row.bytes > 0 && parser.row.bytes <= input.size());
    if (parser.row.is_blank()) continue;
    invariant(parser.parse(input.substr(0, parser.row.bytes), header->table, format.encoding).size() ==
              format.fields.size());
  }
}

Inputs csv_seeds() {
  return {"id,name,total\n1,\"Smith, \"\"Al\"\"\",2.5\n2,\"two\nlines\",\n",
          "Sales;;\r\n\r\nid; name; id\r\n1; Zoë; 3,5\r\n", "a\tb\n1\t2"};
}

const Fuzzed registration({.name = "csv", .run = read_table, .seeds = csv_seeds});

}  // namespace
}  // namespace stormlite::fuzz
