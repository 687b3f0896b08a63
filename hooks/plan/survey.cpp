#include "plan/survey.hpp"

namespace hosthook {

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

}  // namespace hosthook
