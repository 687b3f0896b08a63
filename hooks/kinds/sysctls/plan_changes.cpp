#include "kinds/sysctls/plan_changes.hpp"

#include <algorithm>
#include <cerrno>
#include <memory>

namespace hosthook {
namespace {

using SysctlChanges = std::vector<sysctl::Change>;

bool is_overwritten(const SysctlChanges& changes, const HostPath& path) {
  return std::ranges::any_of(changes, [&](const auto& each) { return sysctl::overwrites(each.path, path); });
}

/// The values that installations want, and that show now.
SysctlChanges sysctls_to_keep(const FinalDraft& draft) {
  SysctlChanges kept;
  for (const auto& [name, manifest] : draft.after) {
    for (const auto& [path, entry] : manifest.sysctls) {
      const auto seen = draft.survey->sysctls.find(path);
      if (seen == draft.survey->sysctls.end() || !seen->second) continue;
      if (const auto& now = seen->second->value; now && sysctl::same_value(*now, entry.value))
        kept.push_back({.path = path, .to = entry.value});
    }
  }
  return kept;
}

/// The kernel may refuse a value only because of another that has yet to change, as with the ranges of ports.
Result<> apply_among(const Root& root, const SysctlChanges& changes, std::size_t index) {
  if (auto done = sysctl::apply(root, changes[index]); done || done.error().os_errno != EINVAL) return done;
  for (std::size_t later = index + 1; later < changes.size(); ++later)
    static_cast<void>(sysctl::apply(root, changes[later]));  // Each has its own turn to fail.
  return sysctl::apply(root, changes[index]);
}

}  // namespace

Stage stage_of_sysctls(const FinalDraft& draft, std::vector<sysctl::Change> changes) {
  for (sysctl::Change& kept : sysctls_to_keep(draft)) {
    const auto is_planned = [&](const auto& each) { return each.path == kept.path && each.from; };
    if (is_overwritten(changes, kept.path) && std::ranges::none_of(changes, is_planned))
      changes.push_back(std::move(kept));
  }
  const auto ordered = std::make_shared<SysctlChanges>();
  for (const sysctl::Change& each : changes) {
    if (!is_overwritten(changes, each.path)) ordered->push_back(each);
  }
  for (const sysctl::Change& each : changes) {
    if (is_overwritten(changes, each.path)) ordered->push_back({.path = each.path, .to = each.to});
  }
  Stage stage;
  for (std::size_t index = 0; index < ordered->size(); ++index) {
    stage.emplace_back(
        KindAction{.object = {.kind = "sysctl", .name = sysctl::key_of((*ordered)[index].path)},
                   .perform = [=](const Root& root) { return apply_among(root, *ordered, index); }});
  }
  return stage;
}

}  // namespace hosthook
