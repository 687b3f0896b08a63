// Which configs get which of the wanted entries.

#include "kinds/chain/plan_targets.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "kinds/chain/plan_neighbours.hpp"
#include "kinds/chain/plan_plugin.hpp"
#include "plan/loading.hpp"

namespace hosthook {
namespace {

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

/// Why CRI-O would pass over a config with other installations' entries. Ours wait for their plugins.
std::optional<std::string> reason_to_skip_once_chained(const BareDraft& draft, const Place& config) {
  // Where we see only some of the bin dirs, a plugin may be in another.
  const NodeDirs& dirs = draft.survey->dirs;
  if (dirs.runtime != RuntimeKind::CriO || !dirs.sees_every_bin_dir) return std::nullopt;
  const HostPath list = config.path.parent() / cni::list_name_for(config.path.name());
  for (const auto& [name, manifest] : draft.after) {
    const auto theirs = manifest.chained.find(list);
    if (name == draft.name || theirs == manifest.chained.end()) continue;
    for (const ChainEntry& entry : theirs->second.entries) {
      if (!will_have_plugin(draft, draft.bin_dir, entry.type))
        return fmt::format(
            "{} is not in {}; the installation {} added that entry, so install it again or uninstall it "
            "first",
            entry.type, draft.bin_dir.str(), name);
    }
  }
  return reason_to_skip(draft, config);
}

/// A list's name may sort elsewhere than that of the config which it is made of.
std::optional<std::string> change_of_order(const Place& config, const HostPath& list,
                                           const std::vector<Place>& configs) {
  bool is_later = false;
  for (const Place& other : configs) {
    if (is_later && config.path < other.path && other.path < list)
      return "it would have to become a .conflist, which would sort after " + other.path.name();
    if (!is_later && list < other.path && other.path < config.path)
      return "it would have to become a .conflist, which would sort before " + other.path.name();
    is_later = is_later || other.path == config.path;
  }
  return std::nullopt;
}

class TargetChoice {
 public:
  /// The first of `configs` is the primary.
  TargetChoice(BareDraft& draft, const Wanted& wanted, std::vector<Place> configs)
      : draft_{&draft}, wanted_{&wanted}, configs_{std::move(configs)} {
    for (const ChainEntry& entry : wanted.chain) {
      if (const auto why = why_plugin_cannot_run(draft, entry.type)) unrunnable_[entry.type] = *why;
    }
  }

  ChainTargets primary() && {
    take(configs_.front(), wanted_->chain);
    return std::move(targets_);
  }

  ChainTargets all() && {
    const Neighbours neighbours{*draft_, configs_};
    // Whether a config needs the entries depends on whether its delegates have them.
    std::vector<Place> in_turn = configs_;
    std::ranges::stable_partition(in_turn,
                                  [&](const Place& each) { return neighbours.delegates_of(each).empty(); });
    for (const Place& config : in_turn) {
      const std::vector<Place> delegates = neighbours.delegates_of(config);
      const auto chained = std::ranges::find_first_of(delegates, taken_, {}, &Place::path);
      if (const auto why = neighbours.reason_to_pass_over(config)) {
        leave_alone(neighbours.verdict_on_passing_over(config), config, *why);
      } else if (chained != delegates.end()) {
        draft_->say(
            Verdict::Skipped, config,
            fmt::format("not chained: it hands pods to {}, which gets the entries", chained->path.name()));
      } else {
        take(config, entries_not_wrapped(neighbours, config));
      }
    }
    return std::move(targets_);
  }

 private:
  std::vector<ChainEntry> entries_not_wrapped(const Neighbours& neighbours, const Place& config) {
    std::vector<ChainEntry> entries;
    for (const ChainEntry& entry : wanted_->chain) {
      if (neighbours.wraps_a_call_of(config, entry.type)) {
        draft_->say(Verdict::Skipped, config, "not chained: the network inside it calls " + entry.type);
      } else {
        entries.push_back(entry);
      }
    }
    return entries;
  }

  void leave_alone(Verdict verdict, const Place& config, const std::string& why) {
    draft_->say(verdict, config, "not chained: " + why);
    targets_.left_alone.insert(config.path.parent() / cni::list_name_for(config.path.name()));
  }

  void take(const Place& config, const std::vector<ChainEntry>& entries) {
    const auto spot = spot_for(*draft_, config);
    if (!spot) return leave_alone(Verdict::Blocked, config, spot.error().cause);
    ChainTarget target{.spot = *spot, .entries = entries};
    // An entry that is there already stays while its plugin is away (rule 9).
    std::erase_if(target.entries, [&](const ChainEntry& entry) {
      return unrunnable_.contains(entry.type) && !has_entry(*spot, entry.type);
    });
    if (const auto why = obstacle(config, target)) return leave_alone(Verdict::Blocked, config, *why);
    for (const ChainEntry& entry : entries) report_plugin(config, *spot, entry.type);
    targets_.lists.emplace(spot->list.path, std::move(target));
    taken_.insert(config.path);
  }

  [[nodiscard]] bool has_entry(const Spot& spot, const std::string& type) const {
    const auto list = draft_->view.lists.find(spot.list.path);
    return spot.config.find(type) || (list != draft_->view.lists.end() &&
                                      std::ranges::count(list->second.present, type, &ChainEntry::type) != 0);
  }

  void report_plugin(const Place& config, const Spot& spot, const std::string& type) {
    const auto why = unrunnable_.find(type);
    if (why == unrunnable_.end()) return;
    draft_->lines.push_back(why->second.line_for(config, has_entry(spot, type)));
  }

  [[nodiscard]] std::optional<std::string> obstacle(const Place& config, const ChainTarget& target) const {
    const HostPath& list = target.spot.list.path;
    if (targets_.lists.contains(list)) return "the name " + list.name() + " is taken";
    if (auto why = change_of_order(config, list, configs_)) return why;
    if (const auto why = beyond_limits_once_chained(*draft_, target.spot, target.entries))
      return "with the new chain entries, " + *why;
    if (config.path != configs_.front().path) return std::nullopt;
    if (const auto why = reason_to_skip_once_chained(*draft_, config))
      return "CRI-O would skip it, since " + *why;
    // With an entry in each config, it does not matter which one is in use.
    const auto doubt =
        wanted_->chain_into == ChainInto::All ? std::nullopt : doubt_about_primary(*draft_, configs_);
    return doubt ? std::optional{*doubt + "; remove the config that is not in use"} : std::nullopt;
  }

  BareDraft* draft_;
  const Wanted* wanted_;
  std::vector<Place> configs_;
  std::map<std::string, Unrunnable> unrunnable_;
  ChainTargets targets_;
  std::set<HostPath> taken_;  ///< The configs that the targets are made of.
};

}  // namespace

Result<Spot> spot_for(const Forecast& forecast, const Place& base) {
  const auto refuse = [](std::string why) { return fail(Errc::Obstructed, {}, std::move(why)); };
  if (!forecast.edits.contains(base.path) && forecast.view.at(base.path).blocked()) {
    return refuse(forecast.view.at(base.path).obstacle->cause);
  }
  const auto image = forecast.image_after(base);
  if (!image || image->content.kind != FileType::File)
    return refuse(image ? "it is a symlink" : "it is not a regular file");
  const std::string text = TRY(forecast.text_after(base.path).value_or(refuse("it cannot be read")));
  // A list that carries entries may have been renamed to anything.
  if (cni::is_list_name(base.path.str()) || !cni::is_config_name(base.path.str())) {
    auto config = TRY(cni::PluginList::parse(text));
    return Spot{.list = base, .unchained = *image, .config = std::move(config)};
  }

  auto config = TRY(cni::PluginList::wrap(text));
  const Place list = base.parent() / cni::list_name_for(base.path.name());
  if (!HostPath::parse(list.path.str()))
    return refuse("it would have to become a .conflist, which would have too long a name");
  const auto other = forecast.view.lists.find(list.path);
  const bool stands_for_another = other != forecast.view.lists.end() &&
                                  other->second.state == ChainedList::State::Converted &&
                                  other->second.single.value_or(base).path != base.path;
  if (forecast.exists_after(list.path) || stands_for_another)
    return refuse("the name " + list.path.name() + " is taken");
  if (const std::string dir = cni::parts_dir(list.path.name(), config.text()); !dir.empty()) {
    const auto files = TRY(forecast.configs_after(base.parent() / dir));
    // Our own conversion already stands, and a file that came later is meant for the list.
    const bool converted =
        other != forecast.view.lists.end() && other->second.state == ChainedList::State::Converted;
    if (!converted &&
        std::ranges::any_of(files, cni::is_part_name, [](const Place& file) { return file.path.name(); }))
      return refuse(fmt::format(
          "it would have to become a .conflist, which would also run the plugins in the directory {}", dir));
  }
  return Spot{.list = list, .single = base, .unchained = *image, .config = std::move(config)};
}

ChainTargets choose_targets(BareDraft& draft, const Wanted& wanted) {
  if (wanted.chain.empty()) return {};
  const Place& net_dir = draft.survey->dirs.net;
  const auto configs = configs_in_runtime_order(draft, net_dir);
  if (!configs || configs->empty()) {
    draft.say(Verdict::Blocked, net_dir,
              "not chained: " + (configs ? "no config is there yet" : configs.error().cause));
    return {};
  }
  TargetChoice choice{draft, wanted, *configs};
  return wanted.chain_into == ChainInto::All ? std::move(choice).all() : std::move(choice).primary();
}

}  // namespace hosthook
