#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "kinds/chain/chain.hpp"
#include "recipe/reading.hpp"

namespace hosthook {
namespace {

Result<> expand_strings(Yaml& value, const Variables& variables, std::size_t level = 1) {
  // A manifest holds a chain entry four levels down, and has to be readable afterwards.
  constexpr std::size_t kLevels = limits::kNesting - 4;
  if (level > kLevels && (value.type == Yaml::Type::List || value.type == Yaml::Type::Map))
    return error_at(value.line, fmt::format("a chain entry nests deeper than {} levels", kLevels));
  if (value.text.find("${") != std::string::npos) {
    const auto expanded = variables.expand(value.text, value.line);
    if (!expanded && !variables.paths_only) return Failure{expanded.error()};
    value.quoted = !expanded || !is_typed_variable(value.text);  // Anything else stays text.
    value.text = expanded.value_or(value.text);
  }
  for (Yaml& item : value.items) TRY(expand_strings(item, variables, level + 1));
  return expect_utf8(value);
}

Result<ChainEntry> parse_chain_entry(Yaml entry, const Variables& variables) {
  if (entry.type != Yaml::Type::Map) return error_at(entry.line, "a chain entry must be a map with a 'type'");
  TRY(expand_strings(entry, variables));
  const Yaml* member = TRY(required(entry, "type"));
  const std::string type = TRY(file_name_of(*member));
  Json object = yaml_to_json(entry);
  object["type"] = type;  // Text, even if it looks like a number.
  return ChainEntry{.type = type, .json = dump_json(object)};
}

}  // namespace

Result<> ChainKind::parse(const Yaml& value, const Variables& variables, Rules& rules) {
  return parse_list(value, variables, parse_chain_entry, &ChainEntry::type, rules.chain);
}

Result<> ChainKind::parse_into(const Yaml& value, Rules& rules) {
  const std::string word = TRY(text_of(value));
  if (word != "primary" && word != "all") return error_at(value.line, "'chainInto' must be primary or all");
  rules.chain_into = word == "all" ? ChainInto::All : ChainInto::Primary;
  return {};
}

}  // namespace hosthook
