#include "plan/survey.hpp"

#include <algorithm>

namespace hosthook {

std::optional<Source> Survey::stored_copy(const Place& folder, const Content& content) const {
  if (content.kind != FileType::File) return Source{};
  const Place copy = folder / content.sha256;
  const Seen& seen = disk.at(copy.path);
  if (!seen.present() || !seen.file.content.same_bytes(content)) return std::nullopt;
  const auto text = disk.texts.find(copy.path);
  if (text != disk.texts.end() && text->second) return *text->second;
  return HostSource{.place = copy, .stamp = seen.stamp};
}

std::optional<Place> CopiedBase::copy_of(const Place& place) const {
  if (place.base != from.path) return std::nullopt;
  Place copy = to;
  for (const std::string& step : place.path.names_below(place.base)) copy = copy / step;
  return copy;
}

bool Survey::is_config(const HostPath& path) const {
  return cni::is_config_name(path.str()) && net_dirs.contains(path.parent());
}

std::optional<std::string> Survey::doubt_about_base(const std::string& name, const HostPath& base) const {
  if (auto why = missing_mount(base)) return why;
  const auto doubts = stored.doubts.find(name);
  if (doubts != stored.doubts.end() && doubts->second.contains(base)) return doubts->second.at(base);
  // Where it has no record of its own, what the other installations know counts.
  const auto manifest = stored.ledger.find(name);
  return manifest != stored.ledger.end() && manifest->second.bases.contains(base) ? std::nullopt
                                                                                  : missing_disk(base);
}

std::optional<std::string> Survey::missing_mount(const HostPath& base) const {
  const auto seen = disk.bases.find(base);
  if (seen == disk.bases.end() || !seen->second.unmounted) return std::nullopt;
  return "its directory is not visible here; mount it, with the chart's extraHostPaths or a cluster "
         "command's --host-path, or run on the host";
}

std::optional<std::string> Survey::missing_disk(const HostPath& path) const {
  const auto found =
      std::ranges::find_if(stored.unmounted, [&](const auto& base) { return base.first.contains(path); });
  return found != stored.unmounted.end() ? std::optional{found->second} : std::nullopt;
}

std::optional<std::string> Survey::doubt(const std::string& name, const Place& place) const {
  if (auto why = doubt_about_base(name, place.base)) return why;
  const Seen& seen = disk.at(place.path);
  if (!seen.blocked()) return std::nullopt;
  return seen.obstacle->code == Errc::Obstructed ? seen.obstacle->cause + ", which has to go first"
                                                 : seen.obstacle->what + ": " + seen.obstacle->cause;
}

std::optional<HostPath> Survey::disk_of(const HostPath& base) const {
  const auto seen = disk.bases.find(base);
  if (seen == disk.bases.end() || (stored.narrow_mounts && seen->second.on_disk == base)) return std::nullopt;
  return seen->second.on_disk;
}

std::vector<Place> Survey::net_dirs_of(const Manifest& manifest) const {
  std::vector found{manifest.net_dir};
  for (const CopiedBase& copy : copies) {
    if (copy.name == manifest.name && copy.from.path == manifest.net_dir.path) found.push_back(copy.to);
  }
  return found;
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

}  // namespace hosthook
