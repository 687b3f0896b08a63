#include "plan/holds.hpp"

#include <fmt/format.h>

#include "base/limits.hpp"
#include "cni/plugins.hpp"
#include "plan/loading.hpp"

namespace hosthook {
namespace {

std::string may_need(const HostPath& path, const Error& error) {
  return fmt::format("{} may need it and could not be read: {}", path.str(), error.cause);
}

}  // namespace

Holds::Holds(const Draft& draft, const std::set<HostPath>& ignored) : draft_{&draft} {
  const Survey& node = *draft.survey;
  const Manifest& mine = draft.ahead.at(draft.name);
  bin_dirs_ = {mine.bin_dir.path};
  for (const Place& dir : node.dirs.searched) bin_dirs_.insert(dir.path);
  for (const auto& [path, entry] : mine.files) {
    if (entry.plugin) bin_dirs_.insert(path.parent());
  }
  for (const auto& [path, dir] : node.net_dirs) {
    add_configs(dir, ignored);
    if (const auto why = node.missing_disk(path)) unknown_ = "a config may need it, and " + *why;
  }
  for (const auto& [path, list] : draft.view.lists) {
    if (list.state != ChainedList::State::Unreadable || draft.edits.contains(path) || ignored.contains(path))
      continue;
    for (const auto& [type, values] : list.recorded) add_plugin(type, {}, path.name() + " may still call it");
  }
}

void Holds::add_caches() {
  const Manifest& mine = draft_->ahead.at(draft_->name);
  const auto called_by_configs = called_;
  for (const auto& [path, replayed_by, needs, attachment, written] : draft_->survey->caches) {
    if (!replayed_by.empty() && !called_by_configs.contains(replayed_by)) continue;
    const std::string whose = attachment.pod.empty() ? "a pod" : "the pod " + attachment.pod;
    if (needs) add_needs(*needs, fmt::format("{}'s cached config, {}", whose, path.str()), mine.net_dir.path);
    if (!needs) unknown_ = may_need(path, needs.error());
  }
}

void Holds::add_configs(const Place& net_dir, const std::set<HostPath>& ignored) {
  const auto listed = [&](const Result<std::vector<Place>>& configs) {
    if (!configs) unknown_ = may_need(net_dir.given, configs.error());
    return configs.value_or(std::vector<Place>{});
  };
  for (const Place& config : listed(draft_->configs_after(net_dir))) {
    if (ignored.contains(config.path)) continue;
    add_config(config, net_dir.path);
    for (const std::string& plugin : cni::plugin_facts().called_for_every_pod) {
      add_plugin(plugin, {},
                 fmt::format("the runtime calls it for every pod while {} remains", config.path.name()));
    }
    for (const Place& part : listed(parts_of(*draft_, config))) {
      if (!ignored.contains(part.path)) add_config(part, net_dir.path);
    }
  }
}

void Holds::add_config(const Place& config, const HostPath& net_dir) {
  const auto text = draft_->text_after(config.path);
  if (!text) return;
  if (!*text) {
    unknown_ = may_need(config.given, text->error());
    return;
  }
  add_needs(cni::needs_of(**text), config.given.str(), net_dir);
  if (const auto target = link_at(config.path))
    add_path(config.path.parent().follow(*target), config.given.str() + " links to it");
}

void Holds::add_needs(const cni::Needs& needs, const std::string& who, const HostPath& net_dir) {
  for (const std::string& plugin : needs.plugins)
    add_plugin(plugin, needs.dirs_for(plugin), "still called by " + who);
  for (const std::string& config : needs.delegated) delegated_.emplace(config, "still named by " + who);
  for (const HostPath& path : needs.paths) {
    add_path(path, "still named by " + who);
    // A daemon names the host's files as its container sees them, below a directory such as /host.
    const auto names = path.names_below({});
    if (names.size() > 2) add_path(path.moved(HostPath{} / names.front(), {}), "still named by " + who);
  }
  for (const std::string& kubeconfig : needs.kubeconfigs)
    add_path(net_dir.follow(kubeconfig), "still named by " + who);
}

void Holds::add_plugin(const std::string& plugin, const std::set<HostPath>& own_dirs,
                       const std::string& why) {
  called_.emplace(plugin, why);
  for (const HostPath& dir : own_dirs) add_path(dir / plugin, why);
  // Once the plugin is in a new bin dir, its copy in an old one serves nobody.
  const Manifest& mine = draft_->after.at(draft_->name);
  const HostPath current = mine.bin_dir.path / plugin;
  const auto entry = mine.files.find(current);
  if (mine.found.contains(current) || (entry != mine.files.end() && !entry->second.held))
    return add_path(current, why);
  for (const HostPath& dir : bin_dirs_) add_path(dir / plugin, why);
}

std::optional<std::string> Holds::link_at(const HostPath& path) const {
  const Seen& seen = draft_->view.at(path);
  if (const auto edit = draft_->edits.find(path); edit != draft_->edits.end()) {
    const auto& image = edit->second.image;
    return image && image->content.kind == FileType::Symlink ? std::optional{image->content.target}
                                                             : std::nullopt;
  }
  if (seen.is(FileType::Symlink)) return seen.file.content.target;
  const auto& links = draft_->survey->disk.links;
  const auto link = links.find(path);
  return link != links.end() ? std::optional{link->second} : std::nullopt;
}

void Holds::add_path(HostPath path, const std::string& why) {
  const Manifest& mine = draft_->ahead.at(draft_->name);
  for (int hops = 0; hops < limits::kSymlinkHops; ++hops) {
    for (const Place* dir : {&mine.bin_dir, &mine.net_dir}) {
      if (!dir->path.contains(path)) path = path.moved(dir->given, dir->path);
    }
    HostPath link = path;
    while (!link.is_root() && !link_at(link)) link = link.parent();
    needed_.emplace(path, why);
    const auto target = link_at(link);
    if (!target) return;
    needed_.emplace(link, why);
    path = path.moved(link, link.parent().follow(*target));
  }
}

std::optional<std::string> Holds::reason(const FileEntry& entry) const {
  for (const HostPath* path : {&entry.place.path, &entry.place.given}) {
    if (const auto needed = needed_.find(*path); needed != needed_.end()) return needed->second;
  }
  return unknown_.empty() ? std::nullopt : std::optional{unknown_};
}

std::optional<std::string> Holds::reason_to_keep_config(const Place& config) const {
  for (const HostPath* path : {&config.path, &config.given}) {
    if (const auto needed = needed_.find(*path); needed != needed_.end()) return needed->second;
  }
  const std::string network = cni::needs_of(draft_->text_or_empty(config.path)).network;
  for (const std::string& name : {config.path.name(), network}) {
    if (const auto found = delegated_.find(name); !name.empty() && found != delegated_.end())
      return found->second;
  }
  return std::nullopt;
}

std::optional<std::string> Holds::reason(const std::string& plugin) const {
  if (const auto called = called_.find(plugin); called != called_.end())
    return plugin + " is " + called->second;
  return unknown_.empty() ? std::nullopt : std::optional{unknown_};
}

}  // namespace hosthook
