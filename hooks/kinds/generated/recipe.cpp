#include "kinds/generated/generated.hpp"
#include "recipe/reading.hpp"

namespace hosthook {
namespace {

Result<GeneratedRule> parse_generated(const Yaml& entry, const Variables& variables) {
  TRY(expect_map(entry, "a generated entry", {"path", "plugin", "field"}));
  GeneratedRule rule;
  rule.where = TRY(path_of(entry, variables));
  for (const std::string& plugin : TRY(names_at(entry, "plugin"))) rule.signature.plugins.insert(plugin);
  if (const Yaml* fields = entry.find("field")) {
    if (fields->type != Yaml::Type::Map)
      return error_at(fields->line, "'field' must be a map of keys to text");
    for (const Yaml& field : fields->items) {
      TRY(expect_utf8(field));
      rule.signature.fields[field.key] = TRY(text_of(field));
    }
  }
  return rule;
}

}  // namespace

Result<> GeneratedKind::parse(const Yaml& value, const Variables& variables, Rules& rules) {
  return parse_list(value, variables, parse_generated, kByPath, rules.generated);
}

}  // namespace hosthook
