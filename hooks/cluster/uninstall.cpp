// The coordinator. Helm runs a hook once, on one node, while the writers still run; this reaches the rest.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cluster/conditions.hpp"
#include "cluster/deferred.hpp"
#include "cluster/fan_out.hpp"
#include "cluster/preflight.hpp"
#include "cluster/probe.hpp"
#include "cluster/worker_recipe.hpp"
#include "cluster/writers.hpp"
#include "commands/names.hpp"
#include "observe/payload.hpp"
#include "recipe/built_in.hpp"

namespace hosthook::cluster {
namespace {

using namespace std::chrono_literals;
using Outcome = NodeRow::Outcome;

class Coordinator {
 public:
  Coordinator(Session& session, const Uninstall& request, Report& report)
      : session_{&session}, request_{&request}, report_{&report}, writers_{session} {}

  Result<> run() {
    TRY(check());
    if (session_->options.dry_run) {
      describe_plan();
      return {};
    }
    TRY(save_record(*session_, *report_, target_, work_.owners));
    auto result = session_->options.no_probe ? clean_nodes() : clean_nodes_and_probe();
    if (!result) report_->error = result.error();
    for (NodeRow& row : report_->node_rows()) {
      if (!row.set_aside_id.empty()) report_->set_aside_id = set_aside_id_;
      if (row.outcome != Outcome::Done || outsiders_.empty()) continue;
      row.outcome = Outcome::Attention;  // What nobody recorded is still there, and may be the release's.
      row.detail += "; " + why_not_adopted();
    }
    if (count(Outcome::Done) + count(Outcome::Attention) > 0) target_.good_image = target_.worker.image;
    if (result && count(Outcome::Done) > 0 && std::ranges::all_of(report_->node_rows(), &NodeRow::idle)) {
      report_->warnings.push_back(
          fmt::format("no node had anything of {}; cluster status lists the names that they have, and files "
                      "with no manifest take --adopt",
                      request_->name));
    }
    advise();
    if (!result && result.error().code == Errc::Unavailable) return result;
    if (!result) writers_.await_detached();
    auto recorded = keep_or_remove_record();
    return result ? recorded : result;
  }

 private:
  // Step 1: check, changing nothing.
  Result<> check() {
    TRY(check_name(request_->name));
    TRY(check_permissions(*session_, permissions()));
    const std::vector<Owner> owners = TRY(find_release());
    TRY(find_what_to_clean());
    TRY(check_permissions(*session_, Writers::permissions(target_.writers, !owners.empty())));
    if (!outsiders_.empty() && request_->strict) {
      return fail(Errc::System, "cannot clean every node; nothing was changed",
                  "strict is set, and " + why_not_adopted(), "remove that DaemonSet, or turn adoption off");
    }
    if (!outsiders_.empty()) {
      report_->warnings.push_back(
          why_not_adopted() + "; if that stays, restart its pods, so that they write their own files again");
    } else if (request_->adopt && target_.writers.empty()) {
      report_->warnings.emplace_back(
          "no DaemonSet of this product was found to stop; if one runs, it will write the files again");
    }
    nodes_ = TRY(session_->nodes());
    work_ = {.name = request_->name,
             .worker = target_.worker,
             .make_ready = [this](const NodeInfo& node) { return writers_.stop(node.name); },
             .task_for = [this](const NodeInfo& node) { return task_for(node); },
             .canary_first = true,
             .reserve = 10s + (static_cast<Duration::rep>(nodes_.size()) * 20ms)};
    work_.owners = owners;
    for (const std::string& namespace_name :
         std::set{session_->options.namespace_name, session_->options.deferred_namespace}) {
      TRY(check_admission(*session_, namespace_name, worker_pod(*session_, work_, nodes_.front())));
    }
    return request_->strict ? check_all_reachable() : Result<>{};
  }

  [[nodiscard]] std::vector<Permission> permissions() const {
    std::vector<Permission> needed{
        {.resource = {.plural = "nodes"}, .verbs = {"list", "get"}},
        {.resource = session_->core("pods"), .verbs = {"list", "watch", "create", "delete"}},
        {.resource = Session::apps("daemonsets", session_->options.namespace_name), .verbs = {"list"}},
        {.resource = session_->core("configmaps"),
         .verbs = {"get", "create", "patch", "delete"},
         .name = record_name(request_->name)}};
    if (!request_->strict) needed.push_back({.resource = session_->jobs(), .verbs = {"create"}});
    return needed;
  }

  /// A post-renderer is not told the release's name, so its hook reads that off the release's ServiceAccount,
  /// which outlasts the DaemonSets. Returns that account, as the owner of whatever we leave.
  Result<std::vector<Owner>> find_release() {
    std::optional<Json> account;
    if (!request_->owner.empty())
      account = TRY(session_->api.get(session_->core("serviceaccounts"), request_->owner));
    if (account && request_->release.empty()) release_ = Release::of(*account);
    const bool known = !release_.name.empty() || !request_->release.empty();
    if (release_.name.empty()) release_.name = known ? request_->release : request_->name;
    if (release_.namespace_name.empty()) release_.namespace_name = session_->options.namespace_name;

    if (known) {
      const auto record = helm_record(*session_, release_);
      if (!record && request_->require_helm_record) return Failure{record.error()};
      helm_ = record.value_or(std::nullopt);
    }
    if (request_->require_helm_record) TRY(check_helm_is_uninstalling(helm_, release_.name));
    if (!account) return std::vector<Owner>{};
    return std::vector{Owner{.api_version = "v1",
                             .kind = "ServiceAccount",
                             .name = request_->owner,
                             .uid = string_at(*account, "/metadata/uid")}};
  }

  /// A recipe is read here first, so that a bad one fails before any writer is stopped.
  Result<> find_what_to_clean() {
    const std::string& name = request_->name;
    Search search{
        .name = name, .release = release_.name, .adopt = request_->adopt, .may_discover = request_->adopt};
    if (!request_->adopt) {
      target_ = TRY(find_target(*session_, search));
      // An earlier run's record may outlive its product, and the same product may since have come back.
      if (!target_.recipe.empty()) {
        const Recipe recorded = TRY(recipe_for({}, target_.recipe, record_name(name)));
        TRY(spare_outsiders(recorded));
      }
      return outsiders_.empty() ? allow_for_network() : Result<>{};
    }
    const std::string source = TRY(recipe_to_adopt(name, request_->recipe));
    const std::string text = TRY(read_recipe(source));
    const Recipe recipe = TRY(recipe_for({}, text, source));
    // A run for a release stops only that release's DaemonSets.
    const bool for_a_release = !request_->owner.empty() || !request_->release.empty();
    if (!for_a_release) search.daemon_sets = recipe.writers.daemon_sets;
    target_ = TRY(find_target(*session_, search));
    target_.recipe = text_for_workers(text);
    if (for_a_release) TRY(spare_outsiders(recipe));
    if (!outsiders_.empty()) return {};  // The network is theirs too.
    TRY(allow_for_network());
    const Recipe placed = TRY(recipe_for(target_.worker, text, source));
    return check_mounts(placed, target_.worker);
  }

  Result<> spare_outsiders(const Recipe& recipe) {
    if (recipe.writers.daemon_sets.empty() && recipe.writers.processes.empty()) return {};
    outsiders_ = TRY(outside_writers(*session_, recipe.writers, release_, target_.writers));
    if (!outsiders_.empty()) target_.recipe.clear();
    return {};
  }

  /// Workers get the privileges for the network only if a recipe names some. An installer's recipe that we
  /// cannot read names none, and its workers then say that they hold it.
  Result<> allow_for_network() {
    for (const std::string& given : {target_.recipe, target_.installed}) {
      const auto built_in = built_in_texts().find(given);
      const std::string text{built_in != built_in_texts().end() ? built_in->second : given};
      const Recipe recipe = recipe_for({}, text, {}).value_or(Recipe{});
      if (!recipe.node_claims().empty()) target_.worker.host_network = true;
      for (const auto& [line, claim] : recipe.network) {
        if (claim.kind == claim_kinds::kCondition) conditions_.push_back(claim);
      }
    }
    if (conditions_.empty()) return {};
    return check_permissions(*session_, {{.resource = {.plural = "nodes/status"}, .verbs = {"patch"}}});
  }

  [[nodiscard]] std::string why_not_adopted() const {
    return fmt::format("nothing is adopted while the same product runs outside this release, in {}",
                       fmt::join(outsiders_, ", "));
  }

  Result<> check_all_reachable() {
    for (const NodeInfo& node : nodes_) {
      if (!node.reachable)
        report_->node_rows().push_back(
            {.node = node.name, .outcome = Outcome::Unknown, .detail = kUnreachable});
    }
    if (report_->node_rows().empty()) return {};
    return fail(Errc::System, "cannot clean every node; nothing was changed",
                "strict is set, and not every node can be reached",
                "bring them back or delete their Node objects, then run again");
  }

  UninstallTask task_for(const NodeInfo& node) {
    return {.name = request_->name,
            .recipe = target_.recipe,
            .no_adopt = !outsiders_.empty(),
            .writer_namespace = session_->options.namespace_name,
            .stopped_writers = writers_.met(node.name),
            .installed_before = started_,
            .set_aside_id = set_aside_id_};
  }

  void describe_plan() {
    for (const WriterSet& set : target_.writers)
      report_->warnings.push_back("the DaemonSet " + set.name + " would be deleted");
    if (target_.worker.host_network)
      report_->warnings.emplace_back(
          "the network state that the recipe names would go, and cannot be restored");
    for (const NodeInfo& node : nodes_) {
      report_->node_rows().push_back(
          {.node = node.name,
           .outcome = Outcome::Planned,
           .detail = node.reachable
                         ? fmt::format("stop its writer, then uninstall with {}", target_.worker.image)
                         : fmt::format("defer, since {}", kUnreachable)});
    }
  }

  Result<> clean_nodes_and_probe() {
    CanaryProbe canary{*session_, target_.worker, work_.owners};
    work_.follow_up = [&](const NodeRow& row) {
      canary.note_cleaned(row);
      return true;
    };
    auto result = clean_nodes();
    work_.follow_up = nullptr;
    canary.finish(*report_);
    return result;
  }

  // Steps 2 to 4: detach the writers, go node by node, and defer what is left.
  Result<> clean_nodes() {
    const kube::Query earlier{.labels = selector_for(UninstallTask::kCommand, request_->name),
                              .metadata_only = true};
    for (const Pod& pod : TRY(session_->api.collect<Pod>(session_->core("pods"), earlier, Pod::of))) {
      TRY(session_->api.remove(session_->core("pods"), pod.name, {.uid = pod.uid}));  // A killed run's.
    }
    TRY(writers_.detach(target_.writers, work_.owners));
    nodes_ = TRY(session_->nodes());  // One that has joined since the check has a writer too.
    started_ = utc_now();  // From here on, any writer that we do not know belongs to a newer installation.
    TRY(fan_out(*session_, work_, nodes_, report_->node_rows()));
    drop_conditions(*session_, conditions_, report_->node_rows());

    for (std::size_t index = 0; index < nodes_.size() && !request_->strict; ++index) {
      NodeRow& row = report_->node_rows()[index];
      if (row.outcome != Outcome::Unknown || row.gone) continue;
      TRY(writers_.stop(row.node));
      UninstallTask task = task_for(nodes_[index]);
      // A writer that can hear us gets its grace period before what it writes counts as newer.
      task.changed_before = utc_time(std::time(nullptr) + (nodes_[index].reachable ? 60 : 0));
      deferred_jobs_.push_back(TRY(defer(*session_, target_.worker, task, nodes_[index])));
      row.outcome = Outcome::Deferred;
      row.detail += fmt::format("; job/{} cleans it when it can", deferred_jobs_.back().name);
    }
    const auto scope = UninstallScope::of(task_for(nodes_.front()), target_.worker);
    drop_earlier_jobs(*session_, scope, report_->node_rows(), deferred_jobs_);
    return {};
  }

  [[nodiscard]] std::size_t count(Outcome outcome) const {
    return static_cast<std::size_t>(std::ranges::count(report_->node_rows(), outcome, &NodeRow::outcome));
  }

  [[nodiscard]] bool blocks_helm() const {
    return report_->error || (request_->strict && report_->outcome() != ExitCode::Done);
  }

  /// A hook's selector names all the nodes that its release is on. A person's names only some.
  [[nodiscard]] bool covers_every_node() const {
    return session_->options.nodes.empty() &&
           (session_->options.selector.empty() || !request_->owner.empty());
  }

  // Step 5: a report stays in the cluster only for as long as a node is not clean.
  Result<> keep_or_remove_record() {
    if (report_->outcome() == ExitCode::Done && covers_every_node()) {
      return session_->api.remove(session_->core("configmaps"), record_name(request_->name));
    }
    std::vector<Owner> owners = blocks_helm() ? work_.owners : std::vector<Owner>{};
    const bool only_deferred = count(Outcome::Done) + count(Outcome::Deferred) == report_->node_rows().size();
    if (!report_->error && only_deferred && covers_every_node() &&
        session_->options.deferred_namespace == session_->options.namespace_name)
      owners = deferred_jobs_;
    return save_record(*session_, *report_, target_, owners);
  }

  void advise() {
    auto& next = report_->next;
    if (!report_->set_aside_id.empty()) {
      next.emplace_back("To put back what was set aside",
                        session_->command_line(with_settings({"restore", set_aside_id_}, target_.worker)));
    }
    if (count(Outcome::Attention) > 0 && outsiders_.empty()) {
      next.emplace_back("To finish, once what needs attention is dealt with",
                        session_->command_line({"uninstall", request_->name}));
    }
    if (!outsiders_.empty()) {
      const std::vector<std::string> words{"uninstall", request_->name, "--adopt",
                                           "--release=" + release_.name, "--recipe=RECIPE"};
      next.emplace_back("To finish, if that DaemonSet goes",
                        session_->command_line(with_settings(words, target_.worker)));
    }
    if (!deferred_jobs_.empty()) {
      next.emplace_back(
          "To list the deferred Jobs, or with --cancel to cancel them",
          session_->command_line({"deferred", request_->name}, session_->options.deferred_namespace));
    }
    if (!blocks_helm() && covers_every_node()) return;
    if (helm_) {
      next.emplace_back("To go back",
                        shell_line({"helm", "rollback", release_.name, std::to_string(helm_->revision),
                                    "--namespace", release_.namespace_name}));
    } else if (!target_.writers.empty()) {
      next.emplace_back("To go back", "apply the DaemonSet " + target_.writers.front().name + " again");
    }
  }

  Session* session_;
  const Uninstall* request_;
  Report* report_;
  Writers writers_;
  std::string started_ = utc_now();
  std::string set_aside_id_ = compact_time(started_) + '-' + slug(request_->name);
  Release release_;
  std::optional<HelmRecord> helm_;
  Target target_;
  std::vector<NetworkClaim> conditions_;
  std::vector<std::string> outsiders_;
  std::vector<NodeInfo> nodes_;
  FanOut work_;
  std::vector<Owner> deferred_jobs_;
};

}  // namespace

Report uninstall(const Options& options, const Uninstall& request) {
  return run_session(options, "uninstall", request.name, [&](Session& session, Report& report) {
    return Coordinator{session, request, report}.run();
  });
}

}  // namespace hosthook::cluster
