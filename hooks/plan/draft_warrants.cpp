// Finding the warrant for a file that has to go, and setting it aside where there is none (rule 13).

#include <algorithm>

#include "plan/draft.hpp"

namespace hosthook {

Warrant Draft::warrant_for(const Place& place, const FileEntry* unrecorded) {
  const Seen& seen = view.at(place.path);
  if (!seen.present()) return Warrant::nothing_there();
  const Content& content = seen.file.content;
  const auto [first, last] = aside.equal_range(place.path);
  const auto is_this = [&](const auto& pending) {
    return pending.second.item.file.content.same_bytes(content);
  };
  if (back_up_if_needed(place) || std::any_of(first, last, is_this)) return Warrant::copy_in_state(content);

  std::vector<Claim> evidence = claims(place.path);
  if (unrecorded != nullptr) evidence.push_back({.name = name, .entry = unrecorded});
  for (const Claim& claim : evidence) {
    if (auto warrant = warrant_from(*claim.entry, content)) return *std::move(warrant);
  }
  const std::string reason = "nothing proves that hosthook or the add-on made this file";
  say(Verdict::SetAside, place, reason);
  return set_aside(place, view.image(place), reason);
}

std::optional<Warrant> Draft::warrant_from(const FileEntry& entry, const Content& content) const {
  if (entry.original && entry.original->file.content.same_bytes(content)) {
    if (!survey->stored_copy(survey->dirs.state.backups(), content)) return std::nullopt;
    return Warrant::copy_in_state(content);
  }
  if (entry.generated) return Warrant::product_made(content, entry.placed);
  if (entry.kubeconfig && view.is_our_kubeconfig(entry.place.path)) return Warrant::only_our_own_text();
  return Warrant::we_wrote(content, entry.versions());
}

bool Draft::back_up_if_needed(const Place& place) {
  const Content& content = view.at(place.path).file.content;
  const bool needed = std::ranges::any_of(claims_on(after, place.path), [&](const Claim& claim) {
    const auto& original = claim.entry->original;
    return (claim.name != name && claim.entry->is_ours(content)) ||
           (original && original->file.content.same_bytes(content));
  });
  if (needed && !survey->stored_copy(survey->dirs.state.backups(), content))
    backups.emplace(content.sha256, view.image(place).source);
  return needed;
}

Warrant Draft::set_aside(const Place& place, const Image& image, const std::string& reason,
                         std::string replaced_by) {
  const FileState file{.content = image.content,
                       .attributes = image.attributes.value_or(Attributes{}),
                       .birth = view.at(place.path).file.birth};
  add_aside({.place = place, .file = file, .reason = reason, .repaired_to = std::move(replaced_by)},
            image.source);
  return Warrant::copy_in_state(image.content);
}

void Draft::add_aside(const AsideItem& item, const Source& source) {
  const auto [first, last] = aside.equal_range(item.place.path);
  const auto is_this = [&](const auto& pending) {
    return pending.second.item.file.content == item.file.content;
  };
  if (std::none_of(first, last, is_this))
    aside.emplace(item.place.path, PendingAside{.item = item, .source = source});
}

bool Draft::set_aside(const Place& place, const Original& original, const std::string& reason) {
  if (const auto source = view.bytes_of(place, original.file.content)) {
    add_aside({.place = place, .file = original.file, .reason = reason}, *source);
    return true;
  }
  // A run that was killed may have set it aside, and removed its backup.
  const auto is_this = [&](const AsideItem& item) {
    return item.place.path == place.path && item.file.content == original.file.content;
  };
  return std::ranges::any_of(survey->stored.set_aside, [&](const SetAside& earlier) {
    return std::ranges::any_of(earlier.items, is_this);
  });
}

}  // namespace hosthook
