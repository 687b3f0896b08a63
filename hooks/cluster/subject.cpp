#include "cluster/subject.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "cluster/outsiders.hpp"
#include "cluster/worker_recipe.hpp"
#include "observe/payload.hpp"
#include "recipe/built_in.hpp"

namespace hosthook::cluster {
namespace {

/// A post-renderer is not told the release's name, so its hook reads that off the release's ServiceAccount,
/// which outlasts the DaemonSets.
Result<> find_release(Session& session, const Uninstall& request, Subject& subject) {
  std::optional<Json> account;
  if (!request.owner.empty()) account = TRY(session.api.get(session.core("serviceaccounts"), request.owner));
  subject.owners = as_owners(account);
  Release& release = subject.release;
  if (account) release = Release::of(*account);
  if (!request.release.empty() && request.release != release.name)
    release = {.name = request.release, .application = release.application};
  const bool known = !release.name.empty();
  if (!known) release.name = request.name;
  if (release.namespace_name.empty()) release.namespace_name = session.options.namespace_name;

  if (known) {
    const std::string& elsewhere = request.helm_record_namespace;
    const auto record =
        helm_record(session, release.name, elsewhere.empty() ? release.namespace_name : elsewhere);
    if (!record && request.require_helm_record) return Failure{record.error()};
    subject.helm = record.value_or(std::nullopt);
  }
  return request.require_helm_record ? check_helm_is_uninstalling(subject.helm, release.name) : Result<>{};
}

Result<> spare_outsiders(Session& session, const Recipe& recipe, Subject& subject) {
  if (recipe.writers.daemon_sets.empty() && recipe.writers.processes.empty()) return {};
  subject.outsiders = TRY(outside_writers(session, recipe.writers, subject.release, subject.target.writers));
  if (!subject.outsiders.empty()) subject.target.recipe.clear();
  return {};
}

Result<> find_recorded(Session& session, Subject& subject) {
  subject.target = TRY(find_target(session, {.name = subject.name, .release = subject.release}));
  // An earlier run's record may outlive its product, and the same product may since have come back.
  if (!subject.target.recipe.empty()) {
    const Recipe recorded = TRY(recipe_for({}, subject.target.recipe, record_name(subject.name)));
    TRY(spare_outsiders(session, recorded, subject));
  }
  if (subject.outsiders.empty()) subject.allow_for_network();
  return {};
}

Result<> find_adopted(Session& session, const Uninstall& request, Subject& subject) {
  const std::string source = TRY(recipe_to_adopt(subject.name, request.recipe));
  const std::string text = TRY(read_recipe(source));
  const Recipe recipe = TRY(recipe_for({}, text, source));
  Search search{.name = subject.name, .release = subject.release, .adopt = true, .may_discover = true};
  // A run for a release stops only that release's DaemonSets.
  if (!request.is_for_a_release()) search.product = recipe.writers;
  Target& target = subject.target;
  target = TRY(find_target(session, search));
  target.recipe = text;
  if (request.is_for_a_release()) TRY(spare_outsiders(session, recipe, subject));
  if (!subject.outsiders.empty()) return {};  // The network is theirs too.
  subject.allow_for_network();
  const Recipe placed = TRY(recipe_for(target.worker, text, source));
  return check_mounts(placed, target.worker);
}

/// Whether a person who gave this name may have meant the installation.
bool may_be_meant(const std::string& name, const DaemonSet& set, const Installer& installer) {
  return installer.name == name || installer.recipe == name || set.id.name == name ||
         set.release.name == name || std::ranges::count(installer.aliases, name) != 0;
}

}  // namespace

void Subject::allow_for_network() {
  for (const std::string& given : {target.recipe, target.installed}) {
    const Recipe recipe = recipe_in_pod(given);
    if (!recipe.node_claims().empty()) target.worker.host_network = true;
    for (const auto& [line, claim] : recipe.network) {
      if (claim.is_node_mark()) node_marks.push_back(claim);
    }
  }
}

std::string Subject::why_not_adopted() const {
  return fmt::format("nothing is adopted while the same product runs outside this release, in {}",
                     fmt::join(outsiders, ", "));
}

std::string new_set_aside_id(const std::string& name) { return compact_time(utc_now()) + '-' + slug(name); }

std::vector<Owner> as_owners(const std::optional<Json>& account) {
  if (!account) return {};
  return {{.api_version = "v1",
           .kind = "ServiceAccount",
           .name = string_at(*account, "/metadata/name"),
           .uid = string_at(*account, "/metadata/uid")}};
}

Result<Subject> find_subject(Session& session, const Uninstall& request) {
  Subject subject{.name = request.name, .namespace_name = session.options.namespace_name};
  TRY(find_release(session, request, subject));
  TRY(request.adopt ? find_adopted(session, request, subject) : find_recorded(session, subject));
  if (std::ranges::count(subject.node_marks, claim_kinds::kCondition, &NetworkClaim::kind) != 0)
    TRY(check_permissions(session, {{.resource = {.plural = "nodes/status"}, .verbs = {"patch"}}}));
  return subject;
}

Result<bool> point_to_right_installation(Session& session, const Uninstall& request, const Subject& subject,
                                         const char* command, Report& report) {
  const std::vector<WriterSet>& writers = subject.target.writers;
  // What is found by a recipe's names may turn out to have a manifest, under another name.
  if (request.is_for_a_release() || (!writers.empty() && !request.adopt)) return false;
  auto sets = list_daemon_sets(session, "");
  // Not everyone may list those of every namespace.
  if (!sets && sets.error().code != Errc::Unavailable)
    sets = list_daemon_sets(session, subject.namespace_name);
  std::set<std::string> commands;
  for (const DaemonSet& set : TRY(std::move(sets))) {
    const bool is_writer = std::ranges::count(writers, set.id) != 0;
    for (const Installer& installer : set.workload.installers) {
      const bool is_asked_for =
          installer.name == subject.name && set.id.namespace_name == subject.namespace_name;
      if (is_asked_for || !(is_writer || (writers.empty() && may_be_meant(subject.name, set, installer))))
        continue;
      report.lines.push_back({.verdict = Verdict::Blocked,
                              .reason = fmt::format("its installation is called {}, and its namespace is {}",
                                                    installer.name, set.id.namespace_name),
                              .object = Object{.kind = "daemonset", .name = set.id.full_name()}});
      commands.insert(session.command_line({command, installer.name}, set.id.namespace_name));
    }
  }
  for (const std::string& line : commands) report.next.emplace_back("If you meant that one", line);
  return !commands.empty();
}

}  // namespace hosthook::cluster
