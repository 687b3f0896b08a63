#include "commands/mistakes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/limits.hpp"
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
  const auto is_bin_dir = [&](const HostPath& dir) {
    return node.locate(dir).map(&Place::path).value_or(dir) == node.dirs.bin.path;
  };
  const auto is_net_dir = [&](const HostPath& dir) {
    const HostPath path = node.locate(dir).map(&Place::path).value_or(dir);
    return path == node.dirs.net.path || std::ranges::count(node.dirs.other_nets, path, &Place::path) != 0;
  };
  const auto has_parts = [&](const HostPath& dir) {
    return std::ranges::any_of(node.root.list(dir).value_or(std::vector<std::string>{}), cni::is_part_name);
  };
  const auto has_config_before = [&](const HostPath& config) {
    const auto is_one = [&](const std::string& name) {
      if (name >= config.name() || !cni::is_config_name(name)) return false;
      const auto text = node.root.read(config.parent() / name, limits::kConfigBytes).value_or(std::nullopt);
      return text && is_loadable_config(name, *text);
    };
    return std::ranges::any_of(node.root.list(config.parent()).value_or(std::vector<std::string>{}), is_one);
  };
  std::vector<Mistake> mistakes = mistakes_in_configs(payload, {.is_bin_dir = is_bin_dir,
                                                                .is_net_dir = is_net_dir,
                                                                .has_parts = has_parts,
                                                                .has_config_before = has_config_before});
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
