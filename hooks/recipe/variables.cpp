#include "recipe/variables.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/yaml.hpp"

namespace hosthook {
namespace {

std::optional<HostPath> directory(const Variables& variables, std::string_view name) {
  if (name == "hostCNIBinDir") return variables.bin_dir;
  if (name == "hostCNINetDir") return variables.net_dir;
  if (name == "kubeletDir") return variables.kubelet_dir;
  return std::nullopt;
}

Result<std::string> value_of(const Variables& variables, std::string_view name, int line) {
  if (const auto dir = directory(variables, name)) return dir->str();
  constexpr std::string_view kEnv = "env.";
  if (!name.starts_with(kEnv)) {
    return error_at(line, fmt::format("${{{}}} is not a variable", name.substr(0, 80)),
                    "use hostCNIBinDir, hostCNINetDir, kubeletDir or env.NAME; write $${ for a literal ${");
  }
  const std::string variable{name.substr(kEnv.size())};
  if (auto value = variables.environment(variable)) return *std::move(value);
  return error_at(line, fmt::format("the environment variable {} is not set", variable),
                  "set it, to the empty string if that is what you mean");
}

Result<std::string> substitute(const Variables& variables, std::string_view text, int line, bool json) {
  std::string out;
  bool in_string = false;
  bool escaped = false;
  while (!text.empty()) {
    if (text.starts_with("$${")) {
      out += "${";
      text.remove_prefix(3);
    } else if (text.starts_with("${")) {
      const std::size_t end = text.find('}');
      if (end == std::string_view::npos) return error_at(line, "a ${ has no }", "write $${ for a literal ${");
      const std::string value = TRY(value_of(variables, text.substr(2, end - 2), line));
      const std::string quoted = dump_json(value);
      out += json && in_string ? quoted.substr(1, quoted.size() - 2) : value;
      if (out.size() > limits::kRecipeBytes)
        return error_at(line, "with its variables filled in it passes 1 MiB");
      text.remove_prefix(end + 1);
    } else {
      if (text.front() == '"' && !escaped) in_string = !in_string;
      escaped = text.front() == '\\' && !escaped;
      out += text.front();
      text.remove_prefix(1);
    }
  }
  return out;
}

}  // namespace

Result<std::string> Variables::expand(std::string_view text, int line) const {
  return substitute(*this, text, line, false);
}

Result<std::string> Variables::expand_json(std::string_view text, int line) const {
  return substitute(*this, text, line, true);
}

Result<RecipePath> Variables::expand_path(std::string_view text, int line) const {
  const std::string expanded = TRY(expand(text, line));
  const auto path = HostPath::parse(expanded);
  if (!path) return error_at(line, fmt::format("{}: {}", path.error().what, path.error().cause));
  if (path->is_root()) return error_at(line, "the path is / itself");

  RecipePath where{.line = line, .path = *path};
  if (text.starts_with("${")) {
    const auto dir = directory(*this, text.substr(2, text.find('}') - 2));
    if (dir && dir->contains(*path)) where.base = dir;
  }
  return where;
}

}  // namespace hosthook
