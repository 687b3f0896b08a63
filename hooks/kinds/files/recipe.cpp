#include "kinds/files/files.hpp"
#include "recipe/reading.hpp"

namespace hosthook {
namespace {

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

Result<std::string> source_value(const FileRule& rule, const Yaml& member, const Variables& variables) {
  const std::string text = TRY(text_of(member));
  if (rule.source == FileRule::Source::Content) {
    if (variables.paths_only) return "";
    return variables.expand_content(rule.where.path, text, member.line);
  }
  auto value = variables.expand(text, member.line);
  if (!value && variables.paths_only) return "";
  if (value && (value->empty() || value->find('\0') != std::string::npos)) {
    return error_at(member.line, fmt::format("'{}' must be a path", member.key));
  }
  return value;
}

Result<std::optional<Prerequisite>> when_of(const Yaml& member, const Variables& variables) {
  TRY(expect_map(member, "'when'", {"socket", "file", "port"}));
  const auto when = prerequisite_of(member, "'when'", variables);
  if (when) return std::optional{*when};
  // Adoption does not wait, and so needs no values for its variables.
  if (variables.paths_only) return std::nullopt;
  return Failure{when.error()};
}

Result<FileRule> parse_file(const Yaml& entry, const Variables& variables) {
  TRY(expect_map(
      entry, "a file",
      {"path", "from", "content", "symlink", "kubeconfig", "mode", "optional", "ifAbsent", "when"}));
  static const std::map<std::string, FileRule::Source> sources{{"from", FileRule::Source::From},
                                                               {"content", FileRule::Source::Content},
                                                               {"symlink", FileRule::Source::Symlink}};
  FileRule rule;
  rule.where = TRY(path_of(entry, variables));
  int given = 0;
  for (const Yaml& member : entry.items) {
    if (member.key == "mode") rule.mode = TRY(mode_of(member));
    if (member.key == "optional") rule.optional = TRY(flag_of(member));
    if (member.key == "ifAbsent") rule.if_absent = TRY(flag_of(member));
    if (member.key == "when") rule.when = TRY(when_of(member, variables));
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
  if (rule.when && rule.where.path.contains(rule.when->path()))
    return error_at(entry.line, "a file cannot wait for itself");
  return rule;
}

}  // namespace

Result<> FilesKind::parse(const Yaml& value, const Variables& variables, Rules& rules) {
  return parse_list(value, variables, parse_file, kByPath, rules.files);
}

}  // namespace hosthook
