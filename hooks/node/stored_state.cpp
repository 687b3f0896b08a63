#include "node/stored_state.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/sha256.hpp"

namespace hosthook {
namespace {

struct Folder {
  std::optional<Dir> dir;
  std::vector<std::string> names;  ///< Without temp files.
};

Result<Folder> open_folder(const Node& node, const Place& place, StoredState& stored) {
  Folder folder;
  folder.dir = TRY(node.root.open(place));
  if (!folder.dir) return folder;
  stored.folders.push_back(place);
  const std::string temp_prefix = node.dirs.state.temp_prefix();
  for (std::string& name : TRY(folder.dir->list())) {
    if (name.starts_with(temp_prefix)) {
      stored.litter.push_back(place / name);
    } else {
      folder.names.push_back(std::move(name));
    }
  }
  return folder;
}

/// Reads a record, which must call itself `expected`.
template <class Record>
Result<Record> load(const Dir& dir, const std::string& file, Result<Record> (*parse)(std::string_view),
                    std::string Record::* own_name, const std::string& expected) {
  auto record = dir.open_file(file)
                    .and_then([](const Fd& opened) { return opened.read_all(limits::kRecordBytes); })
                    .and_then(parse);
  if (record && (*record).*own_name != expected) {
    record = fail(Errc::BadInput, {}, fmt::format("it is the record of '{}'", (*record).*own_name),
                  "give it its own name back, or move it out of the state directory if it is a copy");
  }
  if (!record)
    record.error().what = fmt::format("cannot load {}; nothing was changed", (dir.path() / file).str());
  return record;
}

Result<> load_manifests(const Node& node, StoredState& stored) {
  const auto [dir, files] = TRY(open_folder(node, node.dirs.state.manifests(), stored));
  if (!dir) return {};
  for (const std::string& file : files) {
    if (!file.ends_with(StateLayout::kManifestSuffix)) continue;
    const std::string name = file.substr(0, file.rfind('.'));
    stored.ledger[name] = TRY(load(*dir, file, parse_manifest, &Manifest::name, name));
    stored.written[name] = TRY(dir->stat(file)).value_or(Stat{}).attributes.times.value_or(Times{}).modified;
    // A pattern with no beginning is at least as old as the manifest that has it.
    for (auto& [path, pattern] : stored.ledger[name].generated) {
      if (!pattern.began) pattern.began = {.time = stored.written[name], .exact = false};
    }
  }
  return {};
}

Result<> load_set_aside(const Node& node, StoredState& stored) {
  const Place top = node.dirs.state.set_aside();
  for (const std::string& id : TRY(open_folder(node, top, stored)).names) {
    const auto [dir, files] = TRY(open_folder(node, top / id, stored));
    if (!dir) continue;
    if (std::ranges::binary_search(files, StateLayout::kRecordName)) {
      stored.set_aside.push_back(
          TRY(load(*dir, StateLayout::kRecordName, parse_set_aside, &SetAside::id, id)));
    } else if (std::ranges::all_of(files, is_sha256)) {
      for (const std::string& file : files) stored.litter.push_back(top / id / file);
      stored.litter_folders.push_back(top / id);
    }
  }
  return {};
}

/// The identity of the directory that `path` leads to now, and where that is. Empty if there is none.
std::optional<std::pair<HostPath, std::string>> identify(const Root& root, const HostPath& path) {
  const auto resolved = root.resolve(path);
  if (!resolved || !resolved->is_directory()) return std::nullopt;
  const auto dir = root.open(Place::at(resolved->path));
  if (!dir || !*dir) return std::nullopt;
  return std::pair{resolved->path, (*dir)->identity()};
}

/// A base can be reached by another path than the recorded one: a container's mount hides symlinks that
/// the host sees. The manifest follows, but only to the very same directory.
void follow_bases(const Root& root, Manifest& manifest) {
  for (const auto& [base, identity] : std::map{manifest.bases}) {
    std::vector routes{base};
    for (const Place& dir : {manifest.bin_dir, manifest.net_dir}) {
      if (dir.path == base) routes.push_back(dir.given);
    }
    for (const HostPath& route : routes) {
      const auto found = identify(root, route);
      if (!found || found->second != identity) continue;
      if (found->first != base) manifest.move_base(base, found->first);
      break;
    }
  }
}

/// A base that was deleted, or deleted and made again, has lost our files, and that is clean. A base that
/// this process cannot see has not, and looks the same. The mounts tell them apart.
Result<> find_doubts(const Node& node, const Manifest& manifest, StoredState& stored) {
  std::set<HostPath> bases;
  for (const Place& base : manifest.base_places()) bases.insert(base.path);
  const bool narrow_mounts = TRY(node.root.is_mount_point(node.dirs.state.top.path));
  for (const HostPath& base : bases) {
    const auto found = identify(node.root, base);
    const auto recorded = manifest.bases.find(base);
    if (!found && narrow_mounts && !node.root.is_mounted_in(base).value_or(false)) {
      stored.doubts[manifest.name][base] = base.str() + " is not visible here; mount it, or run on the host";
    } else if (found && recorded != manifest.bases.end() && found->second != recorded->second &&
               node.root.is_mount_point(found->first).value_or(true)) {
      stored.doubts[manifest.name][base] =
          "what is mounted at " + base.str() + " is not the recorded directory";
    }
  }
  return {};
}

}  // namespace

Result<StoredState> load_stored_state(const Node& node) {
  StoredState stored;
  TRY(open_folder(node, node.dirs.state.top, stored));
  TRY(load_manifests(node, stored));
  TRY(load_set_aside(node, stored));
  for (std::string& name : TRY(open_folder(node, node.dirs.state.backups(), stored)).names) {
    stored.backups.insert(std::move(name));
  }
  for (auto& [name, manifest] : stored.ledger) {
    follow_bases(node.root, manifest);
    TRY(find_doubts(node, manifest, stored));
  }
  return stored;
}

}  // namespace hosthook
