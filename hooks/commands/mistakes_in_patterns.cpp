// Signs that are special in a shell, a regular expression or iptables, and plain in a recipe.

#include <array>

#include <fmt/format.h>

#include "commands/mistakes.hpp"

namespace hosthook {
namespace {

struct Misreading {
  std::string_view sign;
  const char* truth;
};

constexpr std::array kMisreadings{
    Misreading{.sign = "{{", .truth = "no template engine has filled in its {{ }}"},
    Misreading{
        .sign = "**",
        .truth =
            "** means the same as *, and does not reach into directories; write a pattern for each level"},
    Misreading{.sign = "{", .truth = "braces match only themselves; write an entry for each name"},
    Misreading{.sign = "?", .truth = "? matches only itself; use *"},
    Misreading{.sign = "[",
               .truth = "brackets match only themselves; use *, or write an entry for each name"},
    Misreading{.sign = "|", .truth = "| matches only itself; write an entry for each name"},
    Misreading{.sign = "\\", .truth = "a backslash matches only itself, and escapes nothing"},
    Misreading{.sign = "^", .truth = "^ matches only itself; a pattern always covers the whole name"},
    Misreading{.sign = "$", .truth = "$ matches only itself; a variable is written ${env.NAME}"},
    Misreading{.sign = ".+", .truth = ".+ matches only itself; use *"}};

std::string without_stand_ins(std::string text) {
  for (;;) {
    const std::size_t opens = text.find(kStandInOpens);
    const std::size_t closes = text.find('}', opens);
    if (closes == std::string::npos) return text;
    text.erase(opens, closes - opens + 1);
  }
}

std::optional<std::string> misreading_in(std::string_view pattern) {
  for (const auto& [sign, truth] : kMisreadings) {
    if (pattern.find(sign) != std::string_view::npos) return truth;
  }
  return std::nullopt;
}

std::optional<std::string> misreading_in_claim(const std::string& field, const std::string& pattern) {
  if (pattern.find("${") != std::string::npos) return "variables are not filled in under 'network'";
  if (pattern.find("**") != std::string::npos) return "** means the same as *";
  // A comment is prose, and may well have any of these signs.
  if (field == "comment" && pattern.find("{{") == std::string::npos) return std::nullopt;
  if (pattern.ends_with('+')) return "+ matches only itself, unlike in iptables; use *";
  return misreading_in(pattern);
}

/// For a text in which no sign is special.
std::optional<std::string> misreading_in_name(const std::string& name) {
  const std::string written = without_stand_ins(name);
  if (written.find("{{") != std::string::npos) return misreading_in(written);
  if (written.find_first_of("*?{") == std::string::npos) return std::nullopt;
  return "this is taken letter for letter, and is no pattern";
}

class PatternReview {
 public:
  std::vector<Mistake> mistakes;

  void note(const std::string& where, const std::string& text, const std::optional<std::string>& truth) {
    if (truth)
      mistakes.push_back(
          {.where = where, .what = fmt::format("{} does not mean what it seems to: {}", text, *truth)});
  }

  void pattern(const RecipePath& where) {
    // The node's own directories may have any name.
    const std::string below = where.path.str().substr(where.base.value_or(HostPath{}).str().size());
    note(line(where.line), where.path.str(), misreading_in(without_stand_ins(below)));
  }

  void names(const std::string& where, const auto& texts) {
    for (const std::string& name : texts) note(where, name, misreading_in_name(name));
  }

  void claims(const std::vector<NetworkRule>& rules) {
    for (const NetworkRule& rule : rules) {
      for (const auto& [field, text] : rule.claim.fields)
        note(line(rule.line), text, misreading_in_claim(field, text));
    }
  }

  static std::string line(int number) { return fmt::format("line {}", number); }
};

}  // namespace

std::vector<Mistake> mistakes_in_patterns(const Recipe& recipe) {
  PatternReview review;
  for (const FileRule& rule : recipe.files) {
    const std::string where = PatternReview::line(rule.where.line);
    review.names(where, std::array{rule.where.path.str()});
    if (rule.source != FileRule::Source::Content) review.names(where, std::array{rule.value});
  }
  for (const GeneratedRule& rule : recipe.generated) {
    review.pattern(rule.where);
    review.names(PatternReview::line(rule.where.line), rule.signature.plugins);
  }
  for (const SocketRule& rule : recipe.sockets) review.pattern(rule.where);
  review.claims(recipe.network);
  for (const ChainEntry& entry : recipe.chain) review.names("chain", std::array{entry.type});
  for (const Rename& rename : recipe.renames) review.names("renames", std::array{rename.suffix});
  for (const AgentNeed& need : recipe.needs)
    review.names("needs", std::array{need.socket.value_or(need.file.value_or(HostPath{})).str()});
  for (const auto& [key, value] : recipe.sysctls) {
    review.names("sysctls", std::array{key.str()});
    if (value.find("{{") != std::string::npos) review.note("sysctls", value, misreading_in("{{"));
  }
  review.names("writers", recipe.writers.daemon_sets);
  review.names("writers", recipe.writers.processes);
  return std::move(review.mistakes);
}

}  // namespace hosthook
