#include "observe/surveyor.hpp"

#include "base/time.hpp"
#include "host/clock.hpp"
#include "observe/copied_bases.hpp"

namespace hosthook {

Surveyor::Surveyor(const Node& host, StoredState stored, Focus purpose, const Wanted& wishes)
    : node{&host},
      focus{std::move(purpose)},
      wanted{&wishes},
      observer{host.root},
      survey{.dirs = host.dirs,
             .stored = std::move(stored),
             .temp_prefix = host.dirs.state.temp_prefix(),
             .now = utc_now(),
             .clock = clock_now()} {
  add_net_dir(host.dirs.net);
  for (const Place& dir : host.dirs.other_nets) add_net_dir(dir);
  for (const Place& dir : host.dirs.searched) observer.see_bin_dir(dir);
  for (const std::string& name : focus.names) {
    const auto found = survey.stored.ledger.find(name);
    if (found == survey.stored.ledger.end()) continue;
    manifests.push_back(&found->second);
    add_directories_of(found->second);
  }
  survey.copies = find_copied_bases(host, survey.stored.ledger);
  for (const CopiedBase& copy : survey.copies) see_both(copy);
}

void Surveyor::add_directories_of(const Manifest& manifest) {
  add_net_dir(manifest.net_dir);
  observer.see_bin_dir(manifest.bin_dir);
  std::set bases = manifest.base_places();
  bases.insert(manifest.net_dir);
  for (const Place& base : bases) {
    const auto now = node->locate(base.given);
    if (!now) continue;
    survey.leads_to[base.given] = now->path;
    if (base.given == manifest.net_dir.given) add_net_dir(*now);
  }
}

void Surveyor::see_both(const CopiedBase& copy) {
  const Manifest& manifest = survey.stored.ledger.at(copy.name);
  if (copy.from.path == manifest.net_dir.path) {
    add_net_dir(copy.from);
    add_net_dir(copy.to);
  }
  for (const Place& place : manifest.places()) {
    if (const auto there = copy.copy_of(place)) see_with_directories({place, *there});
  }
}

void Surveyor::add_net_dir(const Place& dir) {
  if (survey.net_dirs.emplace(dir.path, dir).second) observer.see_net_dir(dir);
}

void Surveyor::see_with_directories(const std::vector<Place>& places) {
  observer.see(places);
  for (const Place& place : places) {
    if (observer.snapshot().at(place.path).is(FileType::Directory)) observer.list(place);
    observer.list(place.parent());
    for (const Place& dir : observer.snapshot().lineage(place)) observer.list(dir);
  }
}

void Surveyor::read_link_target(const HostPath& config, const Content& content) {
  if (content.kind == FileType::Symlink) observer.read_text(config.parent().follow(content.target));
}

void Surveyor::read_stored_config(const HostPath& config, const Place& folder, const Content& content) {
  read_link_target(config, content);
  if (content.kind == FileType::File) observer.read_text(folder.path / content.sha256);
}

Result<Survey> Surveyor::finish() && {
  survey.disk = TRY(std::move(observer).finish());
  for (auto& [path, base] : survey.disk.bases)
    base.unmounted = node->has_only_mounts && !node->root.is_mounted_in(path).value_or(false);
  Kinds::each([&]<class K>(K) { K::follow(survey); });
  return std::move(survey);
}

Result<Survey> survey(const Node& node, StoredState stored, const Focus& focus, const Wanted& wanted) {
  Surveyor surveyor{node, std::move(stored), focus, wanted};
  TRY(Kinds::try_each([&]<class K>(K) { return K::observe(surveyor); }));
  for (const Manifest* manifest : surveyor.manifests) surveyor.see_with_directories(manifest->places());
  if (focus.goal != Goal::Other && (focus.from_package || has_packages(surveyor.survey.stored.ledger)))
    surveyor.observer.see({node.dirs.state.own_copy()});
  return std::move(surveyor).finish();
}

Result<Survey> survey(const Node& node, StoredState stored, const SetAside& record) {
  const Wanted nothing;
  Surveyor surveyor{node, std::move(stored), {}, nothing};
  TRY(GeneratedKind::observe(surveyor));  // What comes back is noted in every pattern, also in a copied base.
  const Place folder = node.dirs.state.set_aside() / record.id;
  surveyor.observer.list(folder);
  std::vector<Place> places;
  for (const AsideItem& item : record.items) {
    places.push_back(item.place);
    if (item.file.content.kind == FileType::File) places.push_back(folder / item.file.content.sha256);
    if (!cni::is_config_name(item.place.path.name()) || item.place.path.parent() != item.place.base) continue;
    surveyor.add_net_dir(item.place.parent());
    surveyor.read_stored_config(item.place.path, folder, item.file.content);
  }
  surveyor.see_with_directories(places);
  return std::move(surveyor).finish();
}

}  // namespace hosthook
