#include "plan/view.hpp"

#include <algorithm>

#include "base/sha256.hpp"
#include "cni/plugin_list.hpp"
#include "kube/service_account.hpp"

namespace hosthook {
namespace {

const Unchained* recognise(const std::string& text, const std::vector<Unchained>& known) {
  const auto found = std::ranges::find(known.rbegin(), known.rend(), sha256_of(text), &Unchained::sha256);
  return found == known.rend() ? nullptr : &*found;
}

}  // namespace

std::vector<ChainEntry> strip_entries(cni::PluginList& config,
                                      const std::map<std::string, std::vector<ChainEntry>>& recorded) {
  std::map<std::size_t, ChainEntry> ours;
  for (const auto& [type, values] : recorded) {
    if (const auto index = config.find_ours(values)) ours[*index] = config.at(*index);
  }
  std::vector<ChainEntry> entries;
  for (const auto& [index, entry] : ours) {
    config.remove(index - entries.size());
    entries.push_back(entry);
  }
  return entries;
}

View::View(const Survey& survey, const Ledger& ledger) : survey_{&survey} {
  std::map<HostPath, std::vector<Unchained>> known;
  for (const auto& [name, manifest] : ledger) {
    for (const auto& [path, config] : manifest.chained) {
      if (!survey.net_dirs.contains(path.parent())) continue;
      ChainedList& list = lists[path];
      list.place = config.place;
      if (!config.converted_from.empty()) list.single = config.place.parent() / config.converted_from;
      for (const ChainEntry& entry : config.entries) list.recorded[entry.type].push_back(entry);
      known[path].insert(known[path].end(), config.unchained.begin(), config.unchained.end());
      if (const auto doubt = survey.doubt(name, config.place)) list.why = *doubt;
    }
  }
  for (auto& [path, list] : lists) unchain(list, known[path], ledger);
}

void View::unchain(ChainedList& list, const std::vector<Unchained>& known, const Ledger& ledger) {
  using State = ChainedList::State;
  const Seen& real = survey_->disk.at(list.place.path);
  const Result<std::string>* real_text = text(list.place.path);
  if (list.why.empty() && real_text == nullptr) return;

  auto config =
      list.why.empty() ? real_text->and_then(cni::PluginList::parse) : fail(Errc::Obstructed, {}, list.why);
  if (config) list.present = strip_entries(*config, list.recorded);
  if (config && !real.is(FileType::File) && !list.present.empty())
    config = fail(Errc::Obstructed, {}, "it is now a symlink");
  if (!config) {
    list.state = State::Unreadable;
    list.why = config.error().cause;
    return;
  }

  const auto mask = [&](const std::string& text) {
    Mask made{.seen = real, .text = text};
    made.seen.file.content.sha256 = sha256_of(text);
    const Unchained* before = recognise(text, known);
    made.seen.file.attributes.times = before != nullptr ? before->times : std::nullopt;
    return made;
  };
  const std::string inner = config->unwrap().value_or("");
  list.pristine = list.single && real.is(FileType::File) && recognise(inner, known) != nullptr;
  if (!list.pristine && list.present.empty()) return;

  // A list with somebody's edits gives way to its owner's new config, but not to an installation's.
  const auto places_single = [&](const auto& item) { return item.second.files.contains(list.single->path); };
  const bool name_is_taken = list.single && !survey_->disk.at(list.single->path).absent();
  // Something that no runtime would load is not that config, and the list may be its only good copy.
  if (name_is_taken && is_loadable(list.single->path) &&
      (list.pristine || std::ranges::none_of(ledger, places_single))) {
    list.state = State::Superseded;
    list.same_network =
        cni::needs_of(text(list.single->path)->value_or("")).network == cni::needs_of(inner).network;
    masks_[list.place.path] = {};
  } else if (list.single && list.pristine && !name_is_taken) {
    list.state = State::Converted;
    masks_[list.place.path] = {};
    masks_[list.single->path] = mask(inner);
  } else {
    list.state = State::InPlace;
    masks_[list.place.path] = mask(config->text());
  }
}

bool View::is_loadable(const HostPath& config) const {
  const auto* bytes = text(config);
  return bytes != nullptr && *bytes && !cni::defect(config.name(), **bytes);
}

const Seen& View::at(const HostPath& path) const {
  const auto mask = masks_.find(path);
  return mask != masks_.end() ? mask->second.seen : survey_->disk.at(path);
}

const Result<std::string>* View::text(const HostPath& path) const {
  if (const auto mask = masks_.find(path); mask != masks_.end()) {
    return mask->second.seen.present() ? &mask->second.text : nullptr;
  }
  const auto text = survey_->disk.texts.find(path);
  return text != survey_->disk.texts.end() ? &text->second : nullptr;
}

Image View::image(const Place& place) const {
  const Seen& seen = at(place.path);
  Image image{.content = seen.file.content, .attributes = seen.file.attributes};
  if (!seen.is(FileType::File)) return image;
  const auto* bytes = text(place.path);
  image.source =
      bytes != nullptr && *bytes ? Source{**bytes} : HostSource{.place = place, .stamp = seen.stamp};
  return image;
}

bool View::became_a_list(const HostPath& path) const {
  return std::ranges::any_of(lists, [&](const auto& item) {
    const ChainedList& list = item.second;
    return list.state == ChainedList::State::InPlace && list.single && list.single->path == path;
  });
}

bool View::is_our_kubeconfig(const HostPath& path) const {
  const auto* bytes = text(path);
  return at(path).is(FileType::File) && bytes != nullptr && *bytes && kube::is_our_kubeconfig(**bytes);
}

std::optional<Source> View::bytes_of(const Place& place, const Content& content) const {
  const Seen& seen = at(place.path);
  if (seen.present() && seen.file.content.same_bytes(content)) return image(place).source;
  return survey_->stored_copy(survey_->dirs.state.backups(), content);
}

View View::unmasked() const {
  View real{*survey_, {}};
  real.lists = lists;
  return real;
}

std::vector<Place> View::only_here() const {
  std::vector<Place> places;
  for (const auto& [path, list] : lists) {
    if (list.single && masks_.contains(list.single->path)) places.push_back(*list.single);
  }
  return places;
}

}  // namespace hosthook
