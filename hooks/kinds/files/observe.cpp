#include <algorithm>

#include <fmt/format.h>

#include "base/yaml.hpp"
#include "node/prerequisites.hpp"
#include "observe/locator.hpp"
#include "observe/surveyor.hpp"
#include "recipe/built_in.hpp"

namespace hosthook {
namespace {

/// `lines` has the recipe's line for each path.
Result<> check_none_below_a_file(const FilesKind::Wishes& wishes, const std::map<HostPath, int>& lines) {
  for (const auto& [path, line] : lines) {
    for (HostPath above = path.parent(); !above.is_root(); above = above.parent()) {
      const auto other = wishes.paths.find(above);
      if (other == wishes.paths.end() || other->second.image->content.kind == FileType::Directory) continue;
      return error_at(line, fmt::format("{} is below the file of line {}", path.str(), lines.at(above)));
    }
  }
  return {};
}

/// A config arrives after what it calls (rule 3), so it waits for whatever its plugin waits for.
void make_configs_wait(FilesKind::Wishes& wishes, const HostPath& bin_dir) {
  for (auto& [path, want] : wishes.paths) {
    for (const std::string& name : want.called_plugins()) {
      const auto plugin = wishes.paths.find(bin_dir / name);
      if (plugin != wishes.paths.end() && plugin->second.when) want.when = plugin->second.when;
    }
  }
}

void see_backups(Surveyor& surveyor) {
  const Survey& survey = surveyor.survey;
  const Place folder = survey.dirs.state.backups();
  std::vector<Place> backups;
  for (const std::string& name : survey.stored.backups) backups.push_back(folder / name);
  surveyor.observer.see(backups);
  // Configs may come back from any manifest, and what they call decides what is held.
  for (const auto& [name, manifest] : survey.stored.ledger) {
    for (const auto& [path, entry] : manifest.files) {
      if (!survey.is_config(path)) continue;
      for (const Content& version : entry.versions()) surveyor.read_stored_config(path, folder, version);
      if (entry.original) surveyor.read_stored_config(path, folder, entry.original->file.content);
    }
  }
}

/// Empty if it is met.
std::string why_it_is_unmet(const Node& node, const Prerequisite& when) {
  const auto fault = fault_of(node.root, when);
  if (!fault) return "cannot be tried: " + fault.error().cause;
  const bool out_of_sight = *fault && when.port == 0 && has_narrow_mounts(node) &&
                            !node.root.is_mounted_in(when.path()).value_or(true);
  return out_of_sight ? "is in no directory that this container mounts" : fault->value_or("");
}

/// A config that has appeared is upgraded at once, so the plugins that it calls cannot wait either (rule 3).
std::set<HostPath> plugins_needed_now(const Surveyor& surveyor) {
  std::set<HostPath> plugins;
  for (const auto& [path, want] : surveyor.wanted->paths) {
    if (!want.when || !surveyor.survey.is_config(path)) continue;
    const Seen& seen = surveyor.observer.snapshot().at(path);
    const auto records_it = [&](const Manifest* manifest) {
      return manifest->files.contains(want.place.path);
    };
    const bool has_appeared = seen.present() && (seen.file.content == want.image->content ||
                                                 std::ranges::any_of(surveyor.manifests, records_it));
    if (!has_appeared) continue;
    for (const std::string& name : want.called_plugins())
      plugins.insert(surveyor.survey.dirs.bin.path / name);
  }
  return plugins;
}

void try_prerequisites(Surveyor& surveyor) {
  if (surveyor.focus.goal != Goal::Install && surveyor.focus.goal != Goal::Upkeep) return;
  const std::set<HostPath> needed_now = plugins_needed_now(surveyor);
  std::map<const Prerequisite*, std::string> tried;  // The files of a directory share one.
  for (const auto& [path, want] : surveyor.wanted->paths) {
    if (!want.when || needed_now.contains(path)) continue;
    // A file of ours that is in place stays, so its agent is left in peace.
    const auto records_it = [&](const Manifest* manifest) {
      const auto entry = manifest->files.find(want.place.path);
      const Seen& seen = surveyor.observer.snapshot().at(want.place.path);
      return entry != manifest->files.end() && seen.present() && entry->second.is_ours(seen.file.content);
    };
    if (std::ranges::any_of(surveyor.manifests, records_it)) continue;
    const auto [slot, added] = tried.try_emplace(&*want.when);
    if (added) slot->second = why_it_is_unmet(*surveyor.node, *want.when);
    if (!slot->second.empty()) surveyor.survey.unmet[path] = slot->second;
  }
}

/// Most nodes have none, and are spared reading every built-in recipe.
bool has_disabled_configs(Surveyor& surveyor) {
  return std::ranges::any_of(surveyor.survey.net_dirs, [&](const auto& dir) {
    return std::ranges::any_of(surveyor.observer.list(dir.second).value_or(std::vector<std::string>{}),
                               cni::is_disabled_config_name);
  });
}

std::set<std::string> known_rename_suffixes(const Survey& survey) {
  std::set<std::string> suffixes;
  const auto add = [&](const std::vector<Rename>& renames) {
    for (const Rename& rename : renames) {
      if (!rename.only_if_no_config) suffixes.insert(rename.suffix);
    }
  };
  for (const Recipe& product : built_in_recipes(variables_of(survey.dirs))) add(product.renames);
  for (const auto& [name, manifest] : survey.stored.ledger) add(manifest.renames);
  return suffixes;
}

}  // namespace

std::set<std::string> WantedPath::called_plugins() const {
  const auto* text = std::get_if<std::string>(&image->source);
  if (text == nullptr || !cni::is_config_name(place.path.name())) return {};
  std::set<std::string> plugins = cni::needs_of(*text).certain;
  std::erase_if(plugins, [](const std::string& name) { return !is_file_name(name); });
  return plugins;
}

Result<> FilesKind::locate(const Payload& payload, Locator& locator, Wishes& wishes) {
  std::map<HostPath, int> lines;
  for (std::size_t index = 0; index < payload.items.size(); ++index) {
    const FileRule& rule = payload.recipe.files[index];
    const bool tree = payload.items[index].front().image->content.kind == FileType::Directory;
    const Place top = TRY(locator.place(rule.where, tree ? rule.where.path : rule.where.path.parent()));
    if (payload.items[index].front().unlisted && TRY(locator.node().root.resolve(top.path)).is_directory()) {
      return error_at(
          rule.where.line,
          fmt::format("{} is missing, so hosthook cannot tell which files in {} belong to the add-on",
                      rule.value, top.given.str()),
          "provide that directory, or list the files one by one");
    }
    const auto when = rule.when ? Shared{*rule.when} : Shared<Prerequisite>{};
    for (const auto& [names, image, unlisted] : payload.items[index]) {
      Place place = top;
      for (const std::string& name : names) place = place / name;
      const bool directory = image->content.kind == FileType::Directory;
      TRY(locator.check(place, directory, rule.where.line));
      if (place.path == place.base) continue;  // A directory that merges into its base.

      const auto [slot, added] = wishes.paths.emplace(
          place.path, WantedPath{.place = place,
                                 .image = image,
                                 .optional = rule.optional,
                                 .kubeconfig = rule.source == FileRule::Source::Kubeconfig,
                                 .if_absent = rule.if_absent,
                                 .when = when});
      if (!added && (!directory || slot->second.image->content.kind != FileType::Directory)) {
        return error_at(rule.where.line,
                        fmt::format("{} is repeated from line {}", place.given.str(), lines[place.path]));
      }
      lines.emplace(place.path, rule.where.line);
    }
  }
  make_configs_wait(wishes, locator.node().dirs.bin.path);
  return check_none_below_a_file(wishes, lines);
}

Result<> FilesKind::observe(Surveyor& surveyor) {
  Survey& survey = surveyor.survey;
  std::vector<Place> places;
  for (const auto& [path, want] : surveyor.wanted->paths) {
    places.push_back(want.place);
    if (survey.is_config(path)) surveyor.read_link_target(path, want.image->content);
  }
  surveyor.see_with_directories(places);
  try_prerequisites(surveyor);
  see_backups(surveyor);
  for (const Manifest* manifest : surveyor.manifests) {
    for (const auto& [path, entry] : manifest->files) {
      if (entry.kubeconfig) surveyor.observer.read_text(path);
    }
  }
  for (const CopiedBase& copy : surveyor.survey.copies) {
    for (const auto& [path, entry] : survey.stored.ledger.at(copy.name).files) {
      if (const auto there = copy.copy_of(entry.place); there && entry.kubeconfig)
        surveyor.observer.read_text(there->path);
    }
  }
  if (!surveyor.focus.names.empty()) survey.caches = read_caches(*surveyor.node);
  if (!surveyor.manifests.empty() && has_disabled_configs(surveyor))
    survey.rename_suffixes = known_rename_suffixes(survey);
  return {};
}

}  // namespace hosthook
