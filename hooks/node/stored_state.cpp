#include "node/stored_state.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/sha256.hpp"
#include "node/bases.hpp"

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

Failure cannot_load(const Dir& dir, const std::string& file, Error error) {
  error.what = fmt::format("cannot load {}; nothing was changed", (dir.path() / file).str());
  return Failure{std::move(error)};
}

template <class Record>
Result<Record> load(const Dir& dir, const std::string& file, Result<Record> (*parse)(std::string_view)) {
  auto record = dir.open_file(file)
                    .and_then([](const Fd& opened) { return opened.read_all(limits::kRecordBytes); })
                    .and_then(parse);
  if (!record) return cannot_load(dir, file, record.error());
  return record;
}

/// The same for a record that must call itself `expected`.
template <class Record>
Result<Record> load(const Dir& dir, const std::string& file, Result<Record> (*parse)(std::string_view),
                    std::string Record::* own_name, const std::string& expected) {
  Record record = TRY(load(dir, file, parse));
  if (record.*own_name == expected) return record;
  return cannot_load(
      dir, file,
      {.code = Errc::BadInput,
       .cause = fmt::format("it is the record of '{}'", record.*own_name),
       .remedy = "give it its own name back, or move it out of the state directory if it is a copy"});
}

/// One that has no manifest was left by a killed run, or by an uninstall with release 0.1.0.
Result<> load_older_network(const Node& node, const Dir& dir, const std::string& file, StoredState& stored) {
  const auto owner = stored.ledger.find(file.substr(0, file.rfind('.')));
  if (owner == stored.ledger.end()) {
    stored.litter.push_back(node.dirs.state.manifests() / file);
  } else if (owner->second.older_network.empty()) {
    owner->second.older_network = TRY(load(dir, file, parse_older_network));
  }
  return {};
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
  for (const std::string& file : files) {
    if (file.ends_with(StateLayout::kOlderNetworkSuffix)) TRY(load_older_network(node, *dir, file, stored));
  }
  return {};
}

Result<> load_set_aside_folder(const Node& node, const std::string& id, StoredState& stored) {
  const Place folder = node.dirs.state.set_aside() / id;
  const auto [dir, files] = TRY(open_folder(node, folder, stored));
  if (!dir) return {};
  if (std::ranges::binary_search(files, StateLayout::kRecordName)) {
    stored.set_aside.push_back(TRY(load(*dir, StateLayout::kRecordName, parse_set_aside, &SetAside::id, id)));
  } else if (std::ranges::all_of(files, is_sha256)) {
    for (const std::string& file : files) stored.litter.push_back(folder / file);
    stored.litter_folders.push_back(folder);
  }
  return {};
}

Result<> load_set_aside(const Node& node, StoredState& stored) {
  for (const std::string& id : TRY(open_folder(node, node.dirs.state.set_aside(), stored)).names) {
    auto loaded = load_set_aside_folder(node, id, stored);
    if (loaded) continue;
    loaded.error().remedy = fmt::format(
        "repair that record, or copy the files beside it back by hand; restore {} --discard gives them up",
        id);
    stored.unreadable_set_aside.emplace(id, loaded.error());
  }
  return {};
}

}  // namespace

Result<StoredState> load_stored_state(const Node& node) {
  StoredState stored;
  const auto top = TRY(open_folder(node, node.dirs.state.top, stored)).dir;
  stored.read_only = top && top->read_only();
  TRY(load_manifests(node, stored));
  TRY(load_set_aside(node, stored));
  for (std::string& name : TRY(open_folder(node, node.dirs.state.backups(), stored)).names) {
    stored.backups.insert(std::move(name));
  }
  TRY(find_bases(node, stored));
  return stored;
}

}  // namespace hosthook
