#include "kinds/pins/plan.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "pkgdb/lock_toml.hpp"
#include "plan/inspection.hpp"

namespace hosthook {
namespace {

using pkgdb::Database;

Object pin_object(const std::string& name) { return {.kind = "pin", .name = name}; }

Stage set_holds(const Database& database, const std::map<std::string, Locks>& locks) {
  Stage stage;
  for (const bool hold : {true, false}) {
    RunProgram mark{.words = {"apt-mark", hold ? "hold" : "unhold"}, .timeout = std::chrono::minutes{2}};
    for (const auto& [name, wanted] : locks) {
      if (wanted.empty() == hold || database.holds.contains(name) == hold) continue;
      mark.words.push_back(name);
      mark.objects.push_back(pin_object(name));
    }
    if (!mark.objects.empty()) stage.emplace_back(std::move(mark));
  }
  return stage;
}

Result<Stage> edit_list(const Survey& survey, const pkgdb::LockFile& list,
                        const std::map<std::string, Locks>& locks) {
  std::string text = list.text;
  for (const auto& [name, wanted] : locks) {
    if (list.format->locks_in(text, name) != wanted) text = list.format->with_locks(text, name, wanted);
  }
  if (text == list.text) return Stage{};
  const Seen& seen = survey.disk.at(list.place.path);
  if (seen.blocked()) return Failure{*seen.obstacle};
  if (!list.exists) {
    return Stage{Put{.place = list.place,
                     .image = Image{.content = Content::of_text(text, 0644), .source = text},
                     .warrant = Warrant::nothing_there()}};
  }
  const unsigned mode = seen.file.content.mode;
  if (seen.file.content != Content::of_text(list.text, mode)) return changed_meanwhile(list.place.path.str());
  // A lock that we take out is ours, or is recorded in the manifest to be given back.
  const Warrant warrant = Warrant::only_our_own_text();
  const Expected expected{.content = seen.file.content, .stamp = seen.stamp};
  if (text == pkgdb::kLockTomlHeader)
    return Stage{Remove{.place = list.place, .warrant = warrant, .expected = expected}};
  return Stage{Put{.place = list.place,
                   .image = edited({.content = seen.file.content, .attributes = seen.file.attributes}, text),
                   .warrant = warrant,
                   .expected = expected}};
}

Line out_of_reach(const Survey& survey, const std::string& name, const Error& error) {
  return {.verdict = Verdict::Unknown,
          .place = survey.dirs.state.manifest(name),
          .reason = fmt::format("its pins cannot be reached; {}: {}", error.what, error.cause)};
}

Line check_lock(const Database& database, const std::string& name, const Pin& pin) {
  const Locks now = database.locks_of(name);
  if (!database.ignores_locks.empty()) return pin_line(Verdict::Missing, name, database.ignores_locks);
  if (now.empty())
    return pin_line(Verdict::Missing, name,
                    "it is no longer pinned, so an upgrade may move it; run hosthook pin again");
  if (now != Locks{database.lock_for(name, pin.version)})
    return pin_line(Verdict::Changed, name, "it is now " + database.describe(now));
  if (const auto line = database.list ? database.list->wildcard_for(name) : std::nullopt)
    return pin_line(Verdict::Changed, name, fmt::format("'{}' would still allow another version", *line));
  return pin_line(Verdict::Ok, name, database.describe(now));
}

Result<> set_locks(FinalDraft& draft, const std::string& name, const std::map<std::string, Locks>& locks) {
  if (locks.empty()) return {};
  const Database database = TRY(Result<Database>{draft.survey->packages.at(name)});
  if (database.manager == Manager::Apt) draft.after_files.push_back(set_holds(database, locks));
  if (database.list) draft.after_files.push_back(TRY(edit_list(*draft.survey, *database.list, locks)));
  return {};
}

}  // namespace

Line package_line(Verdict verdict, const std::string& name, std::string reason) {
  return {.verdict = verdict, .reason = std::move(reason), .object = Object{.kind = "package", .name = name}};
}

Line pin_line(Verdict verdict, const std::string& name, std::string reason) {
  return {.verdict = verdict, .reason = std::move(reason), .object = pin_object(name)};
}

Result<Planned> plan_locks(const Survey& survey, const std::map<std::string, Locks>& locks,
                           const std::string& name, const std::optional<Manifest>& record) {
  FinalDraft draft{survey};
  TRY(set_locks(draft, name, locks));
  if (record) draft.after.insert_or_assign(name, *record);
  if (!record) draft.after.erase(name);
  return schedule(std::move(draft));
}

std::pair<Locks, Line> release_pin(const Database& database, const std::string& name, const Pin& pin) {
  const Locks now = database.locks_of(name);
  const auto say = [&](Verdict verdict, std::string reason) {
    return pin_line(verdict, name, std::move(reason));
  };
  if (now == pin.earlier) return {now, say(Verdict::Unchanged, "as it was before")};

  Locks theirs = now;
  std::erase_if(theirs, [&](const std::string& lock) { return std::ranges::count(pin.placed, lock) != 0; });
  if (!theirs.empty())
    return {theirs, say(Verdict::Kept, "somebody has since set " + database.describe(theirs))};
  if (pin.earlier.empty()) return {{}, say(Verdict::Removed, "an upgrade may move it again")};
  const bool possible =
      database.manager == Manager::Apt ? database.installed.contains(name) : database.list.has_value();
  if (!possible)
    return {now,
            say(Verdict::Gone, "the package is no longer installed, so its earlier pin was not put back")};
  return {pin.earlier, say(Verdict::Restored, database.describe(pin.earlier))};
}

Result<> PinsKind::claim(BareDraft& draft, const Wanted& /*wanted*/) {
  if (!draft.mine_ahead().pins) return {};
  return fail(Errc::BadInput, fmt::format("cannot install {}; nothing was changed", draft.name),
              "that name has packages pinned", "give another --name");
}

Result<> PinsKind::adopt(BareDraft& draft, const Wanted& /*described*/) {
  if (!draft.mine_ahead().pins) return {};
  return fail(Errc::BadInput, fmt::format("cannot adopt files as {}; nothing was changed", draft.name),
              "that name has packages pinned", "uninstall it without --adopt first");
}

Result<> PinsKind::finish(FinalDraft& draft, const Wanted& /*wanted*/) {
  const auto& pins = draft.mine_ahead().pins;
  if (!pins) return {};
  const Survey& survey = *draft.survey;
  const Phase stored_phase = survey.stored.ledger.at(draft.name).phase;
  const auto& database = survey.packages.at(draft.name);
  if (!database) {
    draft.lines.push_back(out_of_reach(survey, draft.name, database.error()));
    draft.mine_after().phase = stored_phase;  // A later `pin` has to know whether the last one finished.
    return {};
  }
  std::map<std::string, Locks> locks;
  for (const auto& [name, pin] : pins->packages)
    std::tie(locks[name], draft.lines.emplace_back()) = release_pin(*database, name, pin);
  draft.mine_after().pins.reset();
  if (stored_phase == Phase::Installing)
    draft.warnings.emplace_back("its last run did not finish, so packages may be half-installed");
  return set_locks(draft, draft.name, locks);
}

void PinsKind::check(Inspection& inspection) {
  const Manifest& manifest = *inspection.manifest;
  if (!manifest.pins) return;
  std::vector<Line>& lines = inspection.lines;
  const auto& database = inspection.survey->packages.at(manifest.name);
  if (!database) return lines.push_back(out_of_reach(*inspection.survey, manifest.name, database.error()));
  for (const auto& [package, pin] : manifest.pins->packages) {
    const std::string now = database->version_of(package);
    if (database->has(package, pin.version)) {
      lines.push_back(package_line(Verdict::Ok, package, now));
    } else if (now.empty()) {
      lines.push_back(package_line(Verdict::Missing, package, pin.version + " is not installed"));
    } else {
      lines.push_back(
          package_line(Verdict::Changed, package, fmt::format("it is {}, not {}", now, pin.version)));
    }
    lines.push_back(check_lock(*database, package, pin));
  }
}

}  // namespace hosthook
