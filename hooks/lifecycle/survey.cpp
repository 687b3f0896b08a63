#include "lifecycle/survey.hpp"

#include "base/sha256.hpp"
#include "base/time.hpp"
#include "node/observer.hpp"
#include "recipe/built_in.hpp"

namespace hosthook {
namespace {

class Surveyor {
 public:
  Surveyor(const Node& node, StoredState stored)
      : node_{&node},
        observer_{node.root},
        survey_{.dirs = node.dirs,
                .stored = std::move(stored),
                .temp_prefix = node.temp_prefix(),
                .now = utc_now()} {
    add_net_dir(node.dirs.net);
    for (const Place& dir : node.dirs.other_nets) add_net_dir(dir);
    for (const Place& dir : node.dirs.searched) observer_.see_bin_dir(dir);
  }

  void see_installations(const std::vector<std::string>& names) {
    std::vector<Place> backups;
    for (const std::string& name : survey_.stored.backups)
      backups.push_back(survey_.dirs.state.backups() / name);
    observer_.see(backups);
    for (const std::string& name : names) {
      if (const auto found = survey_.stored.ledger.find(name); found != survey_.stored.ledger.end())
        see(found->second);
    }
    // Configs that may come back from any manifest: what they call decides what is held.
    for (const auto& [name, manifest] : survey_.stored.ledger) {
      for (const auto& [path, entry] : manifest.files) {
        if (!survey_.is_config(path)) continue;
        for (const Content& version : entry.versions())
          read_stored(path, survey_.dirs.state.backups(), version);
        if (entry.original) read_stored(path, survey_.dirs.state.backups(), entry.original->file.content);
      }
    }
    if (!names.empty()) survey_.caches = read_caches(*node_);
    if (survey_.stored.ledger.empty()) return;
    for (const Recipe& product : built_in_recipes(variables_of(node_->dirs))) {
      for (const Rename& rename : product.renames) {
        if (!rename.only_if_no_config) survey_.rename_suffixes.insert(rename.suffix);
      }
    }
  }

  void see(const Wanted& wanted) {
    std::vector<Place> places;
    for (const auto& [path, want] : wanted.paths) {
      places.push_back(want.place);
      if (survey_.is_config(path)) read_link_target(path, want.image.content);
    }
    see_with_directories(places);
    add_sockets(wanted.sockets);
    for (const auto& [path, pattern] : wanted.generated) see_pattern(pattern.place, pattern.signature);
  }

  void see(const SetAside& record) {
    const Place folder = survey_.dirs.state.set_aside() / record.id;
    observer_.list(folder);
    std::vector<Place> places;
    for (const AsideItem& item : record.items) {
      places.push_back(item.place);
      if (item.file.content.kind == Kind::File) places.push_back(folder / item.file.content.sha256);
      if (!cni::is_config_name(item.place.path.name()) || item.place.path.parent() != item.place.base)
        continue;
      add_net_dir(item.place.parent());
      read_stored(item.place.path, folder, item.file.content);
    }
    see_with_directories(places);
  }

  Result<Survey> finish() && {
    survey_.sockets = probe_sockets(*node_, socket_patterns_);
    survey_.disk = TRY(std::move(observer_).finish());
    return std::move(survey_);
  }

 private:
  void add_net_dir(const Place& dir) {
    if (survey_.net_dirs.emplace(dir.path, dir).second) observer_.see_net_dir(dir);
  }

  /// Listings show whether a directory will be empty, and the temp files of a killed run.
  void see_with_directories(const std::vector<Place>& places) {
    observer_.see(places);
    for (const Place& place : places) {
      if (observer_.snapshot().at(place.path).is(Kind::Directory)) observer_.list(place);
      observer_.list(place.parent());
      for (const Place& dir : observer_.snapshot().lineage(place)) observer_.list(dir);
    }
  }

  void see_pattern(const Place& pattern, const Signature& signature) {
    observer_.see_matches(pattern, !signature.empty());
    see_with_directories({pattern});
  }

  void add_sockets(const std::map<HostPath, SocketEntry>& patterns) {
    for (const auto& [path, pattern] : patterns) {
      observer_.see({pattern.place});
      socket_patterns_.push_back(pattern.place);
    }
  }

  void read_link_target(const HostPath& config, const Content& content) {
    if (content.kind == Kind::Symlink) observer_.read_text(config.parent().follow(content.target));
  }

  void read_stored(const HostPath& config, const Place& folder, const Content& content) {
    read_link_target(config, content);
    if (content.kind == Kind::File) observer_.read_text(folder.path / content.sha256);
  }

  void see_pins(const std::string& name, Manager manager) {
    const auto& database = survey_.packages[name] = pkgdb::read_database(node_->root, manager);
    if (database && database->list) see_with_directories({database->list->place});
  }

  void see(const Manifest& manifest) {
    if (manifest.pins) see_pins(manifest.name, manifest.pins->manager);
    add_net_dir(manifest.net_dir);
    observer_.see_bin_dir(manifest.bin_dir);
    std::set bases = manifest.base_places();
    bases.insert(manifest.net_dir);
    for (const Place& base : bases) {
      const auto now = node_->locate(base.given);
      if (!now) continue;
      survey_.leads_to[base.given] = now->path;
      if (base.given == manifest.net_dir.given) add_net_dir(*now);
    }
    for (const auto& [path, config] : manifest.chained) add_net_dir(config.place.parent());
    see_with_directories(manifest.places());
    add_sockets(manifest.sockets);
    for (const auto& [path, entry] : manifest.files) {
      if (entry.kubeconfig) observer_.read_text(path);
    }
    for (const auto& [path, pattern] : manifest.generated) see_pattern(pattern.place, pattern.signature);
  }

  const Node* node_;
  Observer observer_;
  Survey survey_;
  std::vector<Place> socket_patterns_;
};

}  // namespace

std::optional<Source> Survey::stored_copy(const Place& folder, const Content& content) const {
  if (content.kind != Kind::File) return Source{};
  const Place copy = folder / content.sha256;
  const Seen& seen = disk.at(copy.path);
  if (!seen.present() || !seen.file.content.same_bytes(content)) return std::nullopt;
  const auto text = disk.texts.find(copy.path);
  if (text != disk.texts.end() && text->second) return *text->second;
  return HostSource{.place = copy, .stamp = seen.stamp};
}

bool Survey::is_config(const HostPath& path) const {
  return cni::is_config_name(path.str()) && net_dirs.contains(path.parent());
}

std::optional<std::string> Survey::doubt_about_base(const std::string& name, const HostPath& base) const {
  const auto doubts = stored.doubts.find(name);
  if (doubts == stored.doubts.end() || !doubts->second.contains(base)) return std::nullopt;
  return doubts->second.at(base);
}

std::optional<std::string> Survey::doubt(const std::string& name, const Place& place) const {
  if (auto why = doubt_about_base(name, place.base)) return why;
  const Seen& seen = disk.at(place.path);
  if (!seen.blocked()) return std::nullopt;
  return seen.obstacle.code == Errc::Obstructed ? seen.obstacle.cause + ", which has to go first"
                                                : seen.obstacle.what + ": " + seen.obstacle.cause;
}

std::vector<Place> Survey::temp_files() const {
  std::vector<Place> found;
  for (const auto& [dir, names] : disk.listings) {
    if (!names || dirs.state.top.path.contains(dir)) continue;
    for (const std::string& name : *names) {
      if (name.starts_with(temp_prefix) && name.ends_with(".tmp")) found.push_back(Place::at(dir) / name);
    }
  }
  return found;
}

Result<Survey> survey(const Node& node, StoredState stored, const std::vector<std::string>& names,
                      const Wanted& wanted) {
  Surveyor surveyor{node, std::move(stored)};
  surveyor.see(wanted);
  surveyor.see_installations(names);
  return std::move(surveyor).finish();
}

Result<Survey> survey(const Node& node, StoredState stored, const SetAside& record) {
  Surveyor surveyor{node, std::move(stored)};
  surveyor.see(record);
  return std::move(surveyor).finish();
}

}  // namespace hosthook
