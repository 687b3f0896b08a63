#include <algorithm>
#include <cerrno>

#include <fmt/format.h>

#include "cni/plugins.hpp"
#include "kinds/sysctls/plan_changes.hpp"
#include "plan/inspection.hpp"

namespace hosthook {
namespace {

constexpr const char* kNoSuchSysctl =
    "the kernel has no such key; check its spelling, and that its link or module is there";

Line sysctl_line(Verdict verdict, const HostPath& path, std::string reason) {
  return {.verdict = verdict,
          .reason = std::move(reason),
          .object = Object{.kind = "sysctl", .name = sysctl::key_of(path)}};
}

/// What `SysctlEntry::boot` is for a value that is set now. The key must have been seen.
std::string boot_of(const Survey& survey, const HostPath& path) {
  const std::string& link = survey.sysctls.at(path)->link;
  return survey.boot->of(path) + (link.empty() ? "" : '/' + link);
}

/// A sysctl as it is now, and the installations that have set it since the node booted.
class LiveSysctl {
 public:
  LiveSysctl(const Survey& survey, const Ledger& ledger, const HostPath& path, std::string now)
      : value{std::move(now)} {
    for (const auto& [name, manifest] : ledger) {
      const auto found = manifest.sysctls.find(path);
      if (found != manifest.sysctls.end() && found->second.boot == boot_of(survey, path))
        setters.push_back({.name = name, .serial = manifest.serial, .entry = found->second});
    }
    std::ranges::sort(setters, std::greater{}, &Setter::serial);
  }

  struct Setter {
    std::string name;
    std::uint64_t serial = 0;
    SysctlEntry entry;
  };
  std::string value;
  std::vector<Setter> setters;  ///< The latest install first.

  [[nodiscard]] bool shows(const SysctlEntry& entry) const {
    return sysctl::same_value(value, entry.value) || is_earlier(entry);
  }
  [[nodiscard]] bool is_earlier(const SysctlEntry& entry) const {
    return std::ranges::any_of(entry.earlier,
                               [&](const auto& each) { return sysctl::same_value(value, each); });
  }
  /// Whose value shows. Null if it is none of theirs.
  [[nodiscard]] const Setter* showing() const {
    const auto found = std::ranges::find_if(setters, [&](const Setter& each) { return shows(each.entry); });
    return found != setters.end() ? &*found : nullptr;
  }
};

/// Records the value as set in this boot, and what it displaces.
void record_setting(FinalDraft& draft, const HostPath& path, const LiveSysctl& live) {
  const SysctlEntry first =
      live.showing() != nullptr
          ? live.showing()->entry
          : SysctlEntry{.original = live.value, .neighbours = draft.survey->sysctls.at(path)->neighbours};
  for (Ledger* ledger : {&draft.ahead, &draft.after}) {
    for (const LiveSysctl::Setter& each : live.setters) {
      SysctlEntry& theirs = ledger->at(each.name).sysctls.at(path);
      theirs.original = first.original;
      theirs.neighbours = first.neighbours;
    }
    SysctlEntry& entry = ledger->at(draft.name).sysctls.at(path);
    entry = {.value = entry.value,
             .boot = boot_of(*draft.survey, path),
             .original = first.original,
             .neighbours = first.neighbours};
    if (ledger == &draft.ahead && !live.shows(entry)) entry.earlier = {live.value};
  }
}

Result<> set_sysctl(FinalDraft& draft, const HostPath& path, std::vector<sysctl::Change>& changes) {
  const auto say = [&](Verdict verdict, std::string reason) {
    draft.lines.push_back(sysctl_line(verdict, path, std::move(reason)));
    return Result<>{};
  };
  const std::string what = fmt::format("cannot set the sysctl {}; nothing was changed", sysctl::key_of(path));
  const auto& seen = draft.survey->sysctls.at(path);
  if (!seen && seen.error().code == Errc::BadInput && draft.goal == Goal::Install)
    return fail(Errc::BadInput, what, seen.error().cause, "correct the recipe, then run again");
  if (!seen) return say(Verdict::Unknown, "not set: " + seen.error().cause);

  const SysctlEntry entry = draft.mine_after().sysctls.at(path);
  if (!seen->value) {
    draft.mine_after().sysctls[path] = {.value = entry.value};
    return say(Verdict::Missing, kNoSuchSysctl);
  }
  // A watcher takes no value back from whoever has changed it.
  if (draft.goal == Goal::Upkeep && entry.boot == boot_of(*draft.survey, path) && entry.earlier.empty())
    return {};
  const LiveSysctl live{*draft.survey, draft.after, path, *seen->value};
  const bool fits = sysctl::same_value(live.value, entry.value);
  if (!fits && seen->read_only) {
    return draft.goal == Goal::Install ? os_error(EROFS, what)
                                       : say(Verdict::Blocked, "not set: its mount is read-only");
  }
  for (const LiveSysctl::Setter& other : live.setters) {
    if (other.name == draft.name || sysctl::same_value(other.entry.value, entry.value)) continue;
    draft.warnings.push_back(
        fmt::format("the installation {} wants the sysctl {} to be '{}', but the sysctl now has the value "
                    "that the installation {} wants",
                    other.name, sysctl::key_of(path), other.entry.value, draft.name));
  }
  record_setting(draft, path, live);
  if (fits) return say(Verdict::Unchanged, fmt::format("it is '{}'", entry.value));
  changes.push_back({.path = path, .from = live.value, .to = entry.value});
  return say(Verdict::Updated, fmt::format("from '{}' to '{}'", live.value, entry.value));
}

/// Nothing says which settings a plugin relies on, so they stay while it does (rule 7).
std::optional<std::string> plugin_that_stays(FinalDraft& draft) {
  if (draft.goal != Goal::Uninstall) return std::nullopt;
  for (const auto& [path, file] : draft.mine_after().files) {
    if (file.plugin && !cni::plugin_facts().reference.contains(path.name())) return path.name();
  }
  return std::nullopt;
}

/// The line says what becomes of the sysctl. The installation's entry is no longer in `draft.after`.
Line give_back(FinalDraft& draft, const HostPath& path, const SysctlEntry& entry,
               std::vector<sysctl::Change>& changes) {
  const Survey& survey = *draft.survey;
  const auto& seen = survey.sysctls.at(path);
  const auto line = [&](Verdict verdict, std::string reason) {
    return sysctl_line(verdict, path, std::move(reason));
  };
  if (entry.boot.empty()) return line(Verdict::Gone, "it was never set");
  // Even a run that cannot see the node's network knows when the kernel is another.
  if (survey.boot &&
      !(entry.boot + '/').starts_with(seen ? survey.boot->of(path) + '/' : survey.boot->kernel))
    return line(Verdict::Gone, "the node has rebooted since it was set");
  if (!seen) return line(Verdict::Held, "whether it is still set is unknown: " + seen.error().cause);
  if (!seen->value) return line(Verdict::Gone, "the kernel no longer has this key");
  if (entry.boot != boot_of(survey, path))
    return line(Verdict::Gone,
                "its network interface was deleted and created again after hosthook set the value");

  const LiveSysctl live{survey, draft.after, path, *seen->value};
  if (const auto* other = live.showing())
    return line(Verdict::Shared, "its value was set by the installation " + other->name);
  if (!live.shows(entry))
    return line(Verdict::Kept, fmt::format("somebody else has set it to '{}'", live.value));
  const std::string& to = live.setters.empty() ? entry.original : live.setters.front().entry.value;
  if (sysctl::same_value(live.value, to)) return line(Verdict::Kept, "it had this value before the install");
  if (const auto plugin = plugin_that_stays(draft))
    return line(Verdict::Held, *plugin + " is held, and may need it");
  if (seen->read_only && !survey.disk.assumed_writable) return line(Verdict::Held, "its mount is read-only");
  changes.push_back({.path = path, .from = live.value, .to = to});
  for (const auto& [other, original] : entry.neighbours) {
    if (live.setters.empty()) changes.push_back({.path = other, .to = original});
  }
  return line(Verdict::Restored, fmt::format("from '{}' to '{}'", live.value, to));
}

Line check_sysctl(const Survey& survey, const HostPath& path, const SysctlEntry& entry) {
  const auto line = [&](Verdict verdict, std::string reason) {
    return sysctl_line(verdict, path, std::move(reason));
  };
  const auto& seen = survey.sysctls.at(path);
  if (entry.held) return line(Verdict::Held, "no longer wanted; a later run gives its old value back");
  if (!seen) return line(Verdict::Unknown, seen.error().cause);
  if (!seen->value) return line(Verdict::Missing, kNoSuchSysctl);
  const LiveSysctl live{survey, survey.stored.ledger, path, *seen->value};
  if (sysctl::same_value(live.value, entry.value))
    return line(Verdict::Ok, fmt::format("it is '{}'", entry.value));
  const std::string differs = fmt::format("it is '{}', not '{}'", live.value, entry.value);
  if (entry.boot != boot_of(survey, path) || live.is_earlier(entry))
    return line(Verdict::Missing, differs + "; install sets it");
  if (const auto* other = live.showing())
    return line(Verdict::Shared, "its value was set by the installation " + other->name);
  return line(Verdict::Changed, differs);
}

}  // namespace

bool SysctlsKind::overlaps(const Wishes& wishes, const Record& record) {
  return std::ranges::any_of(record.sysctls,
                             [&](const auto& item) { return wishes.sysctls.contains(item.first); });
}

Result<> SysctlsKind::claim(BareDraft& draft, const Wanted& wanted) {
  draft.record([&](Manifest& mine) {
    for (const auto& [path, value] : wanted.sysctls) {
      if (draft.goal == Goal::Upkeep && mine.sysctls.contains(path)) continue;
      SysctlEntry& entry = mine.sysctls[path];
      if (!entry.boot.empty() && entry.value != value) entry.earlier.insert(entry.value);
      entry.value = value;
      entry.held = false;
    }
  });
  return {};
}

Result<> SysctlsKind::adopt(BareDraft& draft, const Wanted& described) {
  for (const auto& [path, value] : described.sysctls) {
    if (!draft.mine_after().sysctls.contains(path))
      draft.lines.push_back(
          sysctl_line(Verdict::Kept, path, "nobody recorded an earlier value to give back"));
  }
  return {};
}

Result<> SysctlsKind::finish(FinalDraft& draft, const Wanted& wanted) {
  std::vector<sysctl::Change> settings;
  for (const auto& [path, value] : wanted.sysctls) TRY(set_sysctl(draft, path, settings));
  // A value arrives before the config that needs it. For a watcher, one that the kernel refuses must not keep
  // a token from being renewed.
  (draft.goal == Goal::Upkeep ? draft.after_files : draft.before_files)
      .push_back(stage_of_sysctls(draft, settings));
  if (draft.goal == Goal::Upkeep) return {};

  std::vector<sysctl::Change> returns;
  for (auto [path, entry] : std::map{draft.mine_after().sysctls}) {
    if (wanted.sysctls.contains(path)) continue;
    draft.mine_after().sysctls.erase(path);
    entry.held = draft.lines.emplace_back(give_back(draft, path, entry, returns)).verdict == Verdict::Held;
    if (entry.held) draft.mine_after().sysctls[path] = entry;
  }
  draft.after_files.push_back(stage_of_sysctls(draft, returns));
  return {};
}

void SysctlsKind::check(Inspection& inspection) {
  for (const auto& [path, entry] : inspection.manifest->sysctls) {
    inspection.directories.insert(sysctl::group_of(path).str());
    inspection.lines.push_back(check_sysctl(*inspection.survey, path, entry));
  }
}

}  // namespace hosthook
