#include "pkgdb/database.hpp"

#include <algorithm>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/limits.hpp"
#include "host/process.hpp"
#include "pkgdb/lock_list.hpp"
#include "pkgdb/lock_toml.hpp"
#include "pkgdb/version.hpp"
#include "pkgdb/words.hpp"

namespace hosthook::pkgdb {
namespace {

constexpr const char* kHold = "hold";

/// It reads dpkg's files itself, which works where the host's programs cannot be run.
Result<Database> read_dpkg(const Root& root) {
  const HostPath top = HostPath::literal("/var/lib/dpkg");
  auto text = TRY(root.read(top / "status", limits::kRecordBytes));
  if (!text) return fail(Errc::System, "cannot list the deb packages", top.str() + "/status is missing");
  Database database;
  for (const std::string& name : TRY(root.list(top / "updates"))) {
    if (!std::ranges::all_of(name, is_digit)) continue;
    database.interrupted = true;
    *text += "\n\n" + TRY(root.read(top / "updates" / name, limits::kRecordBytes)).value_or("");
  }

  const auto paragraphs = parse_paragraphs(*text);
  const auto dpkg = std::ranges::find(paragraphs, "dpkg", &Paragraph::package);
  for (const auto& [package, architecture, selection, state, release] : paragraphs) {
    const bool foreign =
        dpkg != paragraphs.end() && architecture != "all" && architecture != dpkg->architecture;
    const std::string name = foreign ? fmt::format("{}:{}", package, architecture) : package;
    database.holds.erase(name);
    database.installed.erase(name);
    if (selection == kHold) database.holds.insert(name);
    if (state != "not-installed" && state != "config-files") database.installed[name] = {release};
  }
  return database;
}

Result<Releases> read_rpm(const Root& root) {
  const process::Call call{.words = {"rpm", "--query", "--all", "--queryformat", kRpmFormat}};
  const auto [status, out, err] = TRY(process::run(root, call, Deadline{std::chrono::minutes{1}}));
  // rpm exits with 0 when it cannot open its database.
  if (status != 0 || (out.empty() && !err.empty()))
    return fail(Errc::System, "cannot list the rpm packages", std::string{trimmed(err)});
  return parse_rpm_listing(out);
}

/// A value in an INI file's `[main]`. Empty if there is none.
std::string_view setting(std::string_view text, std::string_view key) {
  std::string_view value;
  bool in_main = false;
  for (const std::string_view raw : split(text, '\n')) {
    const std::string_view line = trimmed(raw);
    if (line.ends_with(']')) in_main = line.ends_with("[main]");
    const std::size_t equals = line.find('=');
    if (in_main && equals != std::string_view::npos && trimmed(line.substr(0, equals)) == key)
      value = trimmed(line.substr(equals + 1));
  }
  const bool quoted =
      value.size() > 1 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'');
  return quoted ? value.substr(1, value.size() - 2) : value;
}

bool is_off(std::string_view value) {
  return std::ranges::any_of(std::array{"0", "no", "false", "off"},
                             [&](const char* word) { return boost::iequals(value, word); });
}

Result<Place> place_of_file(const Root& root, const HostPath& path) {
  const HostPath resolved = TRY(root.resolve(path)).path;
  return Place::at(resolved.parent()) / resolved.name();
}

Result<> read_lock_toml(const Root& root, Database& database) {
  const HostPath settings = HostPath::literal("/etc/dnf/dnf.conf");
  const HostPath path = HostPath::literal("/etc/dnf/versionlock.toml");
  const auto stored = TRY(root.read(path, limits::kConfigBytes));
  const std::string text = stored.value_or(kLockTomlHeader);
  if (const auto defect = toml_defect(text))
    return fail(Errc::BadInput, "cannot read " + path.str(), *defect, "mend that file");
  if (!has_known_version(text))
    database.ignores_locks = "dnf5 passes over " + path.str() + R"(, which lacks the line version = "1.0")";
  const std::string main = TRY(root.read(settings, limits::kConfigBytes)).value_or("");
  if (std::ranges::count(words_of(setting(main, "disable_excludes"), ", "), "*") != 0)
    database.ignores_locks = "disable_excludes=* in " + settings.str() + " turns locks off";
  database.list = {.format = &kLockToml,
                   .place = TRY(place_of_file(root, path)),
                   .text = text,
                   .exists = stored.has_value()};
  return {};
}

Result<> read_lock_list(const Root& root, const std::optional<HostPath>& last_list, Database& database) {
  const bool dnf = database.manager == Manager::Dnf;
  const HostPath own = HostPath::literal(dnf ? "/etc/dnf/dnf.conf" : "/etc/yum.conf");
  const HostPath plugin =
      HostPath::literal(dnf ? "/etc/dnf/plugins" : "/etc/yum/pluginconf.d") / "versionlock.conf";
  const std::string settings = TRY(root.read(plugin, limits::kConfigBytes)).value_or("");
  // An absent switch is on for dnf, and off for yum.
  const auto off = [&](std::string_view value) { return is_off(value) || (!dnf && value.empty()); };
  if (off(setting(settings, "enabled"))) database.ignores_locks = plugin.str() + " turns the plugin off";
  if (off(setting(TRY(root.read(own, limits::kConfigBytes)).value_or(""), "plugins")))
    database.ignores_locks = own.str() + " turns plugins off";
  const auto named = HostPath::parse(setting(settings, "locklist"));
  if (!named) database.ignores_locks = plugin.str() + " is missing, or names no locklist";

  // Our lines stay in the list that they went into, and would count again once the plugin reads that.
  const HostPath path = last_list.value_or(named.value_or(plugin.parent() / "versionlock.list"));
  const auto text = TRY(root.read(path, limits::kConfigBytes));
  if (!text) {
    if (named) database.ignores_locks = path.str() + " is missing";
    return {};
  }
  if (named && TRY(root.resolve(*named)).path != TRY(root.resolve(path)).path)
    database.ignores_locks = fmt::format("{} now names another list than {}", plugin.str(), path.str());
  const auto has_cr = [](std::string_view line) {
    return trimmed(line).find('\r') != std::string_view::npos;
  };
  if (std::ranges::any_of(split(*text, '\n'), has_cr))
    return fail(Errc::BadInput, "cannot read " + path.str(), "its lines end with CR alone",
                "end them with LF");
  database.list = {.format = &kLockList, .place = TRY(place_of_file(root, path)), .text = *text};
  return {};
}

/// snapd keeps each revision as `NAME_REVISION.snap`, also while the snap is disabled.
Result<bool> has_snap(const Root& root, const std::string& name) {
  const HostPath dir = HostPath::literal("/var/lib/snapd/snaps");
  if (!TRY(root.kind_of(dir))) return fail(Errc::System, "cannot list the snaps", dir.str() + " is missing");
  const auto files = TRY(root.list(dir));
  return std::ranges::any_of(files, [&](const std::string& file) {
    return file.ends_with(".snap") && file.substr(0, file.rfind('_')) == name;
  });
}

}  // namespace

Locks Database::locks_of(const std::string& name) const {
  if (list) return list->format->locks_in(list->text, name);
  return holds.contains(name) ? Locks{kHold} : Locks{};
}

std::string Database::describe(const Locks& locks) const {
  Locks words = locks;
  if (list) std::ranges::transform(locks, words.begin(), list->format->describe);
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string Database::lock_for(const std::string& name, const std::string& version) const {
  if (manager == Manager::Apt) return kHold;
  if (manager == Manager::Dnf5) return toml_lock_for(name, version);
  const Version parts{version};
  return manager == Manager::Dnf
             ? fmt::format("{}-{}:{}-{}.*", name, parts.epoch, parts.upstream, parts.revision)
             : fmt::format("{}:{}-{}-{}.*", parts.epoch, name, parts.upstream, parts.revision);
}

bool Database::has(const std::string& name, const std::string& version) const {
  const auto found = installed.find(name);
  return found != installed.end() && found->second.size() == 1 && found->second.front().whole &&
         found->second.front().version == version;
}

std::string Database::version_of(const std::string& name) const {
  const auto found = installed.find(name);
  if (found == installed.end()) return {};
  std::vector<std::string> versions;
  for (const Release& each : found->second)
    versions.push_back(each.whole ? each.version : each.version + " (unfinished)");
  return fmt::format("{}", fmt::join(versions, " and "));
}

Result<Database> read_database(const Root& root, Manager manager, const std::optional<HostPath>& last_list) {
  if (manager == Manager::Apt) return read_dpkg(root);
  Database database{.manager = manager};
  database.installed = TRY(read_rpm(root));
  TRY(manager == Manager::Dnf5 ? read_lock_toml(root, database) : read_lock_list(root, last_list, database));
  return database;
}

Result<bool> is_installed(const Root& root, const Package& package) {
  if (package.format == PackageFormat::Snap) return has_snap(root, package.name);
  if (const auto file = HostPath::parse(package.name)) return TRY(root.kind_of(*file)).has_value();
  const Releases installed =
      package.format == PackageFormat::Deb ? TRY(read_dpkg(root)).installed : TRY(read_rpm(root));
  return std::ranges::any_of(installed, [&](const auto& each) {
    return each.first.substr(0, each.first.find(':')) == package.name;
  });
}

}  // namespace hosthook::pkgdb
