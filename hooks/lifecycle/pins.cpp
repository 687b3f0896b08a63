#include "lifecycle/pins.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lifecycle/schedule.hpp"
#include "pkgdb/lock_list.hpp"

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
    if (pkgdb::locks_in(text, name) != wanted) text = pkgdb::with_locks(text, name, wanted);
  }
  if (text == list.text) return Stage{};
  const Seen& seen = survey.disk.at(list.place.path);
  if (seen.blocked()) return Failure{seen.obstacle};
  const unsigned mode = seen.file.content.mode;
  if (seen.file.content != Content::of_text(list.text, mode)) return changed_meanwhile(list.place.path.str());
  Attributes attributes = seen.file.attributes;
  attributes.times.reset();
  return Stage{
      Put{.place = list.place,
          .image = {.content = Content::of_text(text, mode), .source = text, .attributes = attributes},
          .guard = Expected{.content = seen.file.content, .stamp = seen.stamp}}};
}

Line unknown(const Survey& survey, const std::string& name, const Error& error) {
  return {.verdict = Verdict::Unknown,
          .place = survey.dirs.state.manifest(name),
          .reason = fmt::format("its pins are out of reach; {}: {}", error.what, error.cause)};
}

Line check_lock(const Database& database, const std::string& name, const Pin& pin) {
  const Locks now = database.locks_of(name);
  if (!database.ignores_locks.empty()) return pin_line(Verdict::Missing, name, database.ignores_locks);
  if (now.empty()) return pin_line(Verdict::Missing, name, "an upgrade may move it; pin puts it back");
  if (now != Locks{database.lock_for(name, pin.version)})
    return pin_line(Verdict::Changed, name, fmt::format("it is now {}", fmt::join(now, ", ")));
  if (const auto line = database.list ? pkgdb::wildcard_for(database.list->text, name) : std::nullopt)
    return pin_line(Verdict::Changed, name, fmt::format("'{}' would still let it move", *line));
  return pin_line(Verdict::Ok, name, now.front());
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
  const StateLayout& state = survey.dirs.state;
  Plan plan;
  if (!locks.empty()) {
    const Database database = TRY(Result<Database>{survey.packages.at(name)});
    if (database.manager == Manager::Apt) plan.push_back(set_holds(database, locks));
    if (database.list) plan.push_back(TRY(edit_list(survey, *database.list, locks)));
    std::erase_if(plan, [](const Stage& stage) { return stage.empty(); });
  }
  const auto stored = survey.stored.ledger.find(name);
  if (!record) {
    plan.push_back({Remove{.place = state.manifest(name), .guard = ExpectAnything{}}});
  } else if (stored == survey.stored.ledger.end() || stored->second != *record) {
    Manifest dated = *record;
    dated.updated = survey.now;
    plan.push_back({MakeDirectory{.place = state.manifests(), .mode = 0700}});
    plan.push_back({put_in_state(state.manifest(name), serialize(dated))});
  }
  Planned planned{.plan = recovery(survey, !plan.empty())};
  std::ranges::move(plan, std::back_inserter(planned.plan));
  return planned;
}

std::pair<Locks, Line> let_go(const Database& database, const std::string& name, const Pin& pin) {
  const Locks now = database.locks_of(name);
  const auto say = [&](Verdict verdict, std::string reason) {
    return pin_line(verdict, name, std::move(reason));
  };
  if (now == pin.earlier) return {now, say(Verdict::Unchanged, "as it was before")};

  Locks theirs = now;
  std::erase_if(theirs, [&](const std::string& lock) { return std::ranges::count(pin.placed, lock) != 0; });
  if (!theirs.empty())
    return {theirs, say(Verdict::Kept, fmt::format("somebody has since set {}", fmt::join(theirs, ", ")))};
  if (pin.earlier.empty()) return {{}, say(Verdict::Removed, "an upgrade may move it again")};
  const bool possible =
      database.manager == Manager::Apt ? database.installed.contains(name) : database.list.has_value();
  if (!possible) return {now, say(Verdict::Gone, "nothing is left to put the earlier pin on")};
  return {pin.earlier, say(Verdict::Restored, fmt::format("{}", fmt::join(pin.earlier, ", ")))};
}

Result<Planned> plan_unpin(const Survey& survey, const Manifest& manifest) {
  const auto& database = survey.packages.at(manifest.name);
  if (!database) return Planned{.report = {.lines = {unknown(survey, manifest.name, database.error())}}};
  std::map<std::string, Locks> locks;
  std::vector<Line> lines;
  for (const auto& [name, pin] : manifest.pins.value_or(Pins{}).packages)
    std::tie(locks[name], lines.emplace_back()) = let_go(*database, name, pin);
  Planned planned = TRY(plan_locks(survey, locks, manifest.name, std::nullopt));
  planned.report.lines = std::move(lines);
  if (manifest.phase == Phase::Installing)
    planned.report.warnings.emplace_back("its last run did not finish, so packages may be half-installed");
  return planned;
}

std::vector<Line> check_pins(const Survey& survey, const std::string& name, const Pins& pins) {
  const auto& database = survey.packages.at(name);
  if (!database) return {unknown(survey, name, database.error())};
  std::vector<Line> lines;
  for (const auto& [package, pin] : pins.packages) {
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
  return lines;
}

}  // namespace hosthook
