// The files of a snapshot. Only hashes and the names of plugins leave this file, never what a file says.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/sha256.hpp"
#include "cni/config.hpp"
#include "compare/capture.hpp"
#include "compare/ordinary.hpp"
#include "node/caches.hpp"
#include "node/observer.hpp"
#include "node/sockets.hpp"
#include "observe/payload.hpp"
#include "recipe/built_in.hpp"

namespace hosthook::compare {
namespace {

/// Neither the layout nor the order of the keys bears on it.
std::string hash_of_json(const Json& value) { return sha256_of(nlohmann::json(value).dump()); }

ConfigEntry read_entry(Json entry, const NodeState& state) {
  ConfigEntry read{.type = string_at(entry, "type"),
                   .sha256 = hash_of_json(entry),
                   .calls = cni::needs_of(dump_json(entry)).certain};
  if (entry.is_object()) entry.erase("delegates");
  cni::Needs needs = cni::needs_of(dump_json(entry));
  for (const std::string& kubeconfig : needs.kubeconfigs)
    needs.paths.insert(state.net_dir.follow(kubeconfig));
  for (const HostPath& path : needs.paths) {
    if (state.find({.kind = kFile, .name = path.str()}) != nullptr) read.files.insert(path.str());
  }
  return read;
}

/// Empty for JSON that is no CNI config, such as a plugin's own settings.
Shared<Config> read_config(Json json, const NodeState& state) {
  const bool is_list = json_at(json, "plugins").is_array();
  if (!is_list && string_at(json, "type").empty()) return {};
  const cni::Needs needs = cni::needs_of(dump_json(json));
  Config config{.network = needs.network, .bridges = needs.bridges};
  for (const Json& entry : is_list ? json["plugins"] : Json::array({json}))
    config.entries.push_back(read_entry(entry, state));
  if (is_list) json.erase("plugins");
  config.sha256 = hash_of_json(is_list ? json : Json{});
  return config;
}

Item item_of(const FileState& file) {
  const Content& content = file.content;
  Item item{.facts = {{"owner", fmt::format("{}:{}", file.attributes.uid, file.attributes.gid)}}};
  if (content.kind == FileType::Symlink) {
    item.facts.insert({{"type", "symlink"}, {"target", storable(content.target)}});
    return item;
  }
  item.facts["mode"] = fmt::format("{:04o}", content.mode);
  if (content.kind == FileType::File) item.facts.insert({{"type", "file"}, {"sha256", content.sha256}});
  if (content.kind == FileType::Directory) item.facts["type"] = "directory";
  if (content.kind == FileType::Special) item.facts["type"] = "special";
  return item;
}

class FileWalk {
 public:
  FileWalk(const Node& node, NodeState& state) : node_{&node}, state_{&state}, observer_{node.root} {}

  Result<> run() {
    std::vector<Place> dirs;
    for (const HostPath& path : state_->directories()) add_top(path, dirs);
    while (!dirs.empty()) dirs = TRY(add_children_of(dirs));
    add_sockets();
    for (const Place& place : maybe_configs_) add_config(place);
    return {};
  }

 private:
  static Object object_of(const Place& place) { return {.kind = kFile, .name = storable(place.given.str())}; }

  /// The directories that every snapshot covers are no items themselves, since they never go (rule 8).
  void add_top(const HostPath& path, std::vector<Place>& dirs) {
    const auto top = node_->locate(path);
    if (!top) {
      state_->unknown[object_of(Place::at(path))] = top.error().cause;
    } else if (!state_->paths.contains(path) || path == state_->bin_dir || path == state_->net_dir) {
      dirs.push_back(*top);
    } else if (node_->root.kind_of(path).value_or(FileType::Directory) == FileType::Directory) {
      state_->items[object_of(*top)].facts = {{"type", "directory"}};
      dirs.push_back(*top);
    } else {
      add({{.given = path, .base = top->path.parent(), .path = top->path}});
    }
  }

  /// Returns the directories among them.
  Result<std::vector<Place>> add_children_of(const std::vector<Place>& dirs) {
    std::vector<Place> children;
    for (const Place& dir : dirs) {
      const auto& names = observer_.list(dir);
      if (!names) state_->unknown[object_of(dir)] = names.error().cause;
      for (const std::string& name : names.value_or(std::vector<std::string>{})) {
        const Place child = dir / name;
        // A directory that is covered by itself has a walk of its own.
        if (comes_and_goes(kFile, child.given.str()) || child.path == node_->dirs.state.top.path ||
            tops_.contains(child.given))
          continue;
        children.push_back(child);
      }
      if (state_->items.size() + children.size() > limits::kPaths) {
        return fail(
            Errc::BadInput, "cannot take a snapshot",
            fmt::format("with {}, it would have more than {} files", dir.top().given.str(), limits::kPaths),
            "give --path a smaller directory");
      }
    }
    return add(children);
  }

  std::vector<Place> add(const std::vector<Place>& places) {
    observer_.see(places);
    std::vector<Place> dirs;
    for (const Place& place : places) {
      const Seen& seen = observer_.snapshot().at(place.path);
      if (seen.present()) {
        if (!only_holds_others(kFile, place.given.str()))
          state_->items[object_of(place)] = item_of(seen.file);
      } else if (seen.blocked() && node_->root.is_mount_point(place.path).value_or(false)) {
        state_->items[object_of(place)].facts = {{"type", "mount"}};
      } else if (seen.blocked() && node_->root.kind_of(place.path).value_or(FileType::File)) {
        state_->unknown[object_of(place)] = seen.obstacle->cause;  // Unless it has gone meanwhile.
      }
      if (seen.is(FileType::Directory)) dirs.push_back(place);
      if (seen.movable() && state_->net_dir.contains(place.given)) maybe_configs_.push_back(place);
    }
    return dirs;
  }

  void add_sockets() {
    std::vector<Place> patterns;
    const Place& kubelet = node_->dirs.kubelet;
    for (const Recipe& recipe : built_in_recipes(variables_of(node_->dirs))) {
      if (recipe.name != "kubelet-sockets") continue;
      for (const SocketRule& rule : recipe.sockets) {
        patterns.push_back({.given = rule.where.path,
                            .base = kubelet.path,
                            .path = rule.where.path.moved(kubelet.given, kubelet.path)});
      }
    }
    for (const auto& [path, socket] : probe_sockets(*node_, patterns)) {
      if (socket.state) {
        state_->items[object_of(socket.place)].facts = {{"type", "socket"}};
      } else {
        state_->unknown[object_of(socket.place)] = socket.state.error().cause;
      }
    }
  }

  /// A config that a product has renamed may have any name, so its text decides.
  void add_config(const Place& place) {
    const auto read = node_->root.read(place.path, limits::kConfigBytes);
    const auto text = read.value_or(std::nullopt);
    const bool is_loaded = place.given.parent() == state_->net_dir ? cni::is_config_name(place.path.name())
                                                                   : cni::is_part_name(place.path.name());
    Item& item = state_->items.at(object_of(place));
    // The runtime follows a symlink, so what it leads to counts, whatever that is.
    if (is_loaded && item.fact("type") == "symlink") {
      if (!read) state_->unknown[object_of(place)] = read.error().cause;
      if (text) item.facts["sha256"] = sha256_of(*text);
    }
    auto json = cni::parse_config(text.value_or(""));
    // No runtime loads a config with a byte order mark, and bytes that are not UTF-8 do not survive parsing.
    if (!text || !json || !json->is_object()) return;
    if (!text->starts_with(cni::kByteOrderMark) && is_utf8(*text)) item.facts["sha256"] = hash_of_json(*json);
    if (is_loaded || json->contains("cniVersion") || json->contains("plugins"))
      item.config = read_config(*std::move(json), *state_);
  }

  const Node* node_;
  NodeState* state_;
  Observer observer_;
  std::set<HostPath> tops_ = state_->directories();
  std::vector<Place> maybe_configs_;
};

}  // namespace

Result<> capture_files(const Node& node, NodeState& state) { return FileWalk{node, state}.run(); }

}  // namespace hosthook::compare
