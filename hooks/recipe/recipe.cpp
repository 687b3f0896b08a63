#include "recipe/recipe.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"

namespace hosthook {
namespace {

constexpr std::string_view kApiVersion = "hosthook/v1";

Result<> expect_map(const Yaml& value, std::string_view what, const std::vector<std::string_view>& keys) {
  const std::string known = fmt::format("the keys of {} are {}", what, fmt::join(keys, ", "));
  if (value.type != Yaml::Type::Map)
    return error_at(value.line, fmt::format("{} must be a map", what), known);
  for (const Yaml& member : value.items) {
    if (std::ranges::find(keys, member.key) == keys.end()) {
      return error_at(member.line, fmt::format("the key '{}' is unknown", member.key), known);
    }
  }
  return {};
}

Result<std::string> text_of(const Yaml& member) {
  if (member.type == Yaml::Type::Scalar) return member.text;
  if (member.type == Yaml::Type::Null)
    return error_at(member.line, fmt::format("'{}' has no value", member.key));
  return error_at(member.line, fmt::format("'{}' must be text", member.key), "put it in quotes, or after |");
}

Result<bool> flag_of(const Yaml& member) {
  const Json value = yaml_to_json(member);
  if (value.is_boolean()) return value.get<bool>();
  return error_at(member.line, fmt::format("'{}' must be true or false", member.key));
}

Result<const Yaml*> required(const Yaml& map, std::string_view key) {
  if (const Yaml* member = map.find(key)) return member;
  return error_at(map.line, fmt::format("'{}' is missing", key));
}

Result<unsigned> mode_of(const Yaml& member) {
  std::string digits = TRY(text_of(member));
  if (digits.starts_with("0o")) digits.erase(0, 2);
  const bool octal =
      !digits.empty() && digits.size() <= 5 && digits.find_first_not_of("01234567") == std::string::npos;
  const auto mode = octal ? static_cast<unsigned>(std::stoul(digits, nullptr, 8)) : ~0U;
  if (mode <= 07777U) return mode;
  return error_at(member.line, fmt::format("the mode '{}' is not octal, up to 7777", member.text),
                  R"(write it like "0644")");
}

Result<std::string> file_name_of(const Yaml& member) {
  std::string name = TRY(text_of(member));
  if (is_file_name(name) && is_utf8(name)) return name;
  return error_at(member.line, fmt::format("'{}' must be a name, with no /", member.key));
}

Result<RecipePath> path_of(const Yaml& entry, const Variables& variables) {
  const Yaml* member = TRY(required(entry, "path"));
  const std::string text = TRY(text_of(*member));
  return variables.expand_path(text, member->line);
}

Result<std::string> source_value(const FileRule& rule, const Yaml& member, const Variables& variables) {
  const std::string text = TRY(text_of(member));
  if (rule.source == FileRule::Source::Content) {
    if (variables.paths_only) return "";
    const std::string& path = rule.where.path.str();
    const bool json = (path.ends_with(".conf") || path.ends_with(".conflist") || path.ends_with(".json")) &&
                      text.find('{') == text.find_first_not_of(" \t\r\n");
    return json ? variables.expand_json(text, member.line) : variables.expand(text, member.line);
  }
  auto value = variables.expand(text, member.line);
  if (!value && variables.paths_only) return "";
  if (value && (value->empty() || value->find('\0') != std::string::npos)) {
    return error_at(member.line, fmt::format("'{}' must be a path", member.key));
  }
  return value;
}

Result<FileRule> parse_file(const Yaml& entry, const Variables& variables) {
  TRY(expect_map(entry, "a file", {"path", "from", "content", "symlink", "kubeconfig", "mode", "optional"}));
  static const std::map<std::string, FileRule::Source> sources{{"from", FileRule::Source::From},
                                                               {"content", FileRule::Source::Content},
                                                               {"symlink", FileRule::Source::Symlink}};
  FileRule rule;
  rule.where = TRY(path_of(entry, variables));
  int given = 0;
  for (const Yaml& member : entry.items) {
    if (member.key == "mode") rule.mode = TRY(mode_of(member));
    if (member.key == "optional") rule.optional = TRY(flag_of(member));
    if (member.key == "kubeconfig" && TRY(flag_of(member))) {
      ++given;
      rule.source = FileRule::Source::Kubeconfig;
    }
    if (const auto source = sources.find(member.key); source != sources.end()) {
      ++given;
      rule.source = source->second;
      rule.value = TRY(source_value(rule, member, variables));
    }
  }
  if (given != 1)
    return error_at(entry.line, "a file needs exactly one of from, content, symlink and kubeconfig");
  if (rule.mode && rule.source == FileRule::Source::Symlink)
    return error_at(entry.line, "a symlink has no mode");
  return rule;
}

/// A manifest is JSON, so any other bytes would come back from it changed.
Result<> expect_utf8(const Yaml& value) {
  if (is_utf8(value.key) && is_utf8(value.text)) return {};
  return error_at(value.line, "this text is not UTF-8");
}

Result<> expand_strings(Yaml& value, const Variables& variables, std::size_t level = 1) {
  // A manifest holds a chain entry four levels down, and has to be readable afterwards.
  constexpr std::size_t kLevels = limits::kNesting - 4;
  if (level > kLevels && (value.type == Yaml::Type::List || value.type == Yaml::Type::Map))
    return error_at(value.line, fmt::format("a chain entry nests deeper than {} levels", kLevels));
  if (value.text.find("${") != std::string::npos) {
    value.text = variables.paths_only ? value.text : TRY(variables.expand(value.text, value.line));
    value.quoted = true;  // What is filled in stays text.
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

/// One name or a list of them; none if the key is absent.
Result<std::vector<std::string>> names_at(const Yaml& map, std::string_view key) {
  std::vector<std::string> names;
  const Yaml* member = map.find(key);
  if (member == nullptr) return names;
  for (Yaml item : member->type == Yaml::Type::List ? member->items : std::vector{*member}) {
    item.key = key;
    names.push_back(TRY(file_name_of(item)));
  }
  return names;
}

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

Result<SocketRule> parse_socket(const Yaml& entry, const Variables& variables) {
  TRY(expect_map(entry, "a socket", {"path"}));
  return path_of(entry, variables).map([](const RecipePath& where) { return SocketRule{.where = where}; });
}

Result<Rename> parse_rename(const Yaml& entry, const Variables& /*variables*/) {
  TRY(expect_map(entry, "a rename", {"suffix", "onlyIfNoConfig"}));
  const Yaml* suffix = TRY(required(entry, "suffix"));
  Rename rename;
  rename.suffix = TRY(file_name_of(*suffix));
  if (const Yaml* flag = entry.find("onlyIfNoConfig")) rename.only_if_no_config = TRY(flag_of(*flag));
  return rename;
}

/// Parses the list under `key`, if there is one. No two entries may have the same `identity`.
template <class Rule, class Parse, class Identity>
Result<> parse_list(const Yaml& top, std::string_view key, const Variables& variables, Parse parse,
                    Identity identity, std::vector<Rule>& rules) {
  const Yaml* list = top.find(key);
  if (list == nullptr || list->type == Yaml::Type::Null) return {};
  if (list->type != Yaml::Type::List) return error_at(list->line, fmt::format("'{}' must be a list", key));
  std::map<std::string, int> lines;
  for (const Yaml& entry : list->items) {
    rules.push_back(TRY(parse(entry, variables)));
    const auto [first, added] = lines.emplace(std::invoke(identity, rules.back()), entry.line);
    if (!added)
      return error_at(entry.line, fmt::format("{} is repeated from line {}", first->first, first->second));
  }
  return {};
}

Result<NetworkRule> parse_claim(const Yaml& entry, const ClaimForm& form) {
  NetworkRule rule{.line = entry.line, .claim = {.kind = std::string{form.kind}}};
  if (entry.type == Yaml::Type::Scalar && !form.numeric) {
    rule.claim.fields.emplace(form.fields.front(), entry.text);
  } else {
    TRY(expect_map(entry, fmt::format("an entry of {}", form.key), form.fields));
    for (const Yaml& field : entry.items) rule.claim.fields[field.key] = TRY(text_of(field));
  }
  const auto checked = check_claim(rule.claim);
  return checked ? Result<NetworkRule>{rule} : error_at(entry.line, checked.error().cause);
}

Result<> parse_network(const Yaml& network, const Variables& variables, std::vector<NetworkRule>& rules) {
  std::vector<std::string_view> keys;
  for (const ClaimForm& form : claim_forms()) keys.push_back(form.key);
  TRY(expect_map(network, "network", keys));
  const auto identity = [](const NetworkRule& rule) {
    return fmt::format("{}", fmt::join(rule.claim.fields, ", "));
  };
  for (const ClaimForm& form : claim_forms()) {
    const auto parse = [&](const Yaml& entry, const Variables& /*variables*/) {
      return parse_claim(entry, form);
    };
    TRY(parse_list(network, form.key, variables, parse, identity, rules));
  }
  return {};
}

Result<Recipe> compile(const std::string& text, const Variables& variables) {
  const Yaml top = TRY(parse_yaml(text, limits::kRecipeBytes));
  if (top.type == Yaml::Type::Null) return error_at(1, "the recipe is empty");
  TRY(expect_map(
      top, "a recipe",
      {"apiVersion", "name", "files", "chain", "generated", "sockets", "renames", "network", "writers"}));

  const Yaml* version = TRY(required(top, "apiVersion"));
  if (version->text != kApiVersion) {
    return error_at(version->line, fmt::format("this build reads only apiVersion {}", kApiVersion));
  }
  Recipe recipe;
  if (const Yaml* name = top.find("name")) {
    recipe.name = TRY(text_of(*name));
    if (!is_installation_name(recipe.name)) return error_at(name->line, kNameRule);
  }
  const auto path = [](const auto& rule) { return rule.where.path.str(); };
  TRY(parse_list(top, "files", variables, parse_file, path, recipe.files));
  TRY(parse_list(top, "chain", variables, parse_chain_entry, &ChainEntry::type, recipe.chain));
  TRY(parse_list(top, "generated", variables, parse_generated, path, recipe.generated));
  TRY(parse_list(top, "sockets", variables, parse_socket, path, recipe.sockets));
  TRY(parse_list(top, "renames", variables, parse_rename, &Rename::suffix, recipe.renames));
  if (const Yaml* network = top.find("network")) TRY(parse_network(*network, variables, recipe.network));
  if (const Yaml* writers = top.find("writers")) {
    TRY(expect_map(*writers, "writers", {"daemonSets", "processes"}));
    recipe.writers.daemon_sets = TRY(names_at(*writers, "daemonSets"));
    recipe.writers.processes = TRY(names_at(*writers, "processes"));
  }
  return recipe;
}

}  // namespace

std::optional<std::string> WriterNames::running_among(const std::set<std::string>& programs) const {
  const auto found = std::ranges::find_first_of(processes, programs);
  return found != processes.end() ? std::optional{*found} : std::nullopt;
}

std::vector<NetworkClaim> Recipe::node_claims() const {
  std::vector<NetworkClaim> claims;
  for (const auto& [line, claim] : network) {
    if (claim.kind != kinds::kCondition) claims.push_back(claim);
  }
  return claims;
}

Failure recipe_error(const std::string& origin, Error error) {
  return fail(Errc::BadInput, fmt::format("cannot use the recipe {}; nothing was changed", origin),
              std::move(error.cause),
              error.remedy.empty() ? "correct the recipe, then run again" : error.remedy);
}

Result<Recipe> parse_recipe(const std::string& text, const std::string& origin, const Variables& variables) {
  auto recipe = compile(text, variables);
  if (!recipe) return recipe_error(origin, recipe.error());
  recipe->origin = origin;
  return recipe;
}

}  // namespace hosthook
