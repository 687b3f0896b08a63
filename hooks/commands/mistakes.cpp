#include "commands/mistakes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cni/config.hpp"

namespace hosthook {

Mistake Mistake::at(int line, Weight weight, std::string what) {
  return {.weight = weight, .where = fmt::format("line {}", line), .what = std::move(what)};
}

const std::string* PayloadPath::text() const {
  const bool is_read = !item->unlisted && item->image->content.kind == FileType::File;
  return is_read ? std::get_if<std::string>(&item->image->source) : nullptr;
}

std::vector<PayloadPath> paths_in(const Payload& payload) {
  std::vector<PayloadPath> paths;
  for (std::size_t index = 0; index < payload.items.size(); ++index) {
    const FileRule& rule = payload.recipe.files[index];
    for (const Payload::Item& item : payload.items[index]) {
      HostPath path = rule.where.path;
      for (const std::string& name : item.names) path = path / name;
      paths.push_back({.path = path, .rule = &rule, .item = &item});
    }
  }
  return paths;
}

Result<std::vector<std::string>> refuse_or_warn(const Payload& payload, const Node& node) {
  const auto is_net_dir = [&](const HostPath& dir) {
    const HostPath path = node.locate(dir).map(&Place::path).value_or(dir);
    return path == node.dirs.net.path || std::ranges::count(node.dirs.other_nets, path, &Place::path) != 0;
  };
  const auto has_parts = [&](const HostPath& dir) {
    return std::ranges::any_of(node.root.list(dir).value_or(std::vector<std::string>{}), cni::is_part_name);
  };
  std::vector<Mistake> mistakes =
      mistakes_in_configs(payload, {.is_net_dir = is_net_dir, .has_parts = has_parts});
  std::ranges::move(mistakes_in_patterns(payload.recipe), std::back_inserter(mistakes));

  std::vector<std::string> warnings;
  for (const Mistake& mistake : mistakes) {
    if (mistake.weight == Mistake::Weight::Fatal)
      return recipe_error(payload.recipe.origin, {.cause = mistake.text()});
    if (mistake.weight == Mistake::Weight::Doubtful) warnings.push_back("in the recipe, " + mistake.text());
  }
  return warnings;
}

}  // namespace hosthook
