// Puts the wanted entries into the primary config and takes our other entries out, keeping everyone else's.

#include <algorithm>

#include <fmt/format.h>

#include "kinds/chain/plan_list.hpp"
#include "plan/advice.hpp"
#include "plan/inspection.hpp"

namespace hosthook {
namespace {

using State = ChainedList::State;

Result<Spot> spot_for(const BareDraft& draft, const Place& base) {
  const auto refuse = [](std::string why) { return fail(Errc::Obstructed, {}, std::move(why)); };
  if (!draft.edits.contains(base.path) && draft.view.at(base.path).blocked()) {
    return refuse(draft.view.at(base.path).obstacle->cause);
  }
  const auto image = draft.image_after(base);
  if (!image || image->content.kind != FileType::File)
    return refuse(image ? "it is a symlink" : "it is not a regular file");
  const std::string text = TRY(draft.text_after(base.path).value_or(refuse("it cannot be read")));
  // A list that carries entries may have been renamed to anything.
  if (cni::is_list_name(base.path.str()) || !cni::is_config_name(base.path.str())) {
    auto config = TRY(cni::PluginList::parse(text));
    return Spot{.list = base, .unchained = *image, .config = std::move(config)};
  }

  auto config = TRY(cni::PluginList::wrap(text));
  const Place list = base.parent() / cni::list_name_for(base.path.name());
  if (!HostPath::parse(list.path.str())) return refuse("as a list it would have too long a name");
  const auto other = draft.view.lists.find(list.path);
  const bool stands_for_another = other != draft.view.lists.end() &&
                                  other->second.state == State::Converted &&
                                  other->second.single.value_or(base).path != base.path;
  if (draft.exists_after(list.path) || stands_for_another)
    return refuse("the name " + list.path.name() + " is taken");
  if (const std::string dir = cni::parts_dir(list.path.name(), config.text()); !dir.empty()) {
    const auto files = TRY(draft.configs_after(base.parent() / dir));
    // Our own conversion already stands, and a file that came later is meant for the list.
    const bool converted = other != draft.view.lists.end() && other->second.state == State::Converted;
    if (!converted &&
        std::ranges::any_of(files, cni::is_part_name, [](const Place& file) { return file.path.name(); }))
      return refuse(fmt::format("as a list it would also run the plugins in the directory {}", dir));
  }
  return Spot{.list = list, .single = base, .unchained = *image, .config = std::move(config)};
}

/// We write nothing that we could not read back (rule 15).
std::optional<std::string> beyond_limits_once_chained(const BareDraft& draft, const Spot& spot,
                                                      std::vector<ChainEntry> entries) {
  if (const auto list = draft.view.lists.find(spot.list.path); list != draft.view.lists.end()) {
    for (const ChainEntry& present : list->second.present) {
      if (std::ranges::count(entries, present.type, &ChainEntry::type) == 0) entries.push_back(present);
    }
  }
  cni::PluginList config = spot.config;
  for (const ChainEntry& entry : entries) config.append(entry);
  return cni::beyond_our_limits(config.text());
}

/// Why CRI-O would pass over a config once it has these entries, and those of other installations.
std::optional<std::string> reason_to_skip_once_chained(const BareDraft& draft, const Place& config,
                                                       const std::vector<ChainEntry>& entries) {
  // Where we see only some of the bin dirs, a plugin may be in another.
  const NodeDirs& dirs = draft.survey->dirs;
  if (dirs.runtime != RuntimeKind::CriO || !dirs.sees_every_bin_dir) return std::nullopt;
  const HostPath list = config.path.parent() / cni::list_name_for(config.path.name());
  const auto missing = [&](const std::vector<ChainEntry>& among) -> std::optional<std::string> {
    for (const ChainEntry& entry : among) {
      if (!will_have_plugin(draft, draft.bin_dir, entry.type))
        return fmt::format("{} is not in {}", entry.type, draft.bin_dir.str());
    }
    return std::nullopt;
  };
  if (auto why = missing(entries)) return why;
  for (const auto& [name, manifest] : draft.after) {
    const auto theirs = manifest.chained.find(list);
    if (name == draft.name || theirs == manifest.chained.end()) continue;
    if (const auto why = missing(theirs->second.entries))
      return fmt::format("{}; {} chained that, so install or uninstall it first", *why, name);
  }
  return reason_to_skip(draft, config);
}

/// The spot in the primary config. Says why if there is none.
std::optional<Spot> find_target(BareDraft& draft, const std::vector<ChainEntry>& wanted) {
  const Place& net_dir = draft.survey->dirs.net;
  const auto configs = configs_in_runtime_order(draft, net_dir);
  if (!configs || configs->empty()) {
    draft.say(Verdict::Blocked, net_dir,
              "not chained: " + (configs ? "no config is there yet" : configs.error().cause));
    return std::nullopt;
  }
  auto spot = spot_for(draft, configs->front());
  if (spot && configs->size() > 1 && configs->front().path < (*configs)[1].path &&
      (*configs)[1].path < spot->list.path) {
    spot = fail(Errc::Obstructed, {}, "as a list it would sort after " + (*configs)[1].path.name());
  }
  if (const auto why = spot ? beyond_limits_once_chained(draft, *spot, wanted) : std::nullopt)
    spot = fail(Errc::Obstructed, {}, "with our entries, " + *why);
  if (const auto why = spot ? reason_to_skip_once_chained(draft, configs->front(), wanted) : std::nullopt)
    spot = fail(Errc::Obstructed, {}, "CRI-O would skip it, since " + *why);
  if (const auto doubt = spot ? doubt_about_primary(draft, *configs) : std::nullopt)
    spot = fail(Errc::Obstructed, {}, *doubt + "; remove the config that is not in use");
  if (spot) return *std::move(spot);
  draft.say(Verdict::Blocked, configs->front(), "not chained: " + spot.error().cause);
  return std::nullopt;
}

void warn_of_plugins_in_parts(BareDraft& draft, const Place& list, const std::vector<ChainEntry>& entries) {
  for (const Place& part : parts_of(draft, list).value_or(std::vector<Place>{})) {
    for (const std::string& type :
         cni::types_in(part.path.name(), draft.text_after(part.path).value_or("").value_or(""))) {
      if (std::ranges::count(entries, type, &ChainEntry::type) != 0)
        draft.warnings.push_back(fmt::format(
            "{} calls {} too, so a runtime that loads that file runs it twice", part.given.str(), type));
    }
  }
}

/// Where the entries that stay in a list go, if it will still be there to take them.
std::optional<Spot> current_spot(const BareDraft& draft, const ChainedList& list) {
  if (list.state != State::InPlace && list.state != State::Converted) return std::nullopt;
  auto spot = spot_for(draft, list.state == State::Converted ? list.single.value_or(list.place) : list.place);
  return spot ? std::optional{*std::move(spot)} : std::nullopt;
}

/// Takes our entries out of a list if it `leaves`, and keeps the others' through whatever happens to it.
void plan_other_list(BareDraft& draft, const ChainedList& list, bool leaves) {
  const HostPath& path = list.place.path;
  const bool stuck =
      list.state == State::Unreadable || (!list.present.empty() && draft.survey->disk.at(path).read_only);
  const bool rewritten = draft.edits.contains(path);
  if (stuck && !rewritten) {
    const std::string why = list.why.empty() ? "it is read-only" : list.why;
    if (leaves) draft.say(Verdict::Held, list.place, "our entry stays in it: " + why);
  } else if (leaves) {
    rechain(draft, list, current_spot(draft, list), std::vector<ChainEntry>{});
  } else if (rewritten || (list.single && draft.edits.contains(list.single->path))) {
    rechain(draft, list, current_spot(draft, list), std::nullopt);
  }
}

}  // namespace

void ChainKind::release(BareDraft& draft, const Wanted& wanted) {
  draft.mine_after().chain = wanted.chain;
  const auto target = wanted.chain.empty() ? std::nullopt : find_target(draft, wanted.chain);
  // Until there is a primary to move them to, our entries stay where they are.
  const bool leaving = wanted.chain.empty() || target;
  for (const auto& [path, list] : draft.view.lists) {
    if (!target || path != target->list.path)
      plan_other_list(draft, list, leaving && draft.mine_after().chained.contains(path));
  }
  if (target) {
    warn_of_plugins_in_parts(draft, target->list, wanted.chain);
    const auto list =
        draft.view.lists.try_emplace(target->list.path, ChainedList{.place = target->list}).first;
    rechain(draft, list->second, target, wanted.chain);
  }
}

void ChainKind::check(Inspection& inspection) {
  const Manifest& manifest = *inspection.manifest;
  for (const auto& [path, config] : manifest.chained) {
    const ChainedList& list = inspection.bare.lists.at(path);
    if (list.state == State::Unreadable) inspection.say(Verdict::Unknown, config.place, list.why);
    for (const ChainEntry& entry : config.entries) {
      if (const auto missing = missing_plugin(inspection.real, manifest.bin_dir.path, entry.json))
        inspection.warnings.push_back(
            fmt::format("{} fails every pod: {}", config.place.given.str(), *missing));
    }
  }
  for (const ChainEntry& entry : manifest.chain) {
    const auto& [primary, plugins, doubt] = inspection.primary_in(manifest.net_dir);
    if (!primary) {
      inspection.say(Verdict::Missing, manifest.net_dir, "no config is there to call " + entry.type);
    } else if (doubt) {
      inspection.say(Verdict::Unknown, *primary, *doubt);
    } else if (plugins.contains(entry.type)) {
      inspection.say(Verdict::Ok, *primary, "calls " + entry.type);
    } else {
      inspection.say(Verdict::Missing, *primary,
                     "the primary config does not call " + entry.type + "; install chains it");
    }
  }
}

}  // namespace hosthook
