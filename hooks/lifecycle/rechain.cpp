#include "lifecycle/rechain.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace hosthook {
namespace {

using State = ChainedList::State;

std::vector<std::string> types_of(const std::vector<ChainEntry>& entries) {
  std::vector<std::string> types;
  for (const ChainEntry& entry : entries) {
    if (std::ranges::find(types, entry.type) == types.end()) types.push_back(entry.type);
  }
  return types;
}

/// The last one, which in a record is the newest.
const ChainEntry* entry_of(const std::vector<ChainEntry>& entries, const std::string& type) {
  const auto found = std::ranges::find(entries.rbegin(), entries.rend(), type, &ChainEntry::type);
  return found == entries.rend() ? nullptr : &*found;
}

class Rechain {
 public:
  Rechain(Draft& draft, const ChainedList& list, std::optional<Spot> spot,
          std::optional<std::vector<ChainEntry>> mine)
      : draft_{&draft}, list_{&list}, spot_{std::move(spot)}, mine_{std::move(mine)} {
    for (auto& [name, manifest] : draft.after) {
      if (auto record = manifest.chained.extract(list.place.path))
        records_[name] = std::move(record.mapped());
    }
    for (const auto& place : {std::optional{list.place}, list.single, spot_ ? spot_->single : std::nullopt}) {
      if (place) involved_.try_emplace(place->path, *place, draft.edits.contains(place->path));
    }
  }

  void plan() {
    const Image real = View{*draft_->node, {}}.image(list_->place);  // With no ledger, nothing is masked.
    unchain();
    if (spot_) chain(*spot_, real);
    drop_idle_edits();
    set_aside_what_is_lost(real);
    report();
  }

 private:
  void unchain() {
    auto& edits = draft_->edits;
    const auto restore = [&](const Place& place) {
      edits.try_emplace(place.path, Edit{.place = place, .image = draft_->view.image(place)});
    };
    if (list_->state == State::InPlace) restore(list_->place);
    if (list_->state == State::Converted && list_->single) restore(*list_->single);
    if (list_->state == State::Converted || list_->state == State::Superseded) {
      edits.try_emplace(list_->place.path, Edit{.place = list_->place});
    }
  }

  /// What the latest other installation wants for this type, among those with at least that serial.
  [[nodiscard]] const ChainEntry* others_entry(const std::string& type, std::uint64_t serial = 0) const {
    const ChainEntry* best = nullptr;
    for (const auto& [name, record] : records_) {
      const ChainEntry* entry = entry_of(record.entries, type);
      if (entry == nullptr || (name == draft_->name && mine_) || draft_->after.at(name).serial < serial)
        continue;
      best = entry;
      serial = draft_->after.at(name).serial;
    }
    return best;
  }

  [[nodiscard]] std::vector<ChainEntry> had() const {
    const auto record = records_.find(draft_->name);
    return record != records_.end() ? record->second.entries : std::vector<ChainEntry>{};
  }

  /// Our types that have to be appended, or moved to the end, for our entries to be in the recipe's order.
  [[nodiscard]] std::vector<ChainEntry> to_append() const {
    std::vector<ChainEntry> rest = mine_.value_or(std::vector<ChainEntry>{});
    for (const ChainEntry& present : list_->present) {
      if (!rest.empty() && rest.front().type == present.type) rest.erase(rest.begin());
    }
    return rest;
  }

  /// The entries that keep their positions, with their new values.
  [[nodiscard]] std::vector<ChainEntry> staying() const {
    const std::vector<ChainEntry> mine = mine_.value_or(std::vector<ChainEntry>{});
    std::vector<ChainEntry> entries;
    for (const ChainEntry& present : list_->present) {
      if (entry_of(to_append(), present.type) != nullptr) continue;
      if (const ChainEntry* wanted = entry_of(mine, present.type)) {
        const bool outranked = others_entry(present.type, draft_->mine_after().serial + 1) != nullptr;
        entries.push_back(outranked ? present : *wanted);
      } else if (const ChainEntry* theirs = others_entry(present.type)) {
        entries.push_back(mine_ && entry_of(had(), present.type) != nullptr ? *theirs : present);
      }
    }
    return entries;
  }

  void chain(const Spot& spot, const Image& real) {
    // Where the config underneath stays, the real file is edited, so that entries keep their positions.
    const Place& base = spot.single.value_or(spot.list);
    const bool same_base =
        !involved_.at(base.path).second && list_->state == (spot.single ? State::Converted : State::InPlace);
    cni::PluginList config =
        same_base ? cni::PluginList::parse(std::get<std::string>(real.source)).value_or(spot.config)
                  : spot.config;
    const auto ours = [&](const std::string& type) {
      const auto values = list_->recorded.find(type);
      return same_base && values != list_->recorded.end() ? config.find_ours(values->second) : std::nullopt;
    };

    std::vector<ChainEntry> entries = staying();
    for (const ChainEntry& present : list_->present) {
      const auto index = ours(present.type);
      if (index && entry_of(entries, present.type) == nullptr) config.remove(*index);
    }
    const std::vector<ChainEntry> appended = to_append();
    entries.insert(entries.end(), appended.begin(), appended.end());
    for (const ChainEntry& entry : entries) {
      const auto index = ours(entry.type);
      if (!index && config.find(entry.type)) {
        if (entry_of(appended, entry.type) != nullptr) {
          draft_->say(Verdict::Kept, base,
                      fmt::format("it already has an entry for {}, which is not ours", entry.type));
        }
        continue;
      }
      index ? config.replace(*index, entry) : config.append(entry);
      placed_.push_back(entry);
    }
    if (!placed_.empty()) write(spot, config);
  }

  void write(const Spot& spot, const cni::PluginList& config) {
    Image image{.content = Content::of_text(config.text(), spot.unchained.content.mode),
                .source = config.text(),
                .attributes = spot.unchained.attributes};
    if (image.attributes) image.attributes->times.reset();
    draft_->edits[spot.list.path] = {.place = spot.list, .image = std::move(image)};
    if (spot.single) draft_->edits[spot.single->path] = {.place = *spot.single};
    record(spot);
  }

  void record(const Spot& spot) {
    std::map<std::string, ChainedConfig> wishes = records_;
    if (mine_) wishes[draft_->name] = {.entries = *mine_, .adopted = wishes[draft_->name].adopted};
    const auto& attributes = spot.unchained.attributes;
    Unchained unchained{.sha256 = spot.unchained.content.sha256,
                        .times = attributes ? attributes->times : std::nullopt};
    // A list that somebody edited stays a list, but is still our copy if the original comes back.
    const auto single = spot.single || list_->state != State::InPlace ? spot.single : list_->single;

    for (const auto& [name, wish] : wishes) {
      ChainedConfig record{.place = spot.list,
                           .converted_from = single ? single->path.name() : "",
                           .unchained = {unchained},
                           .adopted = wish.adopted};
      for (const ChainEntry& placed : placed_) {
        if (const ChainEntry* entry = entry_of(wish.entries, placed.type)) record.entries.push_back(*entry);
      }
      if (record.entries.empty()) continue;
      draft_->after.at(name).chained[spot.list.path] = record;
      ChainedConfig& ahead = draft_->ahead.at(name).chained.try_emplace(spot.list.path, record).first->second;
      if (single) ahead.converted_from = record.converted_from;
      for (const ChainEntry& entry : record.entries) append_last(ahead.entries, entry);
      append_last(ahead.unchained, unchained);
    }
  }

  template <class T>
  static void append_last(std::vector<T>& items, const T& item) {
    std::erase(items, item);
    items.push_back(item);
  }

  void drop_idle_edits() {
    for (const auto& [path, involved] : involved_) {
      const auto edit = draft_->edits.find(path);
      if (edit == draft_->edits.end()) continue;
      const Seen& real = draft_->node->disk.at(path);
      const auto& image = edit->second.image;
      const bool idle =
          image ? !placed_.empty() && real.present() && real.file.content == image->content : real.absent();
      if (idle) draft_->edits.erase(edit);
    }
  }

  void set_aside_what_is_lost(const Image& real) {
    const auto edit = draft_->edits.find(list_->place.path);
    if (edit == draft_->edits.end()) return;
    const auto mine = records_.find(draft_->name);
    std::string reason;
    if (list_->state == State::Superseded && !list_->pristine) {
      reason = "our copy of a config that its owner has written again, with somebody's edits";
    } else if (mine != records_.end() && mine->second.adopted && !list_->present.empty()) {
      reason = "the config as it was, with the adopted entries";
      const auto record = draft_->mine_after().chained.find(list_->place.path);
      if (record != draft_->mine_after().chained.end()) record->second.adopted = false;
    }
    if (reason.empty()) return;
    const auto& image = edit->second.image;
    draft_->set_aside(list_->place, real, reason, image ? image->content.sha256 : "");
    draft_->say(Verdict::SetAside, list_->place, reason);
    involved_.at(list_->place.path).second = true;
  }

  void report() {
    const Place& list = list_->place;
    std::vector<ChainEntry> added = mine_.value_or(std::vector<ChainEntry>{});
    std::erase_if(added, [&](const ChainEntry& entry) { return entry_of(placed_, entry.type) == nullptr; });
    const std::string calls =
        fmt::format("calls {}", fmt::join(types_of(added.empty() ? had() : added), ", "));

    for (const auto& [path, involved] : involved_) {
      const auto& [place, has_own_line] = involved;
      const auto edit = draft_->edits.find(path);
      const bool is_list = path == list.path;
      if (is_list && !added.empty()) {
        draft_->say(edit != draft_->edits.end() ? Verdict::Chained : Verdict::Unchanged, place, calls);
      } else if (has_own_line || edit == draft_->edits.end()) {
        continue;
      } else if (!edit->second.image) {
        draft_->say(Verdict::Removed, place,
                    is_list ? "our copy of a single-plugin config" : "it became " + list.path.name());
      } else if (!is_list) {
        draft_->say(Verdict::Restored, place, "as it was before chaining");
      } else if (mine_ && !had().empty()) {
        draft_->say(Verdict::Unchained, place, "no longer " + calls + " for " + draft_->name);
      } else {
        draft_->say(Verdict::Updated, place, "made anew, with other installations' chain entries");
      }
    }
  }

  Draft* draft_;
  const ChainedList* list_;
  std::optional<Spot> spot_;
  std::optional<std::vector<ChainEntry>> mine_;
  std::map<std::string, ChainedConfig> records_;         ///< By installation, as they were.
  std::map<HostPath, std::pair<Place, bool>> involved_;  ///< With whether something else reports on it.
  std::vector<ChainEntry> placed_;
};

}  // namespace

void rechain(Draft& draft, const ChainedList& list, std::optional<Spot> spot,
             std::optional<std::vector<ChainEntry>> mine) {
  Rechain{draft, list, std::move(spot), std::move(mine)}.plan();
}

}  // namespace hosthook
