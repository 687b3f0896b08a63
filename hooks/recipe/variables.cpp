#include "recipe/variables.hpp"

#include <charconv>
#include <cstdint>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/yaml.hpp"

namespace hosthook {
namespace {

constexpr std::string_view kIntPrefix = "int:";
constexpr std::string_view kBoolPrefix = "bool:";
constexpr std::string_view kEnvPrefix = "env.";
constexpr std::string_view kDefaultMark = ":-";
constexpr std::string_view kJsonSpace = " \t\r\n";

std::optional<HostPath> directory(const Variables& variables, std::string_view name) {
  if (name == "hostCNIBinDir") return variables.bin_dir;
  if (name == "hostCNINetDir") return variables.net_dir;
  if (name == "kubeletDir") return variables.kubelet_dir;
  return std::nullopt;
}

/// An environment variable, as a recipe refers to it.
struct Reference {
  enum class Type : std::uint8_t { Text, Int, Bool };

  Type type = Type::Text;
  std::string name;
  std::optional<std::string> fallback;

  [[nodiscard]] bool is_plain() const { return type == Type::Text && !fallback; }

  /// The value as it is written out. Empty if it is not of this type.
  [[nodiscard]] std::optional<std::string> checked(const std::string& value) const {
    if (type == Type::Text) return value;
    if (type == Type::Bool) {
      const std::string word = boost::to_lower_copy(value);
      return word == "true" || word == "false" ? std::optional{word} : std::nullopt;
    }
    const std::string_view digits = value;
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    return error == std::errc{} && end == digits.end() ? std::optional{std::to_string(number)} : std::nullopt;
  }

  [[nodiscard]] const char* expected() const {
    return type == Type::Int ? "a whole number, such as 1500" : "true or false";
  }

  [[nodiscard]] std::string stand_in() const {
    if (type == Type::Text) return fmt::format("{}{}}}", kStandInOpens, name);
    return type == Type::Int ? "0" : "false";
  }
};

/// `written` is what stands between the braces.
Result<Reference> parse_reference(std::string_view written, int line) {
  Reference reference;
  if (written.starts_with(kIntPrefix)) reference.type = Reference::Type::Int;
  if (written.starts_with(kBoolPrefix)) reference.type = Reference::Type::Bool;
  std::string_view rest = written.substr(reference.type == Reference::Type::Text ? 0 : written.find(':') + 1);
  if (!rest.starts_with(kEnvPrefix)) {
    return error_at(line, fmt::format("${{{}}} is not a variable", written.substr(0, 80)),
                    "use hostCNIBinDir, hostCNINetDir, kubeletDir or env.NAME; only env.NAME takes int: or "
                    "bool: before it, or :-DEFAULT after it; write $${ for a literal ${");
  }
  rest.remove_prefix(kEnvPrefix.size());
  const std::size_t mark = rest.find(kDefaultMark);
  reference.name = rest.substr(0, mark);
  if (mark == std::string_view::npos) return reference;

  const std::string fallback{rest.substr(mark + kDefaultMark.size())};
  if (fallback.find('{') != std::string::npos)
    return error_at(line,
                    fmt::format("the default of {} has a brace or another variable in it", reference.name),
                    "a default is plain text, and ends at the first }");
  reference.fallback = reference.checked(fallback);
  if (reference.fallback) return reference;
  return error_at(line, fmt::format("the default of {} is not {}", reference.name, reference.expected()));
}

/// True for whole JSON values, or for a part of one word. Neither can close an object or add a key to it.
bool is_only_values(std::string_view text) {
  return text.find_first_of("\"{}[],:") == std::string_view::npos ||
         is_well_formed_json(fmt::format("[{}]", text));
}

/// Goes by how the text begins, since it need not be whole JSON before its variables are filled in.
bool begins_like_json(std::string_view text) {
  const std::size_t opens = text.find_first_not_of(kJsonSpace);
  const std::size_t next = text.find_first_not_of(kJsonSpace, opens + 1);
  if (opens == std::string_view::npos || next == std::string_view::npos) return false;
  const std::string_view rest = text.substr(next);
  if (text[opens] == '{') return rest.find_first_of("\"}$") == 0;
  return text[opens] == '[' && (rest.find_first_of("\"{[]$-0123456789") == 0 || rest.starts_with("true") ||
                                rest.starts_with("false") || rest.starts_with("null"));
}

/// How far a value is kept in its place.
enum class Fencing : std::uint8_t {
  None,
  Escaped,        ///< Inside a JSON string, it is escaped.
  StaysInString,  ///< And a backslash before it must not undo that.
  StaysOneValue,  ///< And outside a string, it has to be whole JSON.
};

struct Fences {
  Fencing plain = Fencing::None;  ///< With no type and no default. Release 0.1.0 had only these variables.
  Fencing others = Fencing::None;
};

Fences fences_for(const HostPath& file, std::string_view text, const HostPath& net_dir) {
  const std::string& path = file.str();
  if (!path.ends_with(".json") && !path.ends_with(".conf") && !path.ends_with(".conflist")) return {};
  Fences fences;
  if (text.find('{') == text.find_first_not_of(kJsonSpace)) {
    const bool is_cni_config = net_dir.contains(file) || path.find("/cni/net.d/") != std::string::npos;
    fences.plain = is_cni_config ? Fencing::StaysInString : Fencing::Escaped;
  }
  fences.others = begins_like_json(text) ? Fencing::StaysOneValue : fences.plain;
  return fences;
}

/// Expands one text.
class Expansion {
 public:
  Expansion(const Variables& variables, int line, Fences fences = {})
      : variables_{&variables}, line_{line}, fences_{fences} {}

  Result<std::string> run(std::string_view text) {
    while (!text.empty()) {
      if (text.starts_with("$${")) {
        out_ += "${";
        text.remove_prefix(3);
      } else if (text.starts_with("${")) {
        const std::size_t end = text.find('}');
        if (end == std::string_view::npos)
          return error_at(line_, "a ${ has no }", "write $${ for a literal ${");
        TRY(fill_in(text.substr(2, end - 2)));
        if (out_.size() > limits::kRecipeBytes)
          return error_at(line_, "with its variables filled in it passes 1 MiB");
        text.remove_prefix(end + 1);
      } else {
        copy(text.front());
        text.remove_prefix(1);
      }
    }
    return out_;
  }

  std::string defaulted;  ///< The last variable that was not set, and got its default.

 private:
  void copy(char c) {
    if (c == '"' && !escaped_) in_string_ = !in_string_;
    escaped_ = c == '\\' && !escaped_;
    out_ += c;
  }

  Result<> fill_in(std::string_view written) {
    if (const auto dir = directory(*variables_, written))
      return place(std::string{written}, dir->str(), fences_.plain);
    const Reference reference = TRY(parse_reference(written, line_));
    const std::string& name = reference.name;
    const Fencing fencing = reference.is_plain() ? fences_.plain : fences_.others;
    const auto value = variables_->environment(name);
    if (reference.fallback && value.value_or("").empty()) {
      if (!value) defaulted = name;
      return place(name, *reference.fallback, fencing);
    }
    if (value) {
      // The value is never quoted in an error, since it may be a secret.
      if (const auto text = reference.checked(*value)) return place(name, *text, fencing);
      return error_at(line_, fmt::format("the environment variable {} is not {}", name, reference.expected()),
                      "correct its value, then run again");
    }
    if (!variables_->on_unset)
      return error_at(line_, fmt::format("the environment variable {} is not set", name),
                      fmt::format("set it, or give it a default, as in ${{{}:-VALUE}}", written));
    variables_->on_unset(name, line_);
    out_ += reference.stand_in();
    return {};
  }

  Result<> place(const std::string& name, const std::string& value, Fencing fencing) {
    if (fencing != Fencing::None && in_string_) {
      const std::string quoted = dump_json(value);
      if (fencing != Fencing::Escaped && escaped_ && (quoted[1] == '\\' || value.empty()))
        return error_at(line_, fmt::format("the backslash before {} would undo its escaping", name),
                        R"(write \\ for a backslash in JSON)");
      escaped_ = false;
      out_ += quoted.substr(1, quoted.size() - 2);
    } else if (fencing == Fencing::StaysOneValue && !fits_outside_a_string(value)) {
      return error_at(line_,
                      fmt::format("{} stands outside a JSON string, and is not a whole JSON value", name),
                      "correct its value, or put the variable in double quotes");
    } else {
      out_ += value;
    }
    return {};
  }

  /// Keys may come only from a variable that the recipe has in the place of a key.
  [[nodiscard]] bool fits_outside_a_string(std::string_view value) const {
    const std::size_t before = out_.find_last_not_of(kJsonSpace);
    if (before != std::string::npos && out_[before] == ':') return is_only_values(value);
    // An optional part brings its own comma.
    constexpr std::string_view kPadding = ", \t\r\n";
    value.remove_prefix(std::min(value.find_first_not_of(kPadding), value.size()));
    value = value.substr(0, value.find_last_not_of(kPadding) + 1);
    return is_only_values(value) || is_well_formed_json(fmt::format("{{{}}}", value));
  }

  const Variables* variables_;
  int line_;
  Fences fences_;
  std::string out_;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace

Result<std::string> Variables::expand(std::string_view text, int line) const {
  return Expansion{*this, line}.run(text);
}

Result<std::string> Variables::expand_content(const HostPath& file, std::string_view text, int line) const {
  return Expansion{*this, line, fences_for(file, text, net_dir)}.run(text);
}

Result<RecipePath> Variables::expand_path(std::string_view text, int line) const {
  Expansion expansion{*this, line};
  std::string expanded = TRY(expansion.run(text));
  if (on_unset && text.starts_with(kStandInOpens) && expanded.starts_with(kStandInOpens))
    expanded.insert(0, "/");
  const auto path = HostPath::parse(expanded);
  if (!path) return error_at(line, fmt::format("{}: {}", path.error().what, path.error().cause));
  if (path->is_root()) return error_at(line, "the path is / itself");

  RecipePath where{.line = line, .path = *path, .defaulted = expansion.defaulted};
  if (text.starts_with("${")) {
    const auto dir = directory(*this, text.substr(2, text.find('}') - 2));
    if (dir && dir->contains(*path)) where.base = dir;
  }
  return where;
}

bool is_typed_variable(std::string_view text) {
  if (!text.starts_with("${") || text.find('}') != text.size() - 1) return false;
  return text.substr(2).starts_with(kIntPrefix) || text.substr(2).starts_with(kBoolPrefix);
}

}  // namespace hosthook
