#include "plan/forecast.hpp"

#include <set>

#include "base/limits.hpp"

namespace hosthook {

void Forecast::edit(Edit change) {
  const HostPath path = change.place.path;
  edits.insert_or_assign(path, std::move(change));
}

bool Forecast::exists_after(const HostPath& path) const {
  if (const auto change = edits.find(path); change != edits.end())
    return static_cast<bool>(change->second.image);
  if (dead_sockets.contains(path)) return false;
  return new_directories.contains(path) || (!spent_directories.contains(path) && !view.at(path).absent());
}

Shared<Image> Forecast::image_after(const Place& place) const {
  if (const auto change = edits.find(place.path); change != edits.end()) return change->second.image;
  return view.at(place.path).movable() ? view.image(place) : Shared<Image>{};
}

std::optional<Result<std::string>> Forecast::text_after(const HostPath& path) const {
  HostPath at = path;
  for (int hops = 0; hops < limits::kSymlinkHops; ++hops) {
    const auto change = edits.find(at);
    if (change == edits.end()) {
      const auto* text = view.text(at);
      return text != nullptr ? std::optional{*text} : std::nullopt;
    }
    const auto& image = change->second.image;
    if (!image) return std::nullopt;
    if (image->content.kind == FileType::File) {
      if (const auto* text = std::get_if<std::string>(&image->source)) return *text;
      break;
    }
    at = at.parent().follow(image->content.target);
  }
  return fail(Errc::Obstructed, "cannot read " + path.str(),
              "it is too large, or a symlink that was not followed");
}

Result<std::vector<Place>> Forecast::configs_after(const Place& dir) const {
  std::set<std::string> names;
  if (const auto listing = survey->disk.listings.find(dir.path); listing != survey->disk.listings.end()) {
    if (!listing->second) return Failure{listing->second.error()};
    names.insert(listing->second->begin(), listing->second->end());
  }
  for (const Place& place : view.only_here()) {
    if (place.path.parent() == dir.path) names.insert(place.path.name());
  }
  for (const auto& [path, change] : edits) {
    if (cni::is_config_name(path.str()) && path.parent() == dir.path) names.insert(path.name());
  }
  std::vector<Place> configs;
  for (const std::string& config : names) {
    const HostPath path = dir.path / config;
    if (cni::is_config_name(config) && exists_after(path) && !view.at(path).is(FileType::Directory)) {
      configs.push_back(dir / config);
    }
  }
  return configs;
}

}  // namespace hosthook
