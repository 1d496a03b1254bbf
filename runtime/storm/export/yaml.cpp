#include "runtime/storm/export/yaml.hpp"

#include <algorithm>
#include <set>

#include <boost/algorithm/string.hpp>

namespace stormlite::storm {
namespace {

// JSON's scalars are YAML's too.
std::string scalar(const Json& value) {
  std::string json = value.dump(-1, ' ', /*ensure_ascii=*/true);
  if (!value.is_string()) return json;
  const auto& text = value.get_ref<const std::string&>();
  const bool reads_better_in_single_quotes =
      boost::contains(text, "\"") && !boost::contains(text, "${") && boost::all(text, boost::is_from_range(' ', '~'));
  if (reads_better_in_single_quotes) return "'" + boost::replace_all_copy(text, "'", "''") + "'";
  return boost::replace_all_copy(json, "${", "\\u0024{");
}

std::string key(const std::string& name) {
  static const std::set<std::string> not_text{"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  const bool is_plain = !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
                        boost::all(name, boost::is_alnum() || boost::is_any_of("._")) &&
                        !not_text.contains(boost::to_lower_copy(name));
  return is_plain ? name : scalar(name);
}

bool fits_one_line(const Json& value) {
  return value.is_object() ? value.empty() : value.is_primitive() || std::ranges::all_of(value, fits_one_line);
}

std::string one_line(const Json& value) {
  if (!value.is_array()) return scalar(value);
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(one_line(item));
  return "[" + boost::join(items, ", ") + "]";
}

// Its first line is indented already.
void write_block(std::string& to, const Json& value, size_t indent) {
  if (fits_one_line(value)) {
    to += one_line(value) + '\n';
    return;
  }
  for (auto member = value.begin(); member != value.end(); ++member) {
    if (member != value.begin()) to += indent == 0 ? "\n" : std::string(indent, ' ');
    if (value.is_array())
      to += "- ";
    else
      to += key(member.key()) + (fits_one_line(*member) ? ": " : ":\n" + std::string(indent + 2, ' '));
    write_block(to, *member, indent + 2);
  }
}

}  // namespace

std::string to_yaml(const Json& object) {
  std::string yaml;
  write_block(yaml, object, 0);
  return yaml;
}

}  // namespace stormlite::storm
