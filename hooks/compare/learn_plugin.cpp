// `learn --plugin`: from a binary to the configs that call it, and on to the files that those name.

#include <algorithm>

#include <nlohmann/json.hpp>

#include "cni/plugins.hpp"
#include "compare/learn.hpp"

namespace hosthook::compare {
namespace {

class PluginLearner {
 public:
  PluginLearner(const NodeState& state, std::string plugin) : state_{&state}, plugin_{std::move(plugin)} {}

  std::optional<Lesson> run() {
    for (const auto& [path, config] : state_->configs()) follow_config(HostPath{}.follow(path), *config);
    claim_binaries();
    for (const std::string& file : named_) claim_named(HostPath{}.follow(file));
    for (const auto& [object, reason] : state_->unknown) {
      if (object.kind == kFile && is_in_a_cni_dir(path_of(object))) lesson_.note_gap(object.name, reason);
    }
    if (lesson_.entries.empty() && lesson_.left_out.empty()) return std::nullopt;
    lesson_.leave_out("Network state, and files elsewhere", "only two snapshots can show whose they are");
    return lesson_;
  }

 private:
  [[nodiscard]] const Item* file_at(const HostPath& path) const {
    return state_->find({.kind = kFile, .name = path.str()});
  }

  [[nodiscard]] bool is_in_a_cni_dir(const HostPath& path) const {
    return state_->bin_dir.contains(path) || state_->net_dir.contains(path);
  }

  void follow_config(const HostPath& path, const Config& config) {
    const bool is_own = !config.entries.empty() && config.entries.front().type == plugin_;
    if (is_own) lesson_.claim_file(*state_, path, {{"plugin", plugin_}});
    for (const ConfigEntry& entry : config.entries) {
      if (entry.type == plugin_) {
        named_.insert(entry.files.begin(), entry.files.end());
        called_.insert(entry.calls.begin(), entry.calls.end());
        if (!is_own) lesson_.claim("/chain", {{"type", plugin_}}, "the chain entry " + plugin_);
        continue;
      }
      if (is_own && !cni::plugin_facts().reference.contains(entry.type))
        lesson_.leave_out("Note",
                          "the entry " + entry.type + " of another product would go with " + path.str());
      named_by_others_.insert(entry.files.begin(), entry.files.end());
      if (entry.calls.contains(plugin_))
        lesson_.leave_out(path.str(),
                          "its entry " + entry.type + " calls the plugin, so it needs an edit by hand");
    }
  }

  /// The file in the bin dir that holds a plugin's code: itself, or the one that its symlink names.
  [[nodiscard]] HostPath code_of(const std::string& plugin) const {
    const HostPath path = state_->bin_dir / plugin;
    const Item* item = file_at(path);
    return item != nullptr && item->fact("type") == "symlink" ? state_->bin_dir.follow(item->fact("target"))
                                                              : path;
  }

  [[nodiscard]] bool has_the_same_code(const std::string& other) const {
    const Item* ours = file_at(code_of(plugin_));
    const Item* theirs = file_at(code_of(other));
    return ours != nullptr && theirs != nullptr && ours->fact("sha256") == theirs->fact("sha256");
  }

  /// One binary may serve many plugins, as a distribution's does.
  void claim_binaries() {
    std::set<HostPath> binaries{state_->bin_dir / plugin_};
    for (const std::string& other : called_) {
      if (other == plugin_ || !is_file_name(other) || cni::plugin_facts().reference.contains(other)) continue;
      if (has_the_same_code(other)) {
        binaries.insert(state_->bin_dir / other);
      } else if (file_at(state_->bin_dir / other) != nullptr) {
        lesson_.leave_out((state_->bin_dir / other).str(),
                          "the plugin calls it, but it may be another product's");
      }
    }
    const HostPath code = code_of(plugin_);
    const bool serves_others = std::ranges::any_of(state_->items, [&](const auto& each) {
      const HostPath path = each.first.kind == kFile ? path_of(each.first) : HostPath{};
      return path.parent() == state_->bin_dir && path != code && !binaries.contains(path) &&
             code_of(path.name()) == code;
    });
    const bool is_ours =
        state_->bin_dir.contains(code) && !cni::plugin_facts().reference.contains(code.name());
    if (is_ours && !serves_others) binaries.insert(code);
    for (const HostPath& path : binaries) {
      if (file_at(path) != nullptr) lesson_.claim_file(*state_, path, {});
    }
  }

  void claim_named(const HostPath& path) {
    const Item* item = file_at(path);
    if (item == nullptr || item->config || item->fact("type") == "directory") return;
    if (!is_in_a_cni_dir(path)) return lesson_.leave_out(path.str(), "it is outside the bin dir and net dir");
    if (named_by_others_.contains(path.str()))
      return lesson_.leave_out(path.str(), "another plugin's entry names it too");
    if (path.parent() == state_->bin_dir)
      return lesson_.leave_out(path.str(), "the plugin names it, but it may be another product's");
    lesson_.claim_file(*state_, path, {});
    if (path.parent() != state_->net_dir)
      lesson_.claim_file(*state_, path.parent(), {});  // It goes only if empty.
  }

  const NodeState* state_;
  std::string plugin_;
  Lesson lesson_;
  std::set<std::string> called_;
  std::set<std::string> named_;
  std::set<std::string> named_by_others_;
};

}  // namespace

std::optional<Lesson> learn_plugin(const NodeState& state, const std::string& plugin) {
  return PluginLearner{state, plugin}.run();
}

}  // namespace hosthook::compare
