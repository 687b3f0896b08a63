// New files, new chain entries and renamed configs.

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cni/config.hpp"
#include "cni/plugin_list.hpp"
#include "cni/plugins.hpp"
#include "compare/learn.hpp"
#include "compare/ordinary.hpp"

namespace hosthook::compare {
namespace {

bool is_reference_plugin(const std::string& name) { return cni::plugin_facts().reference.contains(name); }

/// Empty for a directory and the like.
std::string content_of(const Item& file) {
  return file.fact("target").empty() ? file.fact("sha256") : "-> " + file.fact("target");
}

class FileLearner {
 public:
  FileLearner(const NodeState& before, const NodeState& after, std::string node_name, Lesson& lesson)
      : before_{&before}, after_{&after}, node_name_{std::move(node_name)}, lesson_{&lesson} {}

  void run(const std::vector<Difference>& differences) {
    note_what_earlier_things_need();
    for (const Difference& each : differences) {
      if (each.before != nullptr) learn_from_older(each);
    }
    for (const Difference& each : differences) {
      if (each.before == nullptr) learn_from_new(path_of(each.object), *each.after);
    }
    for (const auto& [name, item] : lost_) {
      if (followed_.contains(name)) continue;
      const bool is_gone = after_->find({.kind = kFile, .name = name}) == nullptr;
      lesson_->leave_out(name, is_gone ? "it has gone, and a recipe cannot bring it back"
                                       : "it was there before, and a recipe cannot undo its change");
    }
  }

 private:
  void note_what_earlier_things_need() {
    for (const auto& [object, item] : after_->items) {
      if (object.kind != kFile || before_->find(object) == nullptr) continue;
      if (!item.fact("target").empty())
        needed_.insert(path_of(object).parent().follow(item.fact("target")).str());
      if (!item.config) continue;
      for (const ConfigEntry& entry : item.config->entries) {
        if (was_called(entry.type)) needed_.insert(entry.files.begin(), entry.files.end());
      }
    }
  }

  void learn_from_older(const Difference& difference) {
    const auto& [object, before, after] = difference;
    const bool is_config = after != nullptr && before->config && after->config;
    if (is_config) claim_new_entries(object.name, *before->config, *after->config);
    if (is_config && !entries_gained(*before->config, *after->config).empty()) return;
    lost_[object.name] = before;
    if (!content_of(*before).empty()) lost_by_content_[content_of(*before)] = object.name;
  }

  /// An uninstall takes an entry of that type out of every config, so no earlier config may have had one.
  void claim_new_entries(const std::string& path, const Config& before, const Config& after) {
    const auto has = [](const Config& config, const std::string& type) {
      return std::ranges::count(config.entries, type, &ConfigEntry::type) != 0;
    };
    // If its own plugins have gone, the config was replaced and not added to.
    if (!std::ranges::all_of(before.entries,
                             [&](const ConfigEntry& entry) { return has(after, entry.type); }))
      return;
    for (const ConfigEntry& entry : after.entries) {
      if (std::ranges::count(after.entries, entry.type, &ConfigEntry::type) <=
          std::ranges::count(before.entries, entry.type, &ConfigEntry::type))
        continue;
      const std::string label = fmt::format("the entry {} in {}", entry.type, path);
      if (is_reference_plugin(entry.type)) {
        lesson_->leave_out(label, "it is a reference plugin, which any product may have chained");
      } else if (was_called(entry.type) || !is_file_name(entry.type)) {
        lesson_->leave_out(label, "that plugin was in use before");
      } else {
        lesson_->claim("/chain", {{"type", entry.type}}, label);
      }
    }
  }

  [[nodiscard]] bool was_called(const std::string& plugin) const {
    return std::ranges::any_of(earlier_configs_,
                               [&](const auto& config) { return config.second->calls(plugin); });
  }

  /// The earlier file that this one may be, under a new name. Empty if there is none.
  [[nodiscard]] std::string former_name_of(const HostPath& path, const Item& item) const {
    for (const auto& [name, config] : earlier_configs_) {
      if (!lost_.contains(name) || !item.config) continue;
      const HostPath former = HostPath{}.follow(name);
      const bool became_a_list = !cni::is_list_name(name) && cni::is_config_name(name) &&
                                 path == former.parent() / cni::list_name_for(former.name());
      if (became_a_list || path.str().starts_with(name)) return name;
    }
    if (const auto same = lost_by_content_.find(content_of(item)); same != lost_by_content_.end())
      return same->second;
    for (std::string name = path.str(); !name.ends_with('/'); name.pop_back()) {
      if (lost_.contains(name) && lost_.at(name)->fact("type") == item.fact("type")) return name;
    }
    // It may have been edited too.
    for (const auto& [name, config] : earlier_configs_) {
      if (!lost_.contains(name) || !item.config || config->entries.empty() || item.config->entries.empty())
        continue;
      if (config->entries.front().type == item.config->entries.front().type &&
          config->network == item.config->network)
        return name;
    }
    return {};
  }

  void learn_from_moved(const HostPath& path, const Item& item, const std::string& former) {
    const Item& older = *lost_.at(former);
    if (older.config && item.config) claim_new_entries(path.str(), *older.config, *item.config);
    const bool is_disabled = older.config && path.parent() == after_->net_dir &&
                             path.str().starts_with(former) && cni::is_config_name(former) &&
                             !cni::is_config_name(path.name());
    if (is_disabled && after_->find({.kind = kFile, .name = former}) == nullptr) {
      const std::string suffix = path.str().substr(former.size());
      Json entry{{"suffix", suffix}};
      // The uninstall would also bring back a config that somebody had disabled in the same way.
      const auto has_suffix = [&](const auto& config) { return config.first.ends_with(suffix); };
      if (std::ranges::any_of(earlier_configs_, has_suffix))
        return lesson_->leave_out(path.str(), "it is a renamed config, but older files have that suffix too");
      lesson_->claim("/renames", entry, "the renaming of configs to NAME" + suffix);
    } else {
      lesson_->leave_out(path.str(), "it may be the earlier " + former + " under a new name");
    }
    followed_.insert(former);
  }

  /// So that a config which somebody else later writes under that name is not taken.
  [[nodiscard]] Json signature_of(const Item& item) const {
    if (!item.config) return {};
    for (const ConfigEntry& entry : item.config->entries) {
      if (is_file_name(entry.type) && !is_reference_plugin(entry.type) && !was_called(entry.type))
        return {{"plugin", entry.type}};
    }
    return item.config->network.empty() ? Json{} : Json{{"field", {{"name", item.config->network}}}};
  }

  void learn_from_new(const HostPath& path, const Item& item) {
    if (const std::string former = former_name_of(path, item); !former.empty())
      return learn_from_moved(path, item, former);
    if (path.parent() == after_->bin_dir && is_reference_plugin(path.name()))
      return lesson_->leave_out(path.str(), "it is a reference plugin, which any product may need");
    if (path.parent() == after_->bin_dir && was_called(path.name()))
      return lesson_->leave_out(path.str(), "an earlier config calls it");
    if (needed_.contains(path.str()))
      return lesson_->leave_out(path.str(), "an earlier config or symlink leads to it");
    if (is_shared(kFile, path.str()))
      return lesson_->leave_out(path.str(), "a network's leases go with its config");
    if (item.fact("type") == "mount") return lesson_->leave_out(path.str(), "a recipe cannot unmount it");
    // A wildcard could also match what others have, unless the whole directory is new.
    const Object parent{.kind = kFile, .name = path.parent().str()};
    const bool is_in_a_new_dir = before_->find(parent) == nullptr && after_->find(parent) != nullptr;
    lesson_->claim_file(*after_, path, signature_of(item), is_in_a_new_dir ? node_name_ : "");
  }

  const NodeState* before_;
  const NodeState* after_;
  std::string node_name_;
  Lesson* lesson_;
  std::map<std::string, const Config*> earlier_configs_ = before_->configs();
  std::map<std::string, const Item*> lost_;  ///< The earlier files that have gone or changed, as they were.
  std::map<std::string, std::string> lost_by_content_;
  std::set<std::string> needed_;    ///< What earlier plugins and symlinks lead to now.
  std::set<std::string> followed_;  ///< Those of them that were found under a new name.
};

}  // namespace

void learn_files(const NodeState& before, const NodeState& after, const std::vector<Difference>& differences,
                 const std::string& node_name, Lesson& lesson) {
  FileLearner{before, after, node_name, lesson}.run(differences);
}

}  // namespace hosthook::compare
