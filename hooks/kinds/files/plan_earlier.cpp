// Arriving on a node where the product's earlier installer has been. What that left is no original: given
// back, its config would be in charge again with no product behind it. This is evidence and no record, so
// such files are set aside (rule 13).

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "cni/plugins.hpp"
#include "kinds/files/plan.hpp"
#include "kinds/generated/plan.hpp"
#include "plan/loading.hpp"

namespace hosthook {
namespace {

/// What tells one config from another.
struct ConfigTraits {
  Place place;
  Content content;
  std::string main_plugin;
  cni::Needs needs;
};

std::optional<ConfigTraits> traits_of(const Place& place, const Content& content, const std::string& text) {
  if (cni::defect(place.path.name(), text)) return std::nullopt;
  const std::vector<std::string> types = cni::types_in(place.path.name(), text);
  if (types.empty()) return std::nullopt;
  return ConfigTraits{
      .place = place, .content = content, .main_plugin = types.front(), .needs = cni::needs_of(text)};
}

/// `10-Kube-Router` and `kuberouter` give the same.
std::string bare_name(std::string name) {
  std::erase_if(name, [](unsigned char each) { return std::isalnum(each) == 0; });
  std::ranges::transform(name, name.begin(),
                         [](unsigned char each) { return static_cast<char>(std::tolower(each)); });
  return name.erase(0, name.find_first_not_of("0123456789"));
}

class EarlierInstaller {
 public:
  EarlierInstaller(BareDraft& draft, const Wanted& wanted) : draft_{&draft}, wanted_{&wanted} {
    for (const auto& [path, want] : wanted.paths) {
      if (want.if_absent) continue;
      if (path.parent() == draft.survey->dirs.bin.path &&
          !cni::plugin_facts().reference.contains(path.name()))
        own_plugins_.insert(path.name());
    }
  }

  std::set<HostPath> copies;

  void look_for(const WantedPath& want) {
    const auto* text = std::get_if<std::string>(&want.image->source);
    const auto ours = text != nullptr ? traits_of(want.place, want.image->content, *text) : std::nullopt;
    if (!ours) return;
    const auto& stored = draft_->survey->stored.ledger;
    const auto recorded = stored.find(draft_->name);
    const HostPath& path = want.place.path;
    const bool is_arriving = recorded == stored.end() || !(recorded->second.files.contains(path) ||
                                                           recorded->second.found.contains(path) ||
                                                           recorded->second.waiting_files.contains(path));
    if (const auto there = covered_config(want.place); there && is_copy_at_our_path(*there, *ours)) {
      copies.insert(path);
      note_copy(*there, *ours);
    } else if (there && is_arriving && calls_our_plugin(*there)) {
      warn(*there, "will be given back by an uninstall", "install with --adopt");
    }
    look_beside(*ours, is_arriving);
  }

 private:
  [[nodiscard]] std::optional<ConfigTraits> config_at(const Place& place) const {
    const auto* text = draft_->view.text(place.path);
    const Seen& seen = draft_->view.at(place.path);
    if (!seen.movable() || text == nullptr || !*text) return std::nullopt;
    return traits_of(place, seen.file.content, **text);
  }

  /// What an uninstall would leave at our path, if no other installation has a say in that.
  [[nodiscard]] std::optional<ConfigTraits> covered_config(const Place& place) const {
    const auto claims = draft_->claims(place.path);
    if (claims.empty()) return config_at(place);
    const auto& original = claims.front().entry->original;
    if (claims.size() != 1 || claims.front().name != draft_->name || !original || original->adopted)
      return std::nullopt;
    const auto source = draft_->view.bytes_of(place, original->file.content);
    const auto* text = source ? std::get_if<std::string>(&*source) : nullptr;
    return text != nullptr ? traits_of(place, original->file.content, *text) : std::nullopt;
  }

  [[nodiscard]] bool calls_our_plugin(const ConfigTraits& config) const {
    return std::ranges::find_first_of(config.needs.plugins, own_plugins_) != config.needs.plugins.end();
  }

  [[nodiscard]] bool bears_our_name(const ConfigTraits& config) const {
    const std::string ours = bare_name(draft_->name);
    const std::string file = config.place.path.name();
    return !ours.empty() &&
           (ours == bare_name(config.needs.network) || ours == bare_name(file.substr(0, file.rfind('.'))));
  }

  /// A node's own config may chain our plugin, or use it for addresses. It does not begin with it.
  [[nodiscard]] bool runs_on_our_plugin(const ConfigTraits& config) const {
    return own_plugins_.contains(config.main_plugin);
  }

  /// A recipe may also mean to replace the node's own config for a while, so being the same network is not
  /// enough.
  [[nodiscard]] bool is_our_network(const ConfigTraits& config, const ConfigTraits& ours) const {
    return config.needs.network == ours.needs.network && config.main_plugin == ours.main_plugin &&
           (runs_on_our_plugin(config) || bears_our_name(config));
  }

  /// True if its first plugin is ours, and was on the node before any installation placed it.
  [[nodiscard]] bool came_with_our_plugin(const ConfigTraits& config) const {
    if (!runs_on_our_plugin(config)) return false;
    const HostPath binary = draft_->survey->dirs.bin.path / config.main_plugin;
    const auto claims = draft_->claims(binary);
    return claims.empty() ? draft_->view.at(binary).present()
                          : static_cast<bool>(claims.front().entry->original);
  }

  /// One with our very bytes, and no plugin of ours, may have come with the node's image (rule 5).
  [[nodiscard]] bool is_copy_at_our_path(const ConfigTraits& config, const ConfigTraits& ours) const {
    if (config.content.same_bytes(ours.content)) return runs_on_our_plugin(config);
    return came_with_our_plugin(config) || is_our_network(config, ours);
  }

  /// Anybody may write a config for another network on our plugin, or give theirs our name, so neither alone
  /// proves anything. What appears beside our config later, or is restored there, is somebody's own decision.
  void look_beside(const ConfigTraits& ours, bool is_arriving) {
    const auto configs =
        configs_in_runtime_order(*draft_, ours.place.parent()).value_or(std::vector<Place>{});
    for (const Place& place : configs) {
      const auto config = wanted_->paths.contains(place.path) ? std::nullopt : config_at(place);
      if (!config || config->main_plugin != ours.main_plugin ||
          recorded_owner(*draft_, draft_->ahead, place, {}))
        continue;
      const bool runs_on_ours = runs_on_our_plugin(*config);
      const bool looks_like_ours = is_our_network(*config, ours) || (runs_on_ours && bears_our_name(*config));
      if (is_arriving && runs_on_ours && looks_like_ours) {
        take_over(*config);
        note_copy(*config, ours);
      } else if (looks_like_ours || (is_arriving && runs_on_ours && place.path == configs.front().path)) {
        warn(*config, "will stay after an uninstall", "list it under 'generated' and install with --adopt");
      }
    }
  }

  void warn(const ConfigTraits& config, const char* fate, const char* remedy) {
    if (draft_->adopting) return;
    draft_->warnings.push_back(
        fmt::format("{} looks like a config of {}, and {}; if an earlier installer left it, {}",
                    config.place.given.str(), draft_->name, fate, remedy));
  }

  void take_over(const ConfigTraits& config) {
    const FileState& file = draft_->view.at(config.place.path).file;
    draft_->mine_ahead().files[config.place.path] = {
        .place = config.place, .placed = file.content, .original = Original{.file = file, .adopted = true}};
  }

  /// Its plugins and credentials came with it. Any other file at a path of ours may be the node's own.
  void note_copy(const ConfigTraits& config, const ConfigTraits& ours) {
    const NodeDirs& dirs = draft_->survey->dirs;
    for (const std::string& plugin : config.needs.plugins) {
      if (own_plugins_.contains(plugin)) {
        copies.insert(dirs.bin.path / plugin);
      } else if (config.needs.certain.contains(plugin) && !ours.needs.plugins.contains(plugin) &&
                 !cni::plugin_facts().reference.contains(plugin)) {
        draft_->warnings.push_back(fmt::format(
            "the earlier {} called {}, and the recipe's config does not; if another add-on had chained it, "
            "restart that add-on's pod on this node",
            config.place.given.str(), plugin));
      }
    }
    for (const std::string& kubeconfig : config.needs.kubeconfigs) {
      const HostPath path = dirs.net.given.follow(kubeconfig).moved(dirs.net.given, dirs.net.path);
      if (dirs.net.path.contains(path)) copies.insert(path);
    }
  }

  BareDraft* draft_;
  const Wanted* wanted_;
  std::set<std::string> own_plugins_;  ///< Those that the recipe places, and that no other product would.
};

}  // namespace

std::set<HostPath> find_earlier_copies(BareDraft& draft, const Wanted& wanted) {
  if (draft.goal != Goal::Install) return {};
  EarlierInstaller earlier{draft, wanted};
  for (const auto& [path, want] : wanted.paths) {
    if (!want.if_absent && draft.survey->is_config(path)) earlier.look_for(want);
  }
  return std::move(earlier.copies);
}

}  // namespace hosthook
