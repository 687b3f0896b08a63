// What is said to dnf5, dnf 4 and yum 3, and what their answers mean.

#include <algorithm>

#include <fmt/format.h>

#include "packages/manager.hpp"
#include "pkgdb/version.hpp"
#include "pkgdb/words.hpp"

namespace hosthook::packages {
namespace {

/// Kubernetes' own repository file excludes its packages, so that only a command like this one moves them.
constexpr const char* kNoExcludes = "--disableexcludes=all";
/// The same for dnf5, where it also sets the locks aside.
constexpr const char* kDnf5NoExcludes = "--setopt=disable_excludes=*";

process::Call dnf_query(Manager manager, const std::set<std::string>& names) {
  process::Call call{.words = {"dnf", "repoquery", "--assumeyes", kNoExcludes}};
  if (manager == Manager::Dnf5) call.words = {"dnf5", "repoquery", "--assumeyes", kDnf5NoExcludes};
  if (manager == Manager::Yum)
    call.words = {"repoquery", "--show-duplicates", "--setopt=disable_excludes=all"};
  call.words.insert(call.words.end(), {"--queryformat", pkgdb::kRepoqueryFormat});
  call.words.insert(call.words.end(), names.begin(), names.end());
  return call;
}

Result<pkgdb::Releases> read_dnf_offers(const process::Finished& finished) {
  pkgdb::Releases offers = pkgdb::parse_rpm_listing(finished.out);
  // dnf may skip a repository that it cannot reach, and still exit with 0. dnf5 puts >>> before its errors.
  const bool skipped =
      std::min(finished.err.find("Ignoring repositories"), finished.err.find("\n>>> ")) != std::string::npos;
  if (finished.status != 0 || (offers.empty() && skipped))
    return fail(Errc::System, {}, in_one_line(finished.err));
  return offers;
}

/// yum's `install` cannot go down, and only its shell puts a `downgrade` in the same transaction.
std::string yum_script(const pkgdb::Database& database, const Versions& versions) {
  std::string script;
  for (const auto& [name, version] : versions) {
    const auto now = database.installed.find(name);
    const bool down = now != database.installed.end() &&
                      std::is_lt(pkgdb::compare(Manager::Yum, version, now->second.front().version));
    script += fmt::format("{} {}-{}\n", down ? "downgrade" : "install", name,
                          version.substr(version.find(':') + 1));
  }
  return script + "run\n";
}

/// The locks are set aside for this one command, so their list changes only once it has worked.
process::Call dnf_transaction(const pkgdb::Database& database, const Versions& versions, bool rehearsal) {
  process::Call call{
      .words = {std::string{to_string(database.manager)}, rehearsal ? "--assumeno" : "--assumeyes"}};
  if (database.manager == Manager::Dnf5) {
    call.words.insert(call.words.end(), {kDnf5NoExcludes, "--setopt=skip_broken=False"});
    if (!rehearsal) call.words.emplace_back("--quiet");  // Its progress would bury its warnings.
  } else {
    call.words.insert(call.words.end(), {"--disableplugin=versionlock", kNoExcludes, "--color=never"});
  }
  // It must find what its rehearsal found.
  if (!rehearsal) call.words.emplace_back("--setopt=*.metadata_expire=never");
  if (database.manager == Manager::Yum) {
    call.words.emplace_back("shell");
    call.input = yum_script(database, versions);
    return call;
  }
  call.words.insert(call.words.end(),
                    {"--setopt=install_weak_deps=False", "--setopt=strict=True", "install"});
  for (const auto& [name, version] : versions) {
    const pkgdb::Version parts{version};
    call.words.push_back(fmt::format("{}-{}:{}-{}", name, parts.epoch, parts.upstream, parts.revision));
  }
  return call;
}

struct Row {
  std::string_view heading;
  std::vector<std::string_view> cells;  ///< Name, architecture, version and more.
};

/// A row is indented by one space. What is indented further goes on with it, or names what it replaces.
std::vector<Row> rows_of(std::string_view table) {
  std::vector<Row> rows;
  std::string_view heading;
  for (const std::string_view line : pkgdb::words_of(table, "\n")) {
    const auto words = pkgdb::words_of(line);
    if (words.empty()) continue;
    if (!line.starts_with(' ')) {
      heading = words.front();
    } else if (words.front() == "replacing" && words.size() > 1) {
      // dnf5 has a column for the architecture, where the others write NAME.ARCH and then only the version.
      const std::string_view name = words.size() > 3 ? words[1] : words[1].substr(0, words[1].rfind('.'));
      rows.push_back({.heading = "Removing", .cells = {name, "", ""}});
    } else if (!line.starts_with("  ") || rows.empty()) {
      rows.push_back({.heading = heading, .cells = words});
    } else {
      rows.back().cells.insert(rows.back().cells.end(), words.begin(), words.end());
    }
  }
  return rows;
}

/// They exit with 1 when told no, so only the table tells success.
Result<Moves> read_dnf_rehearsal(const process::Finished& finished) {
  const std::size_t end = finished.out.find("\nTransaction Summary");
  if (end == std::string::npos) {
    const std::string said = finished.err.empty() ? finished.out : finished.err;
    const std::size_t problem =
        std::min({said.find(" Problem"), said.find("\nProblem"), said.find("Error: Package:")});
    return problem == std::string::npos ? fail(Errc::System, {}, in_one_line(said))
                                        : fail(Errc::BadInput, {}, in_one_line(said.substr(problem)));
  }
  Moves moves;
  for (const auto& [heading, cells] : rows_of(std::string_view{finished.out}.substr(0, end))) {
    if (cells.size() < 3) continue;
    const std::string name{cells[0]};
    const std::string version{cells[2].substr(cells[2].starts_with("0:") ? 2 : 0)};
    if (heading.starts_with("Removing")) moves.try_emplace(name);
    for (const std::string_view verb : {"Installing", "Upgrading", "Updating", "Downgrading"}) {
      if (heading.starts_with(verb)) moves[name] = {.to = version, .beside = verb == "Installing"};
    }
  }
  return moves;
}

}  // namespace

bool says_that_script_failed(std::string_view printed, const std::string& name, const std::string& version) {
  return std::ranges::any_of(std::array{"post", "posttrans"}, [&](const char* script) {
    return printed.find(fmt::format("%{}({}-{}.", script, name, version)) != std::string_view::npos;
  });
}

std::vector<std::string> reinstall_command(Manager manager, const std::string& name) {
  return {std::string{to_string(manager)}, manager == Manager::Dnf5 ? kDnf5NoExcludes : kNoExcludes,
          "reinstall", name};
}

const Dialect kDnfAndYum{.query = dnf_query,
                         .read_offers = read_dnf_offers,
                         .transaction = dnf_transaction,
                         .read_rehearsal = read_dnf_rehearsal,
                         .refresh = "makecache"};

}  // namespace hosthook::packages
