#include "kinds/chain/plan_list.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kinds/generated/plan_age.hpp"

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

/// The list, or a single-plugin config that it stands for.
struct Involved {
  Place place;
  bool has_own_line = false;  ///< Something else in the draft changes it, and reports on it.
};

class Rechain {
 public:
  Rechain(BareDraft& draft, const ChainedList& list, std::optional<Spot> spot,
          std::optional<std::vector<ChainEntry>> mine)
      : draft_{&draft}, list_{&list}, spot_{std::move(spot)}, mine_{std::move(mine)} {
    for (auto& [name, manifest] : draft.after) {
      if (auto record = manifest.chained.extract(list.place.path))
        records_[name] = std::move(record.mapped());
    }
    for (const auto& place : {std::optional{list.place}, list.single, spot_ ? spot_->single : std::nullopt}) {
      if (place)
        involved_.try_emplace(place->path,
                              Involved{.place = *place, .has_own_line = draft.edits.contains(place->path)});
    }
  }

  void plan() {
    const Image real = View{*draft_->survey, {}}.image(list_->place);  // With no ledger, nothing is masked.
    unchain();
    if (spot_) chain(*spot_, real);
    drop_idle_edits();
    keep_ages();
    set_aside_what_is_lost(real);
    report();
  }

 private:
  /// Whoever has edited the path already has the warrant for the config underneath. All that we take out of
  /// it besides is our own entries.
  void edit(const Place& place, Shared<Image> image) {
    const auto earlier = draft_->edits.find(place.path);
    const bool warranted =
        earlier != draft_->edits.end() && earlier->second.warrant.ground() != Warrant::Ground::NothingThere;
    draft_->edit({.place = place,
                  .image = std::move(image),
                  .warrant = warranted ? earlier->second.warrant : Warrant::only_our_own_text()});
  }

  /// Edits the path to be as the view shows it, unless the draft has other plans for it.
  void edit_to_bare(const Place& place) { edit(place, draft_->image_after(place)); }

  void unchain() {
    if (list_->state == State::Gone || list_->state == State::Unreadable) return;
    edit_to_bare(list_->place);
    if (list_->state == State::Converted && list_->single) edit_to_bare(*list_->single);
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

  [[nodiscard]] std::vector<ChainEntry> recorded_entries() const {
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
        entries.push_back(mine_ && entry_of(recorded_entries(), present.type) != nullptr ? *theirs : present);
      }
    }
    return entries;
  }

  void chain(const Spot& spot, const Image& real) {
    // Where the config underneath stays, the real file is edited, so that entries keep their positions.
    const Place& base = spot.single.value_or(spot.list);
    const bool same_base = !involved_.at(base.path).has_own_line &&
                           list_->state == (spot.single ? State::Converted : State::InPlace);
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
                      fmt::format("it already has an entry for {}, which hosthook did not add", entry.type));
        }
        continue;
      }
      if (index) {
        config.replace(*index, entry);
      } else {
        config.insert(
            entry_of(appended, entry.type) != nullptr ? config.size() : former_place(config, real, entry),
            entry);
      }
      placed_.push_back(entry);
    }
    if (!placed_.empty()) write(spot, config);
  }

  /// Where an entry that stays goes in a config that is written anew, so that it keeps its place.
  [[nodiscard]] static std::size_t former_place(const cni::PluginList& config, const Image& real,
                                                const ChainEntry& entry) {
    const auto before = cni::PluginList::parse(std::get<std::string>(real.source));
    const auto index = before ? before->find(entry.type) : std::nullopt;
    return index ? config.place_as_in(*before, *index) : config.size();
  }

  void write(const Spot& spot, const cni::PluginList& config) {
    edit(spot.list, edited(spot.unchained, config.text()));
    if (spot.single) edit(*spot.single, std::nullopt);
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

    const std::string network = cni::needs_of(spot.config.text()).network;
    for (const auto& [name, wish] : wishes) {
      ChainedConfig record{.place = spot.list,
                           .converted_from = single ? single->path.name() : "",
                           .network = network,
                           .unchained = {unchained},
                           .adopted = wish.adopted};
      for (const ChainEntry& placed : placed_) {
        if (const ChainEntry* entry = entry_of(wish.entries, placed.type)) record.entries.push_back(*entry);
      }
      if (record.entries.empty()) continue;
      draft_->after.at(name).chained[spot.list.path] = record;
      ChainedConfig& ahead = draft_->ahead.at(name).chained.try_emplace(spot.list.path, record).first->second;
      ahead.network = network;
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
      const auto change = draft_->edits.find(path);
      if (change == draft_->edits.end()) continue;
      const Seen& real = draft_->survey->disk.at(path);
      const auto& image = change->second.image;
      const bool idle =
          image ? !placed_.empty() && real.present() && real.file.content == image->content : real.absent();
      if (idle) draft_->edits.erase(change);
    }
  }

  /// Editing a config writes it anew, which must not make it look like a product's new file (rule 13).
  void keep_ages() {
    const auto is_written = [&](const auto& involved) {
      const auto change = draft_->edits.find(involved.first);
      return change != draft_->edits.end() && change->second.image;
    };
    const auto written = std::ranges::find_if(involved_, is_written);
    for (const auto& [path, involved] : involved_) {
      const Seen& bare = draft_->view.at(path);
      if (written != involved_.end() && bare.present() && !involved.has_own_line)
        carry_age(*draft_, path, bare.file, written->first);
    }
  }

  void set_aside_what_is_lost(const Image& real) {
    const auto change = draft_->edits.find(list_->place.path);
    if (change == draft_->edits.end()) return;
    const auto mine = records_.find(draft_->name);
    std::string reason;
    if (list_->state == State::Superseded && list_->pristine && !list_->same_network) {
      reason = "hosthook made this .conflist from a .conf file, which now describes another network";
    } else if (list_->state == State::Superseded && !list_->pristine) {
      reason =
          "hosthook made this .conflist from a .conf file; the list was edited, and the .conf file is back";
    } else if (mine != records_.end() && mine->second.adopted && !list_->present.empty()) {
      reason = "the config as it was, with the adopted entries";
      // The copy is durable before any manifest is written, so a run that follows a crash needs no other.
      draft_->record([&](Manifest& manifest) {
        const auto record = manifest.chained.find(list_->place.path);
        if (record != manifest.chained.end()) record->second.adopted = false;
      });
    }
    if (reason.empty()) return;
    const auto& image = change->second.image;
    // What takes the place of a superseded list is the only copy of the new config, so `restore` must spare
    // it.
    const bool is_repair = image && list_->state != State::Superseded;
    change->second.warrant =
        draft_->set_aside(list_->place, real, reason, is_repair ? image->content.sha256 : "");
    draft_->say(Verdict::SetAside, list_->place, reason);
    involved_.at(list_->place.path).has_own_line = true;
  }

  void report() {
    const Place& list = list_->place;
    std::vector<ChainEntry> added = mine_.value_or(std::vector<ChainEntry>{});
    std::erase_if(added, [&](const ChainEntry& entry) { return entry_of(placed_, entry.type) == nullptr; });
    const std::string calls =
        fmt::format("calls {}", fmt::join(types_of(added.empty() ? recorded_entries() : added), ", "));

    for (const auto& [path, involved] : involved_) {
      const auto& [place, has_own_line] = involved;
      const auto change = draft_->edits.find(path);
      const bool is_list = path == list.path;
      if (is_list && !added.empty()) {
        draft_->say(change != draft_->edits.end() ? Verdict::Chained : Verdict::Unchanged, place, calls);
      } else if (has_own_line || change == draft_->edits.end()) {
        continue;
      } else if (!change->second.image) {
        draft_->say(Verdict::Removed, place,
                    is_list ? "the .conflist that hosthook had made from a .conf file"
                            : "it became " + list.path.name());
      } else if (!is_list) {
        draft_->say(Verdict::Restored, place, "as it was before chaining");
      } else if (mine_ && !recorded_entries().empty()) {
        draft_->say(Verdict::Unchained, place, "no longer " + calls + " for " + draft_->name);
      } else {
        draft_->say(Verdict::Updated, place, "written again, with the chain entries of other installations");
      }
    }
  }

  BareDraft* draft_;
  const ChainedList* list_;
  std::optional<Spot> spot_;
  std::optional<std::vector<ChainEntry>> mine_;
  std::map<std::string, ChainedConfig> records_;  ///< By installation, as they were.
  std::map<HostPath, Involved> involved_;
  std::vector<ChainEntry> placed_;
};

}  // namespace

void rechain(BareDraft& draft, const ChainedList& list, std::optional<Spot> spot,
             std::optional<std::vector<ChainEntry>> mine) {
  Rechain{draft, list, std::move(spot), std::move(mine)}.plan();
}

}  // namespace hosthook
