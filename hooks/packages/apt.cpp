// What is said to apt, and what its answers mean.

#include <algorithm>

#include <fmt/format.h>

#include "packages/manager.hpp"
#include "pkgdb/words.hpp"

namespace hosthook::packages {
namespace {

process::Call apt_query(Manager /*manager*/, const std::set<std::string>& names) {
  process::Call call{.words = {"apt-cache", "show", "--all-versions"}};
  call.words.insert(call.words.end(), names.begin(), names.end());
  return call;
}

Result<pkgdb::Releases> read_apt_offers(const process::Finished& finished) {
  if (finished.status != 0 && !pkgdb::trimmed(finished.err).ends_with("No packages found"))
    return fail(Errc::System, {}, in_one_line(finished.err));
  pkgdb::Releases offers;
  for (const pkgdb::Paragraph& each : pkgdb::parse_paragraphs(finished.out)) {
    // One with a state is dpkg's memory of a version that no repository has.
    if (each.state.empty()) offers[each.package].push_back(each.release);
  }
  return offers;
}

process::Call apt_transaction(const pkgdb::Database& database, const Versions& versions, bool rehearsal) {
  process::Call call{
      .words = {"apt-get", "install", "--quiet", "--yes", "--allow-downgrades",
                "--allow-change-held-packages", "--no-install-recommends", "--no-auto-remove",
                // A rehearsal may remove, so that it shows which package is in the way.
                rehearsal ? "--simulate" : "--no-remove", "-oDPkg::Lock::Timeout=60", "-oDPkg::Use-Pty=false",
                "-oDPkg::Options::=--force-confdef", "-oDPkg::Options::=--force-confold"},
      .environment = {{"DEBIAN_FRONTEND", "noninteractive"}}};
  // apt takes a torn package for installed, unless told to reinstall. It then does so to all that is named.
  const auto stays = [&](const Versions::value_type& each, bool torn) {
    const auto now = database.installed.find(each.first);
    return now != database.installed.end() && now->second.front().version == each.second &&
           now->second.front().torn == torn;
  };
  const bool reinstall = std::ranges::any_of(versions, [&](const auto& each) { return stays(each, true); });
  if (reinstall) call.words.emplace_back("--reinstall");
  for (const auto& each : versions) {
    if (!reinstall || !stays(each, false))
      call.words.push_back(fmt::format("{}={}", each.first, each.second));
  }
  return call;
}

Result<Moves> read_apt_rehearsal(const process::Finished& finished) {
  const auto& [status, out, err] = finished;
  constexpr std::string_view kUnmet = "have unmet dependencies:\n";
  if (status != 0) {
    const std::size_t unmet = out.find(kUnmet);
    return unmet == std::string::npos
               ? fail(Errc::System, {}, in_one_line(err))
               : fail(Errc::BadInput, {}, in_one_line(out.substr(unmet + kUnmet.size())));
  }
  Moves moves;
  for (const std::string_view line : pkgdb::split(out, '\n')) {
    // Inst kubelet [1.19.2-00] (1.18.6-00 stable [amd64])
    const auto words = pkgdb::words_of(line);
    if (words.size() < 2) continue;
    if (words[0] == "Remv" || words[0] == "Purg") moves.try_emplace(std::string{words[1]});
    if (const std::size_t bracket = line.find('('); words[0] == "Inst" && bracket != std::string_view::npos)
      moves[std::string{words[1]}].to = line.substr(bracket + 1, line.find(' ', bracket) - bracket - 1);
  }
  return moves;
}

}  // namespace

const Dialect kApt{.query = apt_query,
                   .read_offers = read_apt_offers,
                   .transaction = apt_transaction,
                   .read_rehearsal = read_apt_rehearsal,
                   .refresh = "update"};

}  // namespace hosthook::packages
