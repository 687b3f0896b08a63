// Ownership by evidence. What is adopted is set aside when it goes, never deleted.

#include <algorithm>

#include "cni/plugin_list.hpp"
#include "cni/plugins.hpp"
#include "lifecycle/steps.hpp"

namespace hosthook {
namespace {

void adopt_file(Draft& draft, const Place& place) {
  const Seen& seen = draft.view.at(place.path);
  for (const Claim& claim : draft.claims(place.path)) {
    if (claim.name == draft.name) continue;
    // Another installation's record outweighs evidence. If we have one too, releasing it reports the path.
    if (!draft.mine_ahead().files.contains(place.path))
      draft.say(Verdict::Shared, place, "installed by " + claim.name);
    return;
  }
  auto& files = draft.mine_ahead().files;
  const auto mine = files.find(place.path);
  const Standing standing = draft.standing(place.path);
  if (mine == files.end() && seen.blocked()) {
    draft.say(Verdict::Unknown, place, draft.node->doubt(draft.name, place).value_or(""));
  } else if (mine != files.end()) {
    auto& original = mine->second.original;
    if (original) original->adopted = true;
    if (original && standing == Standing::Foreign)
      draft.set_aside(place, *original, "the original that we had displaced");
  }
  if (!seen.movable() || standing == Standing::Ours) return;
  files[place.path] = {.place = place,
                       .placed = seen.file.content,
                       .original = Original{.file = seen.file, .adopted = true},
                       .plugin = place.path.parent() == draft.node->dirs.bin.path};
}

}  // namespace

void adopt_chain(const Survey& survey, const Wanted& described, bool only_primary, Manifest& manifest) {
  // The view leaves out the entries that are recorded already.
  Ledger ledger = survey.stored.ledger;
  ledger[manifest.name] = manifest;
  const Draft draft{survey, manifest.name, ledger};
  for (const Place& place : draft.configs_after(survey.dirs.net).value_or(std::vector<Place>{})) {
    const auto* text = draft.view.text(place.path);
    const bool list =
        text != nullptr && cni::is_list_name(place.path.str()) && draft.view.at(place.path).is(Kind::File);
    const auto config = list ? text->and_then(cni::PluginList::parse) : Failure{Error{}};
    // A config that is the product's own goes whole.
    const bool own = std::ranges::any_of(
        described.generated, [&](const auto& item) { return fits_pattern(item.second.place, place.path); });
    for (const ChainEntry& entry : described.chain) {
      const auto index = config && !own ? config->find_ours({entry}) : std::nullopt;
      if (!index) continue;
      ChainedConfig& record =
          manifest.chained.try_emplace(place.path, ChainedConfig{.place = place}).first->second;
      record.entries.push_back(config->at(*index));
      record.adopted = true;
    }
    if (only_primary) return;
  }
}

void report_entries_left(Draft& draft, const std::vector<ChainEntry>& described) {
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

  const Place& net_dir = draft.node->dirs.net;
  const auto configs = draft.configs_after(net_dir);
  if (!configs) return draft.say(Verdict::Unknown, net_dir, configs.error().cause);
  for (const Place& config : *configs) {
    const auto text = draft.text_after(config.path).value_or("");
    if (!text) {
      draft.say(Verdict::Unknown, config, "it may have the product's entry: " + text.error().cause);
    } else if (cni::bears(*text, {.plugins = types})) {
      const auto defect = cni::defect(config.path.name(), *text);
      draft.say(Verdict::Blocked, config,
                "it still calls the product, and was not edited: " + defect.value_or("mend it by hand"));
    }
  }
}

void adopt_paths(Draft& draft, const Wanted& described) {
  for (const auto& [path, want] : described.paths) {
    const Place& place = want.place;
    const Seen& seen = draft.view.at(path);
    claim_lineage(draft, place, true);
    if (seen.is(Kind::Directory)) claim_directory(draft, place, true);

    adopt_file(draft, place);
  }
}

}  // namespace hosthook
