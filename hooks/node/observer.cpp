#include "node/observer.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>

#include "base/limits.hpp"
#include "base/sha256.hpp"
#include "cni/config.hpp"
#include "host/disks.hpp"
#include "host/local.hpp"

namespace hosthook {
namespace {

Result<Seen> inspect(DirCursor& cursor, const Place& place) {
  Seen seen;
  Place parent = place.parent();
  auto dir = TRY(cursor.open(parent));
  if (dir) {
    if (auto found = TRY(dir->inspect(place.path.name()))) {
      seen = {.state = Seen::State::Present, .file = std::move(found->file), .stamp = found->stamp};
    }
  }
  while (!dir) {
    parent = parent.parent();
    dir = TRY(cursor.open(parent));
  }
  seen.read_only = dir->read_only();
  return seen;
}

}  // namespace

void Observer::see_base(const HostPath& base) {
  if (snapshot_.bases.contains(base)) return;
  SeenBase& seen = snapshot_.bases[base];
  // A base that cannot be opened counts as there: each path below it then reports the obstacle.
  for (seen.deepest = base;; seen.deepest = seen.deepest.parent()) {
    const auto dir = root_->open(Place::at(seen.deepest));
    if (!dir) return;
    if (!*dir) continue;
    seen.on_disk = path_on_own_disk(*root_, base).value_or(std::nullopt);
    if (seen.deepest == base) seen.identity = (*dir)->identity();
    return;
  }
}

void Observer::see(const std::vector<Place>& places) {
  std::vector<std::pair<Place, Seen*>> todo;
  const auto add = [&](const Place& place) {
    if (snapshot_.missing.contains(place.path)) return;
    const auto [slot, added] = snapshot_.paths.try_emplace(place.path);
    if (added) todo.emplace_back(place, &slot->second);
  };
  for (const Place& place : places) {
    see_base(place.base);
    for (const Place& dir : snapshot_.lineage(place)) add(dir);
    add(place);
  }
  local::in_parallel(todo.size(), [&](const local::NextIndex& next) {
    DirCursor cursor{*root_};
    while (const auto index = next()) {
      const auto& [place, slot] = todo[*index];
      auto seen = inspect(cursor, place);
      *slot = seen ? *std::move(seen) : Seen{.state = Seen::State::Blocked, .obstacle = seen.error()};
    }
  });
  for (const auto& [place, slot] : todo) {
    if (!slot->absent()) continue;
    snapshot_.missing[place.path] = slot->read_only;
    snapshot_.paths.erase(place.path);
  }
}

const Result<std::vector<std::string>>& Observer::list(const Place& dir) {
  const auto [slot, added] = snapshot_.listings.try_emplace(dir.path);
  if (added) {
    slot->second = root_->open(dir).and_then([](const std::optional<Dir>& opened) {
      return opened ? opened->list() : std::vector<std::string>{};
    });
  }
  return slot->second;
}

void Observer::read_text(const HostPath& path) {
  if (snapshot_.texts.contains(path)) return;
  auto text = root_->read(path, limits::kConfigBytes);
  if (!text) {
    snapshot_.texts.emplace(path, Failure{text.error()});
  } else if (auto& bytes = *text) {
    snapshot_.texts.emplace(path, *std::move(bytes));
  } else if (snapshot_.at(path).is(FileType::Symlink) &&
             root_->is_mount_point(path.parent()).value_or(true)) {
    snapshot_.texts.emplace(path, fail(Errc::Obstructed, "cannot read " + path.str(),
                                       "it is a symlink whose target is missing, or not mounted here"));
  }
}

void Observer::see_net_dir(const Place& dir) {
  const auto see_configs = [&](const Place& in) {
    std::vector<Place> configs;
    for (const std::string& name : list(in).value_or(std::vector<std::string>{})) {
      if (cni::is_config_name(name) || cni::is_disabled_config_name(name)) configs.push_back(in / name);
    }
    see(configs);
    for (const Place& config : configs) read_text(config.path);
    return configs;
  };
  see_base(dir.base);
  // Any directory may hold the parts of a list, which this run may yet place, convert or give back.
  for (const std::string& name : list(dir).value_or(std::vector<std::string>{})) {
    if (root_->kind_of(dir.path / name).value_or(std::nullopt) != FileType::File) see_configs(dir / name);
  }
  for (const Place& config : see_configs(dir)) {
    const auto text = snapshot_.texts.find(config.path);
    if (text == snapshot_.texts.end() || !text->second) continue;
    const std::string parts = cni::parts_dir(config.path.name(), *text->second);
    if (!parts.empty() && !snapshot_.at(dir.path / parts).absent()) see({dir / parts});
    if (cni::is_config_name(config.path.str())) continue;
    for (const std::string& kubeconfig : cni::needs_of(*text->second).kubeconfigs)
      read_text(dir.path.follow(kubeconfig));  // For reviving it.
  }
}

void Observer::read_every_file(const Place& dir) {
  std::vector<Place> files;
  for (const std::string& name : list(dir).value_or(std::vector<std::string>{})) files.push_back(dir / name);
  see(files);
  for (const Place& file : files) {
    if (snapshot_.at(file.path).is(FileType::File)) read_text(file.path);
  }
}

void Observer::see_bin_dir(const Place& dir) {
  see_base(dir.base);
  if (!bin_dirs_.insert(dir.path).second) return;
  const auto& names = list(dir);
  const auto opened = root_->open(dir);
  if (!names || !opened || !*opened) return;
  for (const std::string& name : *names) {
    if (auto target = (*opened)->read_link(name)) snapshot_.links[dir.path / name] = *std::move(target);
  }
}

Result<std::vector<Place>> Observer::step(const Place& dir, const std::string& name) {
  const auto& names = list(dir);
  if (!names) return Failure{names.error()};
  std::vector<Place> found;
  for (const std::string& candidate : *names) {
    if (!name_matches(name, candidate)) continue;
    const Place& match = found.emplace_back(dir / candidate);
    // No record could hold a longer path (rule 15).
    if (std::max(match.path.str().size(), match.given.str().size()) >= PATH_MAX)
      return os_error(ENAMETOOLONG, "cannot list " + dir.path.str());
  }
  return found;
}

Result<Matches> Observer::find(const Place& pattern) {
  const auto names = pattern.path.names_below(pattern.base);
  Matches matches{.paths = {pattern.top()}};
  for (const std::string& name : names) {
    const bool wild = name.find('*') != std::string::npos;
    for (const Place& dir : std::exchange(matches.paths, {})) {
      const auto found = TRY(step(dir, name));
      matches.paths.insert(matches.paths.end(), found.begin(), found.end());
    }
    if (&name == &names.back()) break;
    // A wildcard leads only into real directories. A symlink or mount that the recipe names is an obstacle.
    std::erase_if(matches.paths, [&](const Place& dir) {
      const auto opened = root_->open(dir);
      return opened ? !opened->has_value() : wild && opened.error().code == Errc::Obstructed;
    });
    matches.on_the_way.insert(matches.on_the_way.end(), matches.paths.begin(), matches.paths.end());
  }
  return matches;
}

void Observer::see_matches(const Place& pattern, bool texts) {
  see({pattern});
  const auto& matches = snapshot_.matches.insert_or_assign(pattern.path, find(pattern)).first->second;
  if (!matches) return;
  see(matches->paths);
  for (const Place& match : matches->paths) {
    if (texts) read_text(match.path);
    if (snapshot_.at(match.path).is(FileType::Directory)) list(match);
  }
}

Result<Snapshot> Observer::finish() && {
  for (const auto& [path, text] : snapshot_.texts) {
    const Seen& seen = snapshot_.at(path);
    if (text && seen.is(FileType::File) && seen.file.content.sha256 != sha256_of(*text)) {
      return changed_meanwhile(path.str());
    }
  }
  return std::move(snapshot_);
}

}  // namespace hosthook
