#include "compare/state.hpp"

#include <algorithm>

#include "node/caches.hpp"

namespace hosthook::compare {

bool Config::calls(const std::string& plugin) const {
  return std::ranges::any_of(entries, [&](const ConfigEntry& entry) { return entry.calls.contains(plugin); });
}

const std::string& Item::fact(const std::string& name) const {
  static const std::string none;
  const auto found = facts.find(name);
  return found != facts.end() ? found->second : none;
}

std::set<HostPath> NodeState::directories() const {
  std::set all = paths;
  all.insert({bin_dir, net_dir, HostPath::literal(kCniStateDir)});
  return all;
}

bool NodeState::covers(const Object& object) const {
  if (object.kind != kFile)
    return has_network && !unknown.contains({.kind = object.kind}) && !unknown.contains(object);
  const HostPath path = path_of(object);
  for (HostPath above = path; !above.is_root(); above = above.parent()) {
    if (unknown.contains({.kind = kFile, .name = above.str()})) return false;
  }
  const auto holds = [&](const HostPath& dir) { return dir.contains(path); };
  return holds(kubelet_dir / "plugins") || holds(kubelet_dir / "plugins_registry") ||
         std::ranges::any_of(directories(), holds);
}

const Item* NodeState::find(const Object& object) const {
  const auto found = items.find(object);
  return found != items.end() ? &found->second : nullptr;
}

std::map<std::string, const Config*> NodeState::configs() const {
  std::map<std::string, const Config*> found;
  for (const auto& [object, item] : items) {
    if (item.config) found[object.name] = &*item.config;
  }
  return found;
}

}  // namespace hosthook::compare
