// An install takes what its recipe wants and lets go of the rest. An uninstall wants nothing.

#include <algorithm>

#include <fmt/format.h>

#include "kinds/chain/plan.hpp"
#include "kinds/chain/plan_guests.hpp"
#include "kinds/files/plan.hpp"
#include "plan/advice.hpp"
#include "plan/own_copy.hpp"
#include "plan/planners.hpp"

namespace hosthook {
namespace {

Manifest manifest_for(const Survey& survey, const std::string& name) {
  const auto found = survey.stored.ledger.find(name);
  if (found != survey.stored.ledger.end()) return found->second;
  return {.name = name, .bin_dir = survey.dirs.bin, .net_dir = survey.dirs.net};
}

/// The latest install's bytes show, so it outranks whatever it overlaps (rule 5).
std::uint64_t serial_for(const Ledger& ledger, const Manifest& mine, const Wanted& wanted) {
  std::uint64_t highest = 0;
  bool outranked = mine.serial == 0;
  for (const auto& [name, other] : ledger) {
    highest = std::max(highest, other.serial);
    if (other.serial <= mine.serial) continue;
    const Manifest& later = other;
    Kinds::each([&]<class K>(K) { outranked = outranked || K::overlaps(wanted, later); });
  }
  return outranked ? highest + 1 : mine.serial;
}

Result<FinalDraft> release_unwanted(BareDraft bare, const Wanted& wanted) {
  Kinds::each_in_reverse([&]<class K>(K) { K::release(bare, wanted); });
  FinalDraft draft{std::move(bare)};
  Result<> finished;
  Kinds::each_in_reverse([&]<class K>(K) {
    if (finished) finished = K::finish(draft, wanted);
  });
  TRY(std::move(finished));
  return draft;
}

/// Notes which directory each base is, so that a later run can tell it from another at the same path.
/// A base that this run does not write to keeps its record.
void record_bases(const Survey& survey, Manifest& manifest, const std::set<HostPath>& written) {
  std::set<HostPath> used{manifest.net_dir.path};
  for (const Place& place : manifest.places()) used.insert(place.base);
  const auto is_outdated = [&](const auto& base) {
    return !used.contains(base.first) || written.contains(base.first);
  };
  std::erase_if(manifest.bases, is_outdated);
  std::erase_if(manifest.disks, is_outdated);
  for (const HostPath& base : used) {
    if (!written.contains(base) || survey.missing_mount(base)) continue;
    const SeenBase& seen = survey.disk.bases.at(base);
    if (!seen.identity.empty()) manifest.bases[base] = seen.identity;
    if (const auto disk = survey.disk_of(base)) manifest.disks[base] = *disk;
  }
}

/// The bases that an install records. Placing anything under a missing disk would lose track of what is on
/// it.
Result<std::set<HostPath>> bases_to_write(const Survey& survey, const std::string& name,
                                          const Wanted& wanted) {
  std::set<HostPath> bases;
  std::vector<Place> places;
  if (!survey.missing_disk(survey.dirs.net.path)) places.push_back(survey.dirs.net);
  Kinds::each([&]<class K>(K) {
    std::ranges::move(K::places_to_write(wanted, survey.dirs.net), std::back_inserter(places));
  });
  for (const Place& place : places) {
    if (const auto why = survey.missing_disk(place.path))
      return fail(
          Errc::Obstructed, fmt::format("cannot install {}; nothing was changed", name), *why,
          "mount it, then run again; if it is gone for good, remove it from \"disks\" in each file in " +
              survey.dirs.state.manifests().given.str());
    bases.insert(place.base);
  }
  return bases;
}

/// An installation belongs to whoever installed last.
void record_package(Draft& draft, std::optional<Package> package) {
  // A package that is known only by a file's path may be the same one under any name.
  const auto& former = draft.mine_after().package;
  const bool same = former && package && former->format == package->format &&
                    (former->name == package->name || former->name.starts_with('/'));
  if (former && !same) {
    draft.warnings.push_back(fmt::format("{} had installed {}; removing that package will now leave it",
                                         describe(*former), draft.name));
  }
  if (former && package) package->took_over = former->took_over || former->name != package->name;
  draft.mine_ahead().package = draft.mine_after().package = package;
}

void warn_about_configs(FinalDraft& draft, const Wanted& wanted) {
  std::map<HostPath, Place> configs;
  for (const auto& [path, want] : wanted.paths) {
    if (draft.survey->is_config(path)) configs[path] = want.place;
  }
  for (const auto& [path, config] : draft.mine_after().chained) configs[path] = config.place;
  for (const auto& [path, place] : configs) warn_about_config(draft, place, draft.mine_after().files);
  const auto in_order =
      configs_in_runtime_order(draft, draft.survey->dirs.net).value_or(std::vector<Place>{});
  std::ranges::move(warnings_of_order(draft, draft.mine_after(), in_order),
                    std::back_inserter(draft.warnings));
}

/// One bad part keeps the runtime from loading the whole list. Only the node shows which files are parts.
Result<> refuse_broken_parts(const FinalDraft& draft, const Wanted& wanted) {
  if (!draft.survey->dirs.loads_parts) return {};
  for (const auto& [path, edit] : draft.edits) {
    if (!wanted.paths.contains(path) || !is_part(draft, path)) continue;
    const auto text = draft.text_after(path);
    const auto defect = text && *text ? cni::defect(path.name(), **text) : std::nullopt;
    if (defect)
      return fail(
          Errc::BadInput, "cannot place " + edit.place.given.str() + "; nothing was changed",
          "the runtime would load it as a plugin of the network " + path.parent().name() + ", but " + *defect,
          "correct that file, or give it a name that does not end in .conf");
  }
  return {};
}

/// The config that an uninstall leaves in charge, and the pods that are the worse for it (rule 11).
Primary outlook_for_pods(const FinalDraft& draft) {
  const Survey& survey = *draft.survey;
  const Place recorded = survey.net_dirs_of(draft.ahead.at(draft.name)).back();
  const auto now = survey.leads_to.find(recorded.given);
  Place net_dir = survey.net_dirs.at(now != survey.leads_to.end() ? now->second : recorded.path);
  net_dir.given = recorded.given;
  Primary primary = primary_after(draft, net_dir);
  name_affected_pods(draft, net_dir, primary);
  return primary;
}

}  // namespace

Result<Planned> plan_install(const Survey& survey, const std::string& name, const Wanted& wanted,
                             const InstallMode& mode) {
  Manifest mine = manifest_for(survey, name);
  const Guests guests{survey, mine, wanted};
  const Wanted& with_guests = guests.wanted();
  const std::set<HostPath> bases = TRY(bases_to_write(survey, name, with_guests));
  if (auto making_way = TRY(plan_making_way(survey, mine, with_guests, mode))) return *std::move(making_way);

  mine.phase = Phase::Installed;
  if (mine.writer.since.empty() || mine.writer.id != mode.writer)
    mine.writer = {.id = mode.writer, .since = survey.now};
  if (mode.goal == Goal::Install) mine.serial = serial_for(survey.stored.ledger, mine, with_guests);
  // A manifest of 0.1.0 has no hash, and is not rewritten only to gain one.
  if (mode.watched || !mine.payload_hash.empty() || !survey.stored.ledger.contains(name))
    mine.payload_hash = mode.payload_hash;
  if (mode.goal == Goal::Install) mine.aliases = {mode.aliases.begin(), mode.aliases.end()};
  mine.aliases.erase(name);
  if (mode.goal == Goal::Install) mine.leaves = with_guests.leaves;
  mine.bin_dir = survey.dirs.bin;
  mine.net_dir = survey.dirs.net;

  BareDraft bare{survey, mine, mode.goal};
  bare.adopting = mode.adopt;
  bare.mine_ahead().phase = Phase::Installing;
  if (mode.goal == Goal::Install) record_package(bare, mode.package);
  TRY(Kinds::try_each([&]<class K>(K) { return K::claim(bare, with_guests); }));
  FinalDraft draft = TRY(release_unwanted(std::move(bare), with_guests));
  guests.record(draft);
  TRY(refuse_broken_parts(draft, with_guests));
  warn_about_configs(draft, with_guests);
  draft.to_rewrite.insert(survey.stored.outdated.begin(), survey.stored.outdated.end());
  TRY(plan_own_copy(draft, mode.program));

  if (!survey.stored.read_only)
    draft.record([&](Manifest& manifest) { record_bases(survey, manifest, bases); });
  return schedule(std::move(draft));
}

Result<Planned> plan_uninstall(const Survey& survey, const std::string& name, const Wanted* adopted,
                               const std::optional<Image>& program) {
  Manifest mine = manifest_for(survey, name);
  mine.phase = Phase::Uninstalling;
  if (adopted != nullptr && !adopted->leaves.empty()) mine.leaves = adopted->leaves;
  BareDraft bare{survey, mine, Goal::Uninstall};
  bare.adopting = adopted != nullptr;
  if (adopted != nullptr) TRY(Kinds::try_each([&]<class K>(K) { return K::adopt(bare, *adopted); }));
  FinalDraft draft = TRY(release_unwanted(std::move(bare), {}));
  if (adopted != nullptr) report_entries_left(draft, adopted->chain);
  TRY(plan_own_copy(draft, program));
  record_bases(survey, draft.mine_after(), {});

  const Primary primary = outlook_for_pods(draft);
  Planned planned = TRY(schedule(std::move(draft)));
  planned.report.leaves = mine.leaves;
  if (adopted == nullptr && !survey.stored.ledger.contains(name)) {
    planned.report.note = "not installed, so nothing to do" + others_in(survey.stored.ledger);
  } else if (!mine.pins) {
    planned.report.primary = primary;
  }
  return planned;
}

}  // namespace hosthook
