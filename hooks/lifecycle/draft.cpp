#include "lifecycle/draft.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "kube/service_account.hpp"

namespace hosthook {

std::vector<Claim> claims_on(const Ledger& ledger, const HostPath& path) {
  std::vector<Claim> claims;
  for (const auto& [name, manifest] : ledger) {
    if (const auto entry = manifest.files.find(path); entry != manifest.files.end()) {
      claims.push_back({.name = name, .entry = &entry->second});
    }
  }
  std::ranges::sort(claims, std::greater{}, [&](const Claim& claim) { return ledger.at(claim.name).serial; });
  return claims;
}

bool is_untouched(const FileState& recorded, const FileState& seen) {
  const auto& [before, now] = std::pair{recorded.attributes.times, seen.attributes.times};
  return recorded.content == seen.content && before && now && before->modified == now->modified;
}

Draft::Draft(const Survey& survey, std::string installation, const Ledger& ledger)
    : node{&survey}, name{std::move(installation)}, view{survey, ledger}, ahead{ledger}, after{ledger} {
  for (const SetAside& record : survey.stored.set_aside) {
    for (const AsideItem& item : record.items) already_aside_.emplace(item.place.path, item.file);
  }
}

void Draft::say(Verdict verdict, const Place& place, std::string reason) {
  lines.push_back({.verdict = verdict, .place = place, .reason = std::move(reason)});
}

std::vector<Claim> Draft::claims(const HostPath& path) const { return claims_on(ahead, path); }

Standing Draft::standing(const HostPath& path) const {
  const Seen& seen = view.at(path);
  if (seen.absent()) return view.became_a_list(path) ? Standing::Foreign : Standing::Absent;
  const auto all = claims(path);
  if (all.empty()) return Standing::Foreign;

  const auto& original = all.front().entry->original;
  const bool original_bytes = original && original->file.content.same_bytes(seen.file.content);
  if (original_bytes && original->adopted) return Standing::Ours;
  // An original may have our very bytes and differ only in mode, so it is recognised first.
  if (original_bytes && is_untouched(original->file, seen.file)) return Standing::Original;
  const auto* text = view.text(path);
  const bool signed_by_us =
      seen.is(Kind::File) && text != nullptr && *text && kube::is_our_kubeconfig(**text);
  const auto proves = [&](const Claim& claim) {
    return claim.entry->is_ours(seen.file.content) || (claim.entry->kubeconfig && signed_by_us);
  };
  if (std::ranges::any_of(all, proves)) return Standing::Ours;
  return original_bytes ? Standing::Original : Standing::Foreign;
}

std::optional<Source> Draft::bytes_of(const Place& place, const Content& content) const {
  const Seen& seen = view.at(place.path);
  if (seen.present() && seen.file.content.same_bytes(content)) return view.image(place).source;
  return node->stored_copy(node->dirs.state.backups(), content);
}

void Draft::preserve(const Place& place) {
  const Seen& seen = view.at(place.path);
  if (!seen.is(Kind::File)) return;
  const Content& content = seen.file.content;
  const bool needed = std::ranges::any_of(claims_on(after, place.path), [&](const Claim& claim) {
    const auto& original = claim.entry->original;
    return (claim.name != name && claim.entry->is_ours(content)) ||
           (original && original->file.content.same_bytes(content));
  });
  if (needed && !node->stored_copy(node->dirs.state.backups(), content)) {
    backups.emplace(content.sha256, view.image(place).source);
  }
}

void Draft::set_aside(const Place& place, const Image& image, const std::string& reason,
                      std::string repaired_to) {
  const FileState file{.content = image.content, .attributes = image.attributes.value_or(Attributes{})};
  // A run that was killed may have got as far as storing it.
  const auto [first, last] = already_aside_.equal_range(place.path);
  const bool stored = std::any_of(first, last, [&](const auto& earlier) {
    return earlier.second == file || is_untouched(earlier.second, file) ||
           (file.content.kind == Kind::Directory && earlier.second.content == file.content);
  });
  if (stored) return;
  already_aside_.emplace(place.path, file);
  aside.push_back(
      {.item = {.place = place, .file = file, .reason = reason, .repaired_to = std::move(repaired_to)},
       .source = image.source});
}

bool Draft::set_aside(const Place& place, const Original& original, const std::string& reason) {
  const auto& [content, attributes] = original.file;
  if (const auto source = bytes_of(place, content)) {
    set_aside(place, {.content = content, .source = *source, .attributes = attributes}, reason);
    return true;
  }
  const auto [first, last] = already_aside_.equal_range(place.path);
  return std::any_of(first, last,
                     [&](const auto& earlier) { return earlier.second.content == original.file.content; });
}

bool Draft::exists_after(const HostPath& path) const {
  if (const auto edit = edits.find(path); edit != edits.end()) return edit->second.image.has_value();
  if (dead_sockets.contains(path)) return false;
  return new_directories.contains(path) || (!spent_directories.contains(path) && !view.at(path).absent());
}

std::optional<Image> Draft::image_after(const Place& place) const {
  if (const auto edit = edits.find(place.path); edit != edits.end()) return edit->second.image;
  return view.at(place.path).movable() ? std::optional{view.image(place)} : std::nullopt;
}

std::optional<Result<std::string>> Draft::text_after(const HostPath& path) const {
  HostPath at = path;
  for (int hops = 0; hops < limits::kSymlinkHops; ++hops) {
    const auto edit = edits.find(at);
    if (edit == edits.end()) {
      const auto* text = view.text(at);
      return text != nullptr ? std::optional{*text} : std::nullopt;
    }
    const auto& image = edit->second.image;
    if (!image) return std::nullopt;
    if (image->content.kind == Kind::File) {
      if (const auto* text = std::get_if<std::string>(&image->source)) return *text;
      break;
    }
    at = at.parent().follow(image->content.target);
  }
  return fail(Errc::Obstructed, "cannot read " + path.str(),
              "it is too large, or a symlink that was not followed");
}

Result<std::vector<Place>> Draft::configs_after(const Place& dir) const {
  std::set<std::string> names;
  if (const auto listing = node->disk.listings.find(dir.path); listing != node->disk.listings.end()) {
    if (!listing->second) return Failure{listing->second.error()};
    names.insert(listing->second->begin(), listing->second->end());
  }
  for (const Place& place : view.only_here()) {
    if (place.path.parent() == dir.path) names.insert(place.path.name());
  }
  for (const auto& [path, edit] : edits) {
    if (cni::is_config_name(path.str()) && path.parent() == dir.path) names.insert(path.name());
  }
  std::vector<Place> configs;
  for (const std::string& config : names) {
    const HostPath path = dir.path / config;
    if (cni::is_config_name(config) && exists_after(path) && !view.at(path).is(Kind::Directory)) {
      configs.push_back(dir / config);
    }
  }
  return configs;
}

}  // namespace hosthook
