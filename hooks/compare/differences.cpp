#include "compare/differences.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/network_claim.hpp"
#include "compare/ordinary.hpp"
#include "node/caches.hpp"

namespace hosthook::compare {
namespace {

/// What the configs of a state make once a pod uses them: their bridges, and the directories of their leases.
class PodNetworks {
 public:
  explicit PodNetworks(const NodeState& state) {
    const std::string cni_state = kCniStateDir;
    for (const auto& [path, config] : state.configs()) {
      bridges_.insert(config->bridges.begin(), config->bridges.end());
      directories_.insert(cni_state + "/networks/" + config->network);
      for (const ConfigEntry& entry : config->entries) {
        for (const std::string& plugin : entry.calls)
          plugins_dirs_.insert(HostPath::literal(kCniStateDir).follow(plugin));
      }
    }
  }

  /// True for what a network gets with its first pod, and keeps.
  [[nodiscard]] bool has_gained(const Difference& difference) const {
    const auto& [object, before, after] = difference;
    if (before != nullptr) return false;
    if (object.kind == claim_kinds::kRoute)
      return after->fact("protocol") == kByTheKernel && bridges_.contains(after->fact("link"));
    if (object.kind == claim_kinds::kLink) return bridges_.contains(object.name);
    return object.kind == kFile && directories_.contains(object.name);
  }

  /// True for what its plugins change as they work: their own state, and a sysctl that `portmap` sets.
  [[nodiscard]] bool is_at_work_on(const Object& object) const {
    if (object.kind == kFile)
      return std::ranges::any_of(plugins_dirs_,
                                 [&](const HostPath& dir) { return dir.contains(path_of(object)); });
    return object.kind == kSysctl && std::ranges::any_of(bridges_, [&](const std::string& bridge) {
             return object.name == "net.ipv4.conf." + bridge + ".route_localnet";
           });
  }

 private:
  std::set<std::string> bridges_;
  std::set<std::string> directories_;
  std::set<HostPath> plugins_dirs_;
};

/// A sysctl that only one state has came or went with a link or a kernel module.
std::vector<Difference> all_differences(const NodeState& before, const NodeState& after) {
  std::vector<Difference> found;
  for (const auto& [object, item] : before.items) {
    const Item* now = after.find(object);
    const bool differs =
        now != nullptr ? now->facts != item.facts : object.kind != kSysctl && after.covers(object);
    if (differs) found.push_back({.object = object, .before = &item, .after = now});
  }
  for (const auto& [object, item] : after.items) {
    if (before.find(object) == nullptr && object.kind != kSysctl && before.covers(object))
      found.push_back({.object = object, .after = &item});
  }
  std::ranges::sort(found, [](const Difference& left, const Difference& right) {
    const bool left_is_file = left.object.kind == kFile;
    return left_is_file != (right.object.kind == kFile) ? left_is_file : left.object < right.object;
  });
  return found;
}

void note_what_is_not_covered(const NodeState& before, const NodeState& after, Comparison& comparison) {
  for (const auto& [object, reason] : before.unknown)
    comparison.unknown[object] = "in the first snapshot: " + reason;
  for (const auto& [object, reason] : after.unknown) comparison.unknown[object] = reason;
  for (const HostPath& dir : before.directories()) {
    const Object object{.kind = kFile, .name = dir.str()};
    if (!after.covers(object)) comparison.unknown.emplace(object, "only the first snapshot covers it");
  }
  if (before.kubelet_dir != after.kubelet_dir)
    comparison.unknown.emplace(Object{.kind = kFile, .name = before.kubelet_dir.str()},
                               "only the first snapshot covers it");
  for (const HostPath& dir : after.directories()) {
    const Object object{.kind = kFile, .name = dir.str()};
    if (!before.covers(object) && !before.unknown.contains(object))
      comparison.warnings.push_back(dir.str() +
                                    " was not compared, since the first snapshot does not cover it");
  }
  if (!before.has_network) {
    comparison.warnings.emplace_back(
        "the network was not compared, since the first snapshot was taken with --root and without "
        "--host-network");
  } else if (!after.has_network) {
    comparison.unknown[{.kind = "network"}] =
        "only the first snapshot covers it; with --root, give --host-network";
  }
}

std::vector<std::string> types_of(const std::vector<ConfigEntry>& entries) {
  std::vector<std::string> types;
  for (const ConfigEntry& entry : entries) types.push_back(entry.type);
  return types;
}

std::string describe_item(const Object& object, const Item& item) {
  if (item.config)
    return fmt::format("a config that calls {}", fmt::join(types_of(item.config->entries), ", "));
  const std::string& type = item.fact("type");
  if (object.kind != kFile) return type.empty() ? "" : "of type " + type;
  if (type == "symlink") return "a symlink to " + item.fact("target");
  return type == "special" ? "a socket, FIFO or device" : "a " + type;
}

std::string describe_new_content(const Item& before, const Item& after) {
  if (!before.config || !after.config) return "its content differs";
  const auto was = types_of(before.config->entries);
  const auto is = types_of(after.config->entries);
  if (was == is) return "its settings differ";
  return fmt::format("it calls {}, and called {}", fmt::join(is, ", "), fmt::join(was, ", "));
}

std::string describe_change(const Difference& difference) {
  const auto& [object, before, after] = difference;
  if (object.kind == kFile && before->fact("type") != after->fact("type"))
    return fmt::format("it is {}, and was {}", describe_item(object, *after), describe_item(object, *before));
  auto facts = before->facts;
  facts.insert(after->facts.begin(), after->facts.end());
  std::vector<std::string> changes;
  for (const auto& [name, value] : facts) {
    const auto shown = [&name](const Item& item) {
      const std::string& text = item.fact(name);
      if (!text.empty()) return text;
      return std::string{name == "copies" ? "1" : "none"};
    };
    if (before->fact(name) == after->fact(name)) continue;
    changes.push_back(name == "sha256"
                          ? describe_new_content(*before, *after)
                          : fmt::format("{}: {}, and was {}", name, shown(*after), shown(*before)));
  }
  return fmt::format("{}", fmt::join(changes, "; "));
}

Line line_about(const Object& object, Verdict verdict, std::string reason) {
  Line line{.verdict = verdict, .reason = std::move(reason)};
  if (object.kind == kFile) {
    line.place = Place::at(path_of(object));
  } else {
    line.object = Object{.kind = object.kind, .name = object.name.empty() ? "(all)" : object.name};
  }
  return line;
}

}  // namespace

Comparison compare_states(const NodeState& before, const NodeState& after) {
  Comparison comparison{.differences = all_differences(before, after)};
  note_what_is_not_covered(before, after, comparison);
  const PodNetworks networks{before};
  const bool first_pod_came = std::ranges::any_of(
      comparison.differences, [&](const Difference& each) { return networks.has_gained(each); });
  std::erase_if(comparison.differences, [&](const Difference& each) {
    return networks.has_gained(each) || networks.is_at_work_on(each.object) ||
           (first_pod_came && each.object.kind == kSysctl &&
            is_set_by_the_first_pod(each.object.name, each.after->fact("value")));
  });
  return comparison;
}

std::vector<Line> Comparison::lines() const {
  std::vector<Line> all;
  for (const Difference& each : differences) {
    if (each.before == nullptr) {
      all.push_back(line_about(each.object, Verdict::Added, describe_item(each.object, *each.after)));
    } else if (each.after == nullptr) {
      all.push_back(line_about(each.object, Verdict::Missing, describe_item(each.object, *each.before)));
    } else {
      all.push_back(line_about(each.object, Verdict::Changed, describe_change(each)));
    }
  }
  for (const auto& [object, reason] : unknown) all.push_back(line_about(object, Verdict::Unknown, reason));
  return all;
}

std::vector<ConfigEntry> entries_gained(const Config& before, const Config& after) {
  std::vector<ConfigEntry> gained;
  auto old = before.entries.begin();
  for (const ConfigEntry& entry : after.entries) {
    if (old != before.entries.end() && old->sha256 == entry.sha256) {
      ++old;
    } else {
      gained.push_back(entry);
    }
  }
  return old == before.entries.end() && before.sha256 == after.sha256 ? gained : std::vector<ConfigEntry>{};
}

std::string label_of(const Object& object) {
  if (object.kind == kFile) return object.name;
  return object.name.empty() ? "every " + object.kind : fmt::format("the {} {}", object.kind, object.name);
}

}  // namespace hosthook::compare
