// The coordinator. Helm runs a hook once, on one node, while the writers still run; this reaches the rest.

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cluster/deferred.hpp"
#include "cluster/fan_out.hpp"
#include "cluster/preflight.hpp"
#include "cluster/writers.hpp"
#include "lifecycle/run.hpp"
#include "recipe/built_in.hpp"

namespace hosthook::cluster {
namespace {

using namespace std::chrono_literals;
using Outcome = NodeRow::Outcome;

constexpr const char* kRole = "uninstall";

Variables variables_for(const WorkerSettings& worker) {
  const auto dir = [](const std::string& given, const char* fallback) {
    return HostPath{}.follow(given.empty() ? fallback : given);
  };
  return {.bin_dir = dir(worker.bin_dir, kDefaultBinDir),
          .net_dir = dir(worker.net_dir, kDefaultNetDir),
          .kubelet_dir = dir(worker.kubelet_dir, kDefaultKubeletDir),
          .environment = [](const std::string& /*name*/) { return std::nullopt; },
          .paths_only = true};
}

/// A worker would find nothing in a directory that it does not mount, and call the node clean.
Result<> check_mounts(const Recipe& recipe, const WorkerSettings& worker) {
  std::vector<RecipePath> paths;
  for (const FileRule& rule : recipe.files) paths.push_back(rule.where);
  for (const GeneratedRule& rule : recipe.generated) paths.push_back(rule.where);
  for (const SocketRule& rule : recipe.sockets) paths.push_back(rule.where);
  for (const auto& [line, path, base] : paths) {
    if (is_mounted(worker, path)) continue;
    return recipe_error(recipe.origin,
                        {.cause = fmt::format("line {}: workers do not mount {}", line, path.str()),
                         .remedy = "give its directory with --host-path, or the chart's extraHostPaths"});
  }
  return {};
}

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
    auto result = clean_nodes();
    if (!result) report_->error = result.error();
    for (const NodeRow& row : report_->nodes) {
      if (!row.set_aside_id.empty()) report_->set_aside_id = set_aside_id_;
    }
    if (count(Outcome::Done) + count(Outcome::Attention) > 0) target_.good_image = target_.worker.image;
    advise();
    if (!result && result.error().code == Errc::Unavailable) return result;
    if (!result) writers_.await_detached();
    auto recorded = settle_record();
    return result ? recorded : result;
  }

 private:
  // Step 1: check, changing nothing.
  Result<> check() {
    TRY(check_name(request_->name));
    TRY(check_permissions(*session_, permissions()));
    if (!request_->release.empty()) {
      const auto record = helm_record(*session_, request_->release);
      if (!record && request_->need_proof) return Failure{record.error()};
      helm_ = record.value_or(std::nullopt);
    }
    if (request_->need_proof) TRY(check_proof(helm_, request_->release));

    TRY(find_what_to_clean());
    if (request_->adopt && target_.writers.empty()) {
      report_->warnings.emplace_back(
          "no DaemonSet of this product was found to stop; if one runs, it will write the files again");
    }
    nodes_ = TRY(session_->nodes());
    work_ = {.role = kRole,
             .name = request_->name,
             .worker = target_.worker,
             .make_ready = [this](const NodeInfo& node) { return writers_.stop(node.name); },
             .errand = [this](const NodeInfo& node) { return errand_for(node); },
             .careful = true,
             .reserve = 10s + (static_cast<Duration::rep>(nodes_.size()) * 20ms)};
    if (!request_->owner.empty()) {
      const auto account = TRY(session_->api.get(session_->core("serviceaccounts"), request_->owner));
      if (account)
        work_.owners = {{.api_version = "v1",
                         .kind = "ServiceAccount",
                         .name = request_->owner,
                         .uid = string_at(*account, "/metadata/uid")}};
    }
    for (const std::string& in : std::set{session_->options.in, session_->options.deferred_namespace}) {
      TRY(check_admission(*session_, in, worker_pod(*session_, work_, nodes_.front())));
    }
    return request_->strict ? check_all_reachable() : Result<>{};
  }

  [[nodiscard]] std::vector<Permission> permissions() const {
    std::vector<Permission> needed{
        {.resource = {.plural = "nodes"}, .verbs = {"list", "get"}},
        {.resource = session_->core("pods"), .verbs = {"list", "watch", "create", "delete"}},
        {.resource = Session::apps("daemonsets", session_->options.in), .verbs = {"list", "get", "delete"}},
        {.resource = session_->core("configmaps"),
         .verbs = {"get", "create", "patch", "delete"},
         .name = record_name(request_->name)}};
    if (!request_->strict) needed.push_back({.resource = session_->jobs(), .verbs = {"create"}});
    if (!request_->owner.empty()) {
      needed.push_back({.resource = session_->core("pods"), .verbs = {"patch"}});
      needed.push_back({.resource = Session::apps("controllerrevisions", session_->options.in),
                        .verbs = {"list", "patch"}});
    }
    return needed;
  }

  /// A recipe is read here first, so that a bad one fails before any writer is stopped.
  Result<> find_what_to_clean() {
    const std::string& name = request_->name;
    Search search{.name = name,
                  .release = request_->release.empty() ? name : request_->release,
                  .adopt = request_->adopt,
                  .may_discover = request_->adopt};
    if (!request_->adopt) {
      target_ = TRY(find_target(*session_, search));
      return {};
    }
    const std::string source = TRY(recipe_to_adopt(name, request_->recipe));
    const std::string text = TRY(read_recipe(source));
    const Recipe recipe = TRY(parse_recipe(text, source, variables_for({})));
    // A hook stops only its own release's DaemonSets.
    if (request_->owner.empty()) search.daemon_sets = recipe.writers.daemon_sets;
    target_ = TRY(find_target(*session_, search));
    target_.recipe = text;
    return check_mounts(TRY(parse_recipe(text, source, variables_for(target_.worker))), target_.worker);
  }

  Result<> check_all_reachable() {
    for (const NodeInfo& node : nodes_) {
      if (!node.reachable)
        report_->nodes.push_back({.node = node.name, .outcome = Outcome::Unknown, .detail = kUnreachable});
    }
    if (report_->nodes.empty()) return {};
    return fail(Errc::System, "cannot clean every node; nothing was changed",
                "strict is set, and not every node can be reached",
                "bring them back or delete their Node objects, then run again");
  }

  Errand errand_for(const NodeInfo& node) {
    Errand errand{.arguments = {"uninstall", request_->name, "--installed-before=" + started_},
                  .recipe = target_.recipe};
    const std::string writer = fmt::format("--writer={}/", session_->options.in);
    errand.arguments.push_back(writer);  // Our scope, even where no writer was met.
    for (const std::string& uid : writers_.met(node.name)) errand.arguments.push_back(writer + uid);
    if (!errand.recipe.empty()) errand.arguments.emplace_back("--adopt");
    errand.arguments.push_back("--set-aside-id=" + set_aside_id_);
    return errand;
  }

  void describe_plan() {
    for (const WriterSet& set : target_.writers)
      report_->warnings.push_back("the DaemonSet " + set.name + " would be deleted");
    for (const NodeInfo& node : nodes_) {
      report_->nodes.push_back(
          {.node = node.name,
           .outcome = Outcome::Planned,
           .detail = node.reachable
                         ? fmt::format("stop its writer, then uninstall with {}", target_.worker.image)
                         : fmt::format("defer, since {}", kUnreachable)});
    }
  }

  // Steps 2 to 4: detach the writers, go node by node, and defer what is left.
  Result<> clean_nodes() {
    const kube::Query earlier{.labels = selector_for(kRole, request_->name), .metadata_only = true};
    for (const Pod& pod : TRY(session_->api.collect<Pod>(session_->core("pods"), earlier, Pod::of))) {
      TRY(session_->api.remove(session_->core("pods"), pod.name, pod.uid));  // A killed run's.
    }
    TRY(writers_.detach(target_.writers, work_.owners));
    started_ = utc_now();  // From here on, any writer that we do not know belongs to a newer installation.
    TRY(fan_out(*session_, work_, nodes_, report_->nodes));

    for (std::size_t index = 0; index < nodes_.size() && !request_->strict; ++index) {
      NodeRow& row = report_->nodes[index];
      if (row.outcome != Outcome::Unknown || row.detail == kLeftTheCluster) continue;
      TRY(writers_.stop(row.node));
      Errand errand = errand_for(nodes_[index]);
      // A writer that can hear us gets its grace period before what it writes counts as newer.
      errand.arguments.push_back("--changed-before=" +
                                 utc_time(std::time(nullptr) + (nodes_[index].reachable ? 60 : 0)));
      jobs_.push_back(TRY(defer(*session_, request_->name, target_.worker, errand, nodes_[index])));
      row.outcome = Outcome::Deferred;
      row.detail += fmt::format("; job/{} cleans it when it can", jobs_.back().name);
    }
    return {};
  }

  [[nodiscard]] std::size_t count(Outcome outcome) const {
    return static_cast<std::size_t>(std::ranges::count(report_->nodes, outcome, &NodeRow::outcome));
  }

  [[nodiscard]] bool blocks_helm() const {
    return report_->error || (request_->strict && report_->outcome() != ExitCode::Done);
  }

  /// A hook's selector names all the nodes that its release is on. A person's names only some.
  [[nodiscard]] bool is_whole_job() const {
    return session_->options.nodes.empty() &&
           (session_->options.selector.empty() || !request_->owner.empty());
  }

  // Step 5: a report stays in the cluster only for as long as a node is not clean.
  Result<> settle_record() {
    if (report_->outcome() == ExitCode::Done && is_whole_job()) {
      return session_->api.remove(session_->core("configmaps"), record_name(request_->name));
    }
    std::vector<Owner> owners = blocks_helm() ? work_.owners : std::vector<Owner>{};
    const bool only_deferred = count(Outcome::Done) + count(Outcome::Deferred) == report_->nodes.size();
    if (!report_->error && only_deferred && session_->options.deferred_namespace == session_->options.in)
      owners = jobs_;
    return save_record(*session_, *report_, target_, owners);
  }

  void advise() {
    auto& next = report_->next;
    if (!report_->set_aside_id.empty()) {
      next.emplace_back("To put back what was set aside",
                        session_->command_line(with_settings({"restore", set_aside_id_}, target_.worker)));
    }
    if (count(Outcome::Attention) > 0) {
      next.emplace_back("To finish, once nothing holds the files",
                        session_->command_line({"uninstall", request_->name}));
    }
    if (!jobs_.empty()) {
      next.emplace_back(
          "To list the deferred Jobs, or with --cancel to cancel them",
          session_->command_line({"deferred", request_->name}, session_->options.deferred_namespace));
    }
    if (!blocks_helm() && is_whole_job()) return;
    if (helm_) {
      next.emplace_back("To go back",
                        shell_line({"helm", "rollback", request_->release, std::to_string(helm_->revision),
                                    "--namespace", session_->options.in}));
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
  std::optional<HelmRecord> helm_;
  Target target_;
  std::vector<NodeInfo> nodes_;
  FanOut work_;
  std::vector<Owner> jobs_;
};

}  // namespace

Report uninstall(const Options& options, const Uninstall& request) {
  return run_session(options, "uninstall", request.name, [&](Session& session, Report& report) {
    return Coordinator{session, request, report}.run();
  });
}

}  // namespace hosthook::cluster
