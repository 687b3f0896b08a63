// What a product leaves besides files of its own: dead sockets, and other configs under new names.

#include <algorithm>

#include "lifecycle/steps.hpp"

namespace hosthook {

void release_sockets(Draft& draft, const std::vector<SocketEntry>& leaving) {
  for (const auto& [path, socket] : draft.node->sockets) {
    const auto entry = std::ranges::find_if(leaving, [&](const SocketEntry& each) {
      return socket.state ? fits_pattern(each.place, path) : each.place.base.contains(path);
    });
    if (entry == leaving.end()) continue;
    if (!socket.state) {
      draft.mine_after().sockets[entry->place.path] = *entry;
      draft.say(Verdict::Held, socket.place, "cannot tell whether it is dead: " + socket.state.error().cause);
    } else if (*socket.state == Liveness::Dead) {
      draft.dead_sockets[path] = socket.place;
      draft.say(Verdict::Removed, socket.place, "a dead socket");
    } else {
      draft.say(Verdict::Kept, socket.place, "a live socket");
    }
  }
  for (const SocketEntry& entry : leaving) {
    const auto doubt = draft.node->doubt_about_base(draft.name, entry.place.base);
    if (!doubt) continue;
    draft.mine_after().sockets[entry.place.path] = entry;
    draft.say(Verdict::Held, entry.place, *doubt);
  }
}

std::vector<RenamedConfig> renamed_configs(const Draft& draft, const Place& net_dir,
                                           const std::string& suffix) {
  std::vector<RenamedConfig> found;
  for (const std::string& name :
       draft.node->disk.listings.at(net_dir.path).value_or(std::vector<std::string>{})) {
    const std::string former = name.substr(0, name.size() - std::min(name.size(), suffix.size()));
    const HostPath path = net_dir.path / name;
    if (!name.ends_with(suffix) || !cni::is_config_name(former) || !draft.view.at(path).is(Kind::File) ||
        !draft.exists_after(path))
      continue;

    RenamedConfig& config =
        found.emplace_back(RenamedConfig{.now = net_dir / name, .former = net_dir / former});
    const std::string text = draft.text_after(path).value_or("").value_or("");
    config.obstacle = cni::defect(former, text).value_or(missing_plugin(draft, text).value_or(""));
    for (const std::string& kubeconfig : cni::needs_of(text).kubeconfigs) {
      const HostPath file = net_dir.path.follow(kubeconfig);
      if (!draft.text_after(file))
        config.obstacle = "it names the kubeconfig " + file.str() + ", which is missing";
    }
    const auto there = draft.image_after(config.former);
    // A killed run may have made the copy already.
    const bool copied = there && there->content == draft.view.at(path).file.content;
    if (draft.exists_after(config.former.path) && !copied)
      config.obstacle = "the name " + former + " is taken";
  }
  return found;
}

void rename_back(Draft& draft, const RenamedConfig& config) {
  const Image image = draft.view.image(config.now);
  draft.set_aside(config.now, image, "the name that a product had given " + config.former.path.name());
  if (!draft.exists_after(config.former.path))
    draft.edits[config.former.path] = {.place = config.former, .image = image};
  draft.edits[config.now.path] = {.place = config.now, .withdraws = true};
  draft.say(Verdict::Restored, config.former, "it had been renamed to " + config.now.path.name());
}

void undo_renames(Draft& draft, const std::vector<Rename>& renames) {
  const Place net_dir = draft.mine_ahead().net_dir;
  for (const auto& [suffix, only_if_no_config] : renames) {
    const bool emptied =
        !draft.edits.empty() && draft.configs_after(net_dir).map(&std::vector<Place>::empty).value_or(false);
    if (only_if_no_config && !emptied) continue;
    for (const RenamedConfig& config : renamed_configs(draft, net_dir, suffix)) {
      config.obstacle.empty() ? rename_back(draft, config)
                              : draft.say(Verdict::Kept, config.now, "not renamed back: " + config.obstacle);
    }
  }
}

std::vector<FileEntry> renamed_copies(const Draft& draft, const FileEntry& entry) {
  std::vector<FileEntry> copies;
  if (!draft.node->is_config(entry.place.path)) return copies;
  for (const std::string& suffix : draft.node->rename_suffixes) {
    const Place place = entry.place.parent() / (entry.place.path.name() + suffix);
    const Seen& seen = draft.view.at(place.path);
    if (seen.is(Kind::File) && entry.is_ours(seen.file.content) && draft.claims(place.path).empty()) {
      copies.push_back({.place = place, .placed = seen.file.content});
    }
  }
  return copies;
}

}  // namespace hosthook
