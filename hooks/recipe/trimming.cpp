#include "recipe/trimming.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/yaml.hpp"

namespace hosthook {
namespace {

/// Empties each of these lines, and those after it that belong to the same key or list item.
std::string without_blocks(const std::string& text, const std::set<int>& first_lines) {
  std::istringstream stream{text};
  std::string kept;
  std::string opening;  // The first line of the block that is being cut, if one is.
  int number = 0;
  for (std::string line; std::getline(stream, line); kept += '\n') {
    const std::size_t indent = line.find_first_not_of(" \r");
    if (!opening.empty() && indent != std::string::npos && line[indent] != '#') {
      const std::size_t outer = opening.find_first_not_of(' ');
      const bool is_item_of_key = indent == outer && line[indent] == '-' && opening[outer] != '-';
      if (indent <= outer && !is_item_of_key) opening.clear();
    }
    if (first_lines.contains(++number)) opening = line;
    if (opening.empty()) kept += line;
  }
  return kept;
}

/// A file with `ifAbsent` is never adopted, so all of its entry goes. `when` matters only to an install.
void cut_from_files(const Yaml& files, Json& wanted, std::set<int>& lines) {
  if (files.type != Yaml::Type::List || files.items.empty()) return;
  Json kept;
  for (const Yaml& file : files.items) {
    Json entry = yaml_to_json(file);
    if (json_at(entry, "ifAbsent") == true) {
      lines.insert(file.line);
      continue;
    }
    for (const char* key : {"ifAbsent", "when"}) {
      const Yaml* member = file.find(key);
      if (member == nullptr || !entry.is_object()) continue;
      lines.insert(member->line);
      entry.erase(key);
    }
    kept.push_back(std::move(entry));
  }
  wanted = std::move(kept);
}

}  // namespace

std::string text_for_workers(const std::string& text) {
  const auto top = parse_yaml(text, limits::kRecipeBytes);
  if (!top) return text;
  Json wanted = yaml_to_json(*top);
  std::set<int> lines;
  for (const char* key : {"chainInto", "leaves", "needs", "sysctls"}) {
    const Yaml* member = top->find(key);
    if (member == nullptr) continue;
    lines.insert(member->line);
    wanted.erase(key);
  }
  if (const Yaml* files = top->find("files")) cut_from_files(*files, wanted["files"], lines);
  const Yaml* network = top->find("network");
  if (const Yaml* annotations = network != nullptr ? network->find("annotations") : nullptr) {
    const bool alone = network->items.size() == 1;
    lines.insert(alone ? network->line : annotations->line);
    alone ? wanted.erase("network") : wanted["network"].erase("annotations");
  }
  if (lines.empty()) return text;
  const std::string cut = without_blocks(text, lines);
  const auto left = parse_yaml(cut, limits::kRecipeBytes);
  return left && yaml_to_json(*left) == wanted ? cut : text;
}

std::string leave_unmounted(Recipe& recipe, const std::function<bool(const HostPath& dir)>& is_writable,
                            const std::string& text) {
  if (!recipe.built_in) return text;
  std::set<int> lines;
  std::set<HostPath> paths;
  const auto is_left = [&](const auto& rule) {
    if (rule.where.base || is_writable(rule.where.path.parent())) return false;
    lines.insert(rule.where.line);
    paths.insert(rule.where.path);
    return true;
  };
  std::erase_if(recipe.generated, is_left);
  std::erase_if(recipe.sockets, is_left);
  if (lines.empty()) return text;

  std::vector<std::string> names;
  for (const HostPath& path : paths) {
    if (paths.contains(path.parent()) || paths.contains(path.parent().parent())) continue;
    const auto is_inside = [&](const GeneratedRule& rule) { return path.contains(rule.where.path); };
    names.push_back(std::ranges::any_of(recipe.generated, is_inside) ? "the empty directory " + path.str()
                                                                     : path.str());
  }
  recipe.leaves.insert(
      recipe.leaves.begin(),
      fmt::format("These stay if they exist, since hosthook's pods have no mount for them: {}.",
                  fmt::join(names, ", ")));
  return without_blocks(text, lines);
}

}  // namespace hosthook
