#include "packages/transaction.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "pkgdb/version.hpp"

namespace hosthook::packages {
namespace {

using pkgdb::Database;
using pkgdb::Release;

/// Bounds the depth of exact dependencies, and how often a rehearsal is told to leave more alone.
constexpr int kRounds = 16;
constexpr std::size_t kMostWishes = 1000;

bool is_version(std::string_view text) {
  const auto fits = [](unsigned char each) {
    return std::isalnum(each) != 0 ||
           std::string_view{".+~^_:-"}.find(static_cast<char>(each)) != std::string::npos;
  };
  return !text.empty() && text.size() <= 200 && std::ranges::all_of(text, fits);
}

Result<process::Finished> ask(const Root& root, const process::Call& call, Duration timeout) {
  log::debug("running " + shell_line(call.words));
  auto finished = process::run(root, call, Deadline{timeout});
  if (!finished && finished.error().code == Errc::Timeout)
    finished.error().remedy = "it may be waiting for a repository or a lock; nothing was changed";
  return finished;
}

/// What is asked of one package, by the user and by the packages chosen so far.
struct Demand {
  std::string wish;
  std::vector<std::string> required;
  friend bool operator==(const Demand&, const Demand&) = default;
};
using Demands = std::map<std::string, Demand>;

class Chooser {
 public:
  Chooser(const Root& root, const Database& database, Duration timeout)
      : root_{&root}, database_{&database}, timeout_{timeout} {}

  /// Demands that no release meets are left for the package manager to explain.
  Result<std::map<std::string, Release>> choose(const Demands& demands) {
    TRY(look_up(demands));
    std::map<std::string, Release> chosen;
    for (const auto& [name, demand] : demands) {
      const Release* release = best(name, demand);
      if (release == nullptr && !demand.wish.empty()) release = best(name, {.wish = demand.wish});
      if (release == nullptr && !demand.wish.empty()) return not_on_offer(name, demand.wish);
      if (release != nullptr) chosen[name] = *release;
    }
    return chosen;
  }

 private:
  [[nodiscard]] const Release* first_fit(const pkgdb::Releases& releases, const std::string& name,
                                         const Demand& demand) const {
    const auto found = releases.find(name);
    if (found == releases.end()) return nullptr;
    for (const Release& each : found->second) {
      const auto met = [&](const std::string& required) {
        return pkgdb::meets(database_->manager, required, each.version);
      };
      if ((demand.wish.empty() || pkgdb::is_meant(demand.wish, each.version)) &&
          std::ranges::all_of(demand.required, met))
        return &each;
    }
    return nullptr;
  }

  [[nodiscard]] const Release* best(const std::string& name, const Demand& demand) const {
    const Release* installed = first_fit(database_->installed, name, demand);
    return installed != nullptr ? installed : first_fit(offers_, name, demand);
  }

  Result<> look_up(const Demands& demands) {
    std::set<std::string> names;
    for (const auto& [name, demand] : demands) {
      if (best(name, demand) == nullptr && asked_.insert(name).second) names.insert(name);
    }
    if (names.empty()) return {};
    const Dialect& dialect = dialect_of(database_->manager);
    auto found = dialect.read_offers(TRY(ask(*root_, dialect.query(database_->manager, names), timeout_)));
    if (!found)
      return fail(Errc::System, "cannot list the available versions; nothing was changed",
                  found.error().cause);
    for (auto& [name, releases] : *found) {
      std::ranges::sort(releases, [&](const Release& left, const Release& right) {
        return std::is_gt(pkgdb::compare(database_->manager, left.version, right.version));
      });
    }
    offers_.merge(*found);
    return {};
  }

  [[nodiscard]] Failure not_on_offer(const std::string& name, const std::string& wish) const {
    constexpr std::size_t kMostShown = 8;
    std::vector<std::string> versions;
    if (const auto found = offers_.find(name); found != offers_.end()) {
      // Those nearest to the wish, from the highest down.
      const auto& all = found->second;
      const auto is_higher = [&](const Release& each) {
        return std::is_gt(pkgdb::compare(database_->manager, each.version, wish));
      };
      const auto higher = static_cast<std::size_t>(std::ranges::count_if(all, is_higher));
      for (std::size_t at = higher - std::min(higher, kMostShown / 2);
           at < all.size() && versions.size() < kMostShown; ++at)
        versions.push_back(all[at].version);
    }
    const Manager manager = database_->manager;
    return fail(Errc::BadInput, fmt::format("cannot find {}={}; nothing was changed", name, wish),
                versions.empty()
                    ? "no repository has that package"
                    : fmt::format("the nearest available versions are {}", fmt::join(versions, ", ")),
                fmt::format("check the spelling and the repositories, or run {} {} first", to_string(manager),
                            dialect_of(manager).refresh));
  }

  const Root* root_;
  const Database* database_;
  Duration timeout_;
  pkgdb::Releases offers_;
  std::set<std::string> asked_;
};

/// Why a move that nobody asked for cannot be allowed. Empty for a new dependency, which can.
std::string objection_to(const Database& database, const std::string& name, const Move& move) {
  const auto now = database.installed.find(name);
  if (now == database.installed.end())
    return database.locks_of(name).empty() ? "" : fmt::format("it would install {}, which is pinned", name);
  const std::string& version = now->second.front().version;
  if (move.to.empty()) return "it would remove " + name;
  if (version.empty() || version == move.to) return {};  // Left unfinished by an earlier transaction.
  return fmt::format("it would move {} from {} to {}", name, version, move.to);
}

Result<> check_targets(const Database& database, const Versions& targets, const Moves& moves) {
  for (const auto& [name, version] : targets) {
    const auto now = database.installed.find(name);
    const bool installed = now != database.installed.end();
    const auto move = moves.find(name);
    if (move == moves.end() && installed && now->second.front().version == version) continue;
    if (move == moves.end() || move->second.to != version)
      return fail(Errc::BadInput, {},
                  fmt::format("the package manager would leave out {}={}", name, version));
    if (move->second.beside && installed)
      return fail(Errc::BadInput, {},
                  name + " would be installed beside its other version, not in its place");
  }
  return {};
}

/// A package that would be moved or removed is named in the next round, at the version that it has. The
/// manager then either finds a way around it, or says which requirement stands in the way.
Result<Transaction> rehearse_rounds(const Root& root, const Database& database, const Versions& targets,
                                    Duration timeout) {
  const Dialect& dialect = dialect_of(database.manager);
  Versions named = targets;
  for (int round = 1;; ++round) {
    const process::Finished answer = TRY(ask(root, dialect.transaction(database, named, true), timeout));
    const Moves moves = TRY(dialect.read_rehearsal(answer));
    const std::size_t before = named.size();
    std::vector<std::string> objections;
    for (const auto& [name, move] : moves) {
      const std::string objection = targets.contains(name) ? "" : objection_to(database, name, move);
      if (objection.empty()) continue;
      objections.push_back(objection);
      if (const auto now = database.installed.find(name); now != database.installed.end())
        named.emplace(name, now->second.front().version);
    }
    if (objections.empty()) {
      TRY(check_targets(database, targets, moves));
      return Transaction{.named = named, .moves = moves};
    }
    if (named.size() == before || round == kRounds)
      return fail(Errc::BadInput, {}, fmt::format("{}", fmt::join(objections, "; ")));
  }
}

}  // namespace

Result<Versions> parse_wishes(const std::vector<std::string>& words) {
  if (words.empty() || words.size() > kMostWishes) {
    return fail(Errc::BadInput, "cannot pin " + counted(words.size(), "package"),
                fmt::format("it takes from 1 to {}", kMostWishes), "give each as PACKAGE=VERSION");
  }
  Versions wishes;
  for (const std::string& word : words) {
    const std::string what = fmt::format("cannot pin '{}'", word);
    const std::string name = word.substr(0, word.find('='));
    const std::string version = word.substr(std::min(name.size() + 1, word.size()));
    if (!is_installation_name(name) || !is_version(version)) {
      return fail(Errc::BadInput, what, "it is not PACKAGE=VERSION",
                  "write it like kubelet=1.18.6, which matches any revision, or kubelet=1.18.6-00");
    }
    if (wishes.emplace(name, version).first->second != version)
      return fail(Errc::BadInput, what, name + " is named twice", "give it one version");
  }
  return wishes;
}

Result<Versions> choose_versions(const Root& root, const Database& database, const Versions& wishes,
                                 Duration timeout) {
  Demands given;
  for (const auto& [name, wish] : wishes) given[name].wish = wish;
  Chooser chooser{root, database, timeout};
  Demands demands = given;
  for (int round = 1;; ++round) {
    Versions versions;
    Demands next = given;
    for (const auto& [name, release] : TRY(chooser.choose(demands))) {
      versions[name] = release.version;
      for (const auto& [needed, version] : release.exact) {
        if (is_installation_name(needed)) next[needed].required.push_back(version);
      }
    }
    if (next == demands || round == kRounds) return versions;
    demands = std::move(next);
  }
}

Result<Transaction> rehearse(const Root& root, const Database& database, const Versions& targets,
                             Duration timeout) {
  if (std::ranges::all_of(targets, [&](const auto& each) { return database.has(each.first, each.second); }))
    return Transaction{};
  auto transaction = rehearse_rounds(root, database, targets, timeout);
  if (transaction || !transaction.error().what.empty()) return transaction;
  Error& error = transaction.error();
  error.what = fmt::format("cannot install {}; nothing was changed", fmt::join(spelled(targets), " "));
  if (error.code == Errc::BadInput)
    error.remedy = "name every package that has to move, at versions that fit each other";
  return transaction;
}

std::vector<std::string> spelled(const Versions& versions) {
  std::vector<std::string> words;
  for (const auto& [name, version] : versions) words.push_back(fmt::format("{}={}", name, version));
  return words;
}

}  // namespace hosthook::packages
