// Taking an earlier installer's entries as our own. The config is set aside as it was, before they go.

#include <algorithm>

#include "cni/plugin_list.hpp"
#include "cni/plugins.hpp"
#include "kinds/chain/plan.hpp"

namespace hosthook {
namespace {

bool has_recorded_entry(const View& view, const HostPath& config, const std::string& type) {
  const auto list = view.lists.find(config);
  return list != view.lists.end() && std::ranges::count(list->second.present, type, &ChainEntry::type) != 0;
}

void adopt_entries(BareDraft& draft, const Wanted& described, bool only_primary) {
  // The view leaves out the entries that are recorded already.
  Manifest& manifest = draft.mine_ahead();
  for (const Place& place : draft.configs_after(draft.survey->dirs.net).value_or(std::vector<Place>{})) {
    const auto* text = draft.view.text(place.path);
    const bool list = text != nullptr && cni::is_list_name(place.path.str()) &&
                      draft.view.at(place.path).is(FileType::File);
    const auto config = list ? text->and_then(cni::PluginList::parse) : Failure{Error{}};
    // A config that is the product's own goes whole.
    const bool own = std::ranges::any_of(
        described.generated, [&](const auto& item) { return fits_pattern(item.second.place, place.path); });
    for (const ChainEntry& entry : described.chain) {
      const auto index = config && !own ? config->find_ours({entry}) : std::nullopt;
      // A record has one entry of a type in each config. A second one is reported as left.
      if (!index || has_recorded_entry(draft.view, place.path, entry.type)) continue;
      ChainedConfig& record =
          manifest.chained.try_emplace(place.path, ChainedConfig{.place = place}).first->second;
      record.entries.push_back(config->at(*index));
      record.adopted = true;
    }
    if (only_primary) break;
  }
  draft.mine_after().chained = manifest.chained;
  draft.view = View{*draft.survey, draft.ahead};
}

}  // namespace

std::vector<Place> ChainKind::places_to_write(const Wishes& wishes, const Place& net_dir) {
  return wishes.chain.empty() ? std::vector<Place>{} : std::vector{net_dir};
}

bool ChainKind::overlaps(const Wishes& wishes, const Record& record) {
  return std::ranges::find_first_of(record.chain, wishes.chain, {}, &ChainEntry::type, &ChainEntry::type) !=
         record.chain.end();
}

Result<> ChainKind::claim(BareDraft& draft, const Wanted& wanted) {
  draft.record([&](Manifest& mine) {
    mine.chain = wanted.chain;
    mine.chain_into = wanted.chain_into;
  });
  if (draft.adopting) adopt_entries(draft, wanted, wanted.chain_into == ChainInto::Primary);
  return {};
}

Result<> ChainKind::adopt(BareDraft& draft, const Wanted& described) {
  adopt_entries(draft, described, false);
  return {};
}

void report_entries_left(FinalDraft& draft, const std::vector<ChainEntry>& described) {
  // Anyone may chain a reference plugin, and a recorded entry is reported by its own installation.
  std::set<std::string> types;
  for (const ChainEntry& entry : described) {
    if (!cni::plugin_facts().reference.contains(entry.type)) types.insert(entry.type);
  }
  for (const auto& [name, manifest] : draft.after) {
    for (const auto& [path, config] : manifest.chained) {
      for (const ChainEntry& entry : config.entries) types.erase(entry.type);
    }
  }
  if (types.empty()) return;

  const Place& net_dir = draft.survey->dirs.net;
  const auto configs = draft.configs_after(net_dir);
  if (!configs) return draft.say(Verdict::Unknown, net_dir, configs.error().cause);
  for (const Place& config : *configs) {
    const auto text = draft.text_after(config.path).value_or("");
    if (!text) {
      draft.say(
          Verdict::Unknown, config,
          "this config may still call the add-on's plugin, but it could not be read: " + text.error().cause);
    } else if (cni::bears(*text, {.plugins = types})) {
      const auto defect = cni::defect(config.path.name(), *text);
      draft.say(Verdict::Blocked, config,
                "it still calls the product, and was not edited: " + defect.value_or("mend it by hand"));
    }
  }
}

}  // namespace hosthook
