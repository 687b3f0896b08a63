#include "packages/record.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "kinds/pins/plan.hpp"

namespace hosthook::packages {
namespace {

using pkgdb::Database;

Failure refuse(const std::string& subject, std::string cause, std::string remedy) {
  return fail(Errc::BadInput, fmt::format("cannot pin {}; nothing was changed", subject), std::move(cause),
              std::move(remedy));
}

bool contains(const Locks& locks, const std::string& lock) { return std::ranges::count(locks, lock) != 0; }

/// The pins of a run that did not finish.
Pins unfinished(const Ledger& ledger, const std::string& name) {
  const auto record = record_in(ledger, name);
  return record && record->phase == Phase::Installing ? record->pins.value_or(Pins{}) : Pins{};
}

/// True if rpm was stopped between adding the new version and erasing the old.
bool is_doubled(const Database& database, const std::string& name, const Pin& pin) {
  const auto found = database.installed.find(name);
  if (found == database.installed.end() || found->second.size() != 2) return false;
  return std::ranges::all_of(found->second, [&](const pkgdb::Release& each) {
    return each.version == pin.version || each.version == pin.replacing;
  });
}

}  // namespace

std::optional<Manifest> record_in(const Ledger& ledger, const std::string& name) {
  const auto found = ledger.find(name);
  return found != ledger.end() ? std::optional{found->second} : std::nullopt;
}

Result<> check_can_pin(const Ledger& ledger, const std::string& name, const Database& database,
                       const Versions& packages) {
  const auto mine = record_in(ledger, name);
  if (mine && (!mine->pins || mine->pins->manager != database.manager)) {
    return refuse("as " + name,
                  mine->pins ? "that name has another manager's pins" : "that name has files installed",
                  "give another --name");
  }
  if (!database.ignores_locks.empty()) {
    return refuse("with " + std::string{to_string(database.manager)}, database.ignores_locks,
                  database.manager == Manager::Dnf5 ? "correct that line"
                                                    : "install and enable its versionlock plugin");
  }
  if (const auto last = mine ? mine->pins->list : std::nullopt;
      last && database.list && *last != database.list->place.path) {
    return refuse("as " + name,
                  fmt::format("its locks are in {}, but the list is now {}", last->str(),
                              database.list->place.path.str()),
                  fmt::format("run hosthook uninstall {}, then this again", name));
  }
  for (const auto& [package, version] : packages) {
    for (const auto& [other, manifest] : ledger) {
      if (other == name || !manifest.pins || !manifest.pins->packages.contains(package)) continue;
      return refuse(package,
                    fmt::format("{} pins it at {}", other, manifest.pins->packages.at(package).version),
                    fmt::format("move it with --name {0}, or run hosthook uninstall {0} first", other));
    }
    if (!database.list) continue;
    if (const auto line = database.list->wildcard_for(package)) {
      return refuse(
          package,
          fmt::format("'{}' in {} would still allow another version", *line, database.list->place.path.str()),
          "replace that lock with one for each package");
    }
  }
  return {};
}

Versions doubled_packages(const Ledger& ledger, const std::string& name, const Database& database) {
  Versions doubled;
  for (const auto& [package, pin] : unfinished(ledger, name).packages) {
    if (is_doubled(database, package, pin)) doubled[package] = pin.version;
  }
  return doubled;
}

Result<std::vector<std::string>> plan_repair(const Ledger& ledger, const std::string& name,
                                             const Database& database, const Versions& moving) {
  using Words = std::vector<std::string>;
  if (database.interrupted && unfinished(ledger, name).packages.empty()) {
    return fail(Errc::System, "cannot use the package database; nothing was changed",
                "an earlier run of dpkg was interrupted", "run dpkg --configure -a, then this again");
  }
  // With no input this only takes in the journal. apt then finishes the packages, in their order.
  if (database.interrupted) return Words{"dpkg", "--set-selections"};

  // With the new version forgotten, the whole step runs again, scriptlets included.
  Words doubles;
  for (const auto& [package, version] : doubled_packages(ledger, name, database)) {
    if (!moving.contains(package) || moving.at(package) != version) {
      return refuse("other versions", fmt::format("the move of {} to {} was interrupted", package, version),
                    "finish that first, by running the earlier command again");
    }
    doubles.push_back(fmt::format("{}-{}", package, version.substr(version.find(':') + 1)));
  }
  if (!doubles.empty()) {
    doubles.insert(doubles.begin(),
                   {"rpm", "--erase", "--justdb", "--nodeps", "--noscripts", "--notriggers"});
    return doubles;
  }
  for (const auto& [package, version] : moving) {
    if (const auto found = database.installed.find(package);
        found != database.installed.end() && found->second.size() > 1) {
      return refuse(package, fmt::format("it is installed as {}", database.version_of(package)),
                    "first remove all but one of the installed versions of this package");
    }
  }
  return Words{};
}

Versions with_torn(const Ledger& ledger, const std::string& name, const Database& database,
                   Versions targets) {
  if (unfinished(ledger, name).packages.empty()) return targets;
  for (const auto& [package, releases] : database.installed) {
    // apt would clear the hold of one that is somebody else's.
    if (releases.front().torn && !database.holds.contains(package))
      targets.emplace(package, releases.front().version);
  }
  return targets;
}

Manifest record_ahead(const Ledger& ledger, const std::string& name, const NodeDirs& dirs,
                      const Database& database, const Versions& targets) {
  const Manifest stored =
      record_in(ledger, name).value_or(Manifest{.name = name, .bin_dir = dirs.bin, .net_dir = dirs.net});
  Pins pins = stored.pins.value_or(Pins{.manager = database.manager});
  if (database.list) pins.list = database.list->place.path;
  bool moves = false;
  for (const auto& [package, version] : targets) {
    Pin& pin = pins.packages[package];
    // Somebody's lock that is newer than our record is the one to give back.
    Locks theirs = database.locks_of(package);
    const bool as_recorded = theirs == pin.earlier;
    std::erase_if(theirs, [&](const std::string& lock) { return contains(pin.placed, lock); });
    if (!theirs.empty() && !as_recorded) pin.earlier = theirs;

    pin.version = version;
    if (const std::string lock = database.lock_for(package, version); !contains(pin.placed, lock))
      pin.placed.push_back(lock);
    if (database.has(package, version)) continue;
    moves = true;
    if (const auto now = database.installed.find(package); now != database.installed.end())
      pin.replacing = now->second.front().version;
  }
  Manifest ahead = stored;
  ahead.pins = pins;
  if (moves || ahead != stored) ahead.phase = Phase::Installing;
  return ahead;
}

FinishedPins finished_pins(Manifest ahead, const Database& database, const Versions& targets) {
  FinishedPins finished;
  Pins pins = ahead.pins.value_or(Pins{});
  for (const auto& [name, pin] : std::exchange(pins.packages, {})) {
    if (!targets.contains(name)) {
      std::tie(finished.locks[name], finished.lines.emplace_back()) = release_pin(database, name, pin);
      continue;
    }
    const Locks now = database.locks_of(name);
    const Locks ours{database.lock_for(name, pin.version)};
    finished.locks[name] = ours;
    pins.packages[name] = {.version = pin.version, .placed = ours, .earlier = pin.earlier};
    if (now.empty() || now == ours) {
      finished.lines.push_back(
          pin_line(now.empty() ? Verdict::Created : Verdict::Unchanged, name, database.describe(ours)));
    } else {
      finished.lines.push_back(pin_line(now == pin.earlier ? Verdict::Displaced : Verdict::Updated, name,
                                        database.describe(ours) + ", in place of " + database.describe(now)));
    }
  }
  finished.record = std::move(ahead);
  finished.record.phase = Phase::Installed;
  finished.record.pins = std::move(pins);
  return finished;
}

}  // namespace hosthook::packages
