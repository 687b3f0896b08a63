// `cluster uninstall`. Helm runs a hook once, on one node, while the writers still run; this reaches the
// rest.

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/text.hpp"
#include "cluster/coordinator.hpp"
#include "cluster/coverage.hpp"
#include "cluster/plugin_users.hpp"
#include "commands/names.hpp"

namespace hosthook::cluster {
namespace {

using Outcome = NodeRow::Outcome;

std::vector<Permission> permissions_for(const Session& session, const Uninstall& request) {
  std::vector<Permission> needed = permissions_for_workers(session);
  needed.push_back(
      {.resource = Session::apps("daemonsets", session.options.namespace_name), .verbs = {"list"}});
  needed.push_back({.resource = session.core("configmaps"),
                    .verbs = {"get", "create", "patch", "delete"},
                    .name = record_name(request.name)});
  if (!request.strict) needed.push_back({.resource = session.jobs(), .verbs = {"create"}});
  return needed;
}

class Uninstaller {
 public:
  Uninstaller(Session& session, const Uninstall& request, Subject subject, Report& report)
      : session_{&session},
        request_{&request},
        report_{&report},
        subject_{std::move(subject)},
        coordinator_{session, subject_, report} {}

  Result<> run() {
    misaimed_ = TRY(point_to_right_installation(*session_, *request_, subject_, "uninstall", *report_));
    if (misaimed_ && covers_every_node()) return {};
    TRY(check());
    const Result<RollCall>& pods = coordinator_.call_roll(nodes_, covers_every_node());
    if (session_->options.dry_run) return preview(pods);
    TRY(check_plugin_users(pods));
    // A later run learns nothing from one that leaves its DaemonSets running, or was meant for another.
    keeps_record_ = !misaimed_ && (!to_delete_.empty() || subject_.target.writers.empty());
    if (keeps_record_) TRY(start_record());
    auto result = clean_nodes();
    if (!result) report_->error = result.error();
    if (count(Outcome::Done) + count(Outcome::Attention) > 0)
      subject_.target.good_image = subject_.target.worker.image;
    std::ranges::sort(report_->node_rows(), {}, &NodeRow::node);
    warn_of_results(result.has_value());
    if (const auto handed = coordinator_.writers().hand_over_the_rest(); !handed) {
      report_->lines.push_back(
          {.verdict = Verdict::Unknown,
           .reason = fmt::format(
               "the add-on's remaining pods may outlast the release; {}: {}; run again to stop them",
               handed.error().what, handed.error().cause),
           .object = Object{.kind = "pod", .name = "*"}});
    }
    advise();
    if (!result && result.error().code == Errc::Unavailable) return result;
    if (!result) coordinator_.writers().await_detached();
    auto recorded = keeps_record_ ? keep_or_remove_record() : Result<>{};
    return result ? recorded : result;
  }

 private:
  // Step 1: check, changing nothing.
  Result<> check() {
    const std::vector<WriterSet>& writers = subject_.target.writers;
    TRY(check_permissions(*session_, Writers::permissions_to_detach(writers, !subject_.owners.empty())));
    if (!subject_.outsiders.empty() && request_->strict) {
      return fail(Errc::System, "cannot clean every node; nothing was changed",
                  "strict is set, and " + subject_.why_not_adopted(),
                  "remove that DaemonSet, or turn adoption off");
    }
    if (!subject_.outsiders.empty()) {
      report_->warnings.push_back(
          subject_.why_not_adopted() +
          "; if that DaemonSet is to stay, restart its pods, so that they write their own files again");
    } else if (request_->adopt && writers.empty()) {
      report_->warnings.emplace_back(
          "no DaemonSet of this add-on was found to stop; if one runs, it will write the files again");
    }
    nodes_ = TRY(session_->nodes());
    coverage_ = TRY(read_coverage(*session_, writers));
    note_unselected_nodes();
    arrange_nodes();
    TRY(choose_daemon_sets());
    TRY(coordinator_.check_workers(nodes_.front()));
    return request_->strict ? check_all_reachable() : Result<>{};
  }

  /// Only a live DaemonSet can tell. Once it is deleted, the record has what it told.
  void note_unselected_nodes() {
    const auto is_live = [](const Coverage& each) { return each.live && !each.live->being_deleted; };
    if (std::ranges::none_of(coverage_, is_live)) return;
    subject_.target.unselected.clear();
    for (const NodeInfo& node : nodes_) {
      const auto does_not_select = [&](const Coverage& each) {
        return each.live && each.is_complete && !each.nodes.contains(node.name) &&
               !each.live->may_wait_for(node);
      };
      if (std::ranges::all_of(coverage_, does_not_select)) subject_.target.unselected.insert(node.name);
    }
  }

  /// The canary is the first node, so the nodes where the product runs come first. A node that was asked for
  /// by name has to succeed. If the product is on none, so do all that have ever had a kubelet.
  void arrange_nodes() {
    const std::set<std::string>& unselected = subject_.target.unselected;
    const bool is_on_none =
        std::ranges::all_of(nodes_, [&](const NodeInfo& node) { return unselected.contains(node.name); });
    const bool any_is_real = std::ranges::any_of(nodes_, &NodeInfo::has_had_a_kubelet);
    for (NodeInfo& node : nodes_) {
      const bool is_hollow =
          any_is_real && !node.has_had_a_kubelet() && presence_on(coverage_, node.name) == Presence::NoPod;
      node.unselected =
          session_->options.nodes.empty() && (is_hollow || (!is_on_none && unselected.contains(node.name)));
    }
    std::ranges::stable_sort(nodes_, std::greater{}, [&](const NodeInfo& node) {
      return std::pair{presence_on(coverage_, node.name), !node.unselected};
    });
  }

  /// A run for some nodes leaves a DaemonSet alone that has no pod on any of them.
  Result<> choose_daemon_sets() {
    for (const Coverage& each : coverage_) {
      const bool is_live = each.live && each.live->id.uid == each.set.uid && !each.live->being_deleted;
      const auto has_a_pod = [&](const NodeInfo& node) {
        const auto found = each.nodes.find(node.name);
        return found != each.nodes.end() && found->second > Presence::PodIsLeaving;
      };
      if (is_live && !covers_every_node() && std::ranges::none_of(nodes_, has_a_pod)) continue;
      if (is_live && !each.live->owner.empty()) {
        return fail(Errc::System, fmt::format("cannot uninstall {}; nothing was changed", subject_.name),
                    fmt::format("the DaemonSet {} belongs to the {}, whose operator would make it again",
                                each.set.full_name(), each.live->owner),
                    "remove the add-on through its operator, then run this again to clean the nodes");
      }
      to_delete_.push_back(each.set);
    }
    return {};
  }

  Result<> check_all_reachable() {
    for (const NodeInfo& node : nodes_) {
      if (!node.reachable && !node.unselected)
        report_->node_rows().push_back(
            {.node = node.name, .outcome = Outcome::Unknown, .detail = kUnreachable});
    }
    if (report_->node_rows().empty()) return {};
    return fail(Errc::System, "cannot clean every node; nothing was changed",
                "strict is set, and not every node can be reached",
                "bring them back or delete their Node objects, then run again");
  }

  /// Names those who use a plugin that is about to leave. In a dry run, the rows already say which would.
  Result<> check_plugin_users(const Result<RollCall>& pods) {
    const auto go_on_without = [&](const char* who, const Error& error) -> Result<> {
      // Trouble with the API server may pass, and a missing right does not.
      if (request_->strict && (error.code == Errc::Timeout || error.code == Errc::Unavailable))
        return Failure{error};
      report_->warnings.push_back(
          fmt::format("it is unknown which {} use a plugin that is leaving; {}: {}; {}", who, error.what,
                      error.cause, error.remedy));
      return {};
    };
    const auto definitions =
        list_definitions(*session_, request_->is_for_a_release() ? &subject_.release : nullptr);
    if (!definitions && definitions.error().code == Errc::Unavailable) return Failure{definitions.error()};
    if (!definitions) TRY(go_on_without("NetworkAttachmentDefinitions and pods", definitions.error()));
    if (!definitions || definitions->empty()) return {};

    const std::vector<AttachedPod> attached = pods ? pods->attached() : std::vector<AttachedPod>{};
    const auto rows = session_->options.dry_run ? report_->node_rows() : TRY(ask_a_few_nodes(attached));
    const std::set<std::string> leaving = leaving_plugins(*definitions, subject_.target, rows);
    if (!pods && !leaving.empty()) TRY(go_on_without("pods", pods.error()));
    return report_users(users_of(leaving, *definitions, attached, covers_every_node()));
  }

  /// A worker that fails here will fail again in the run itself, which reports that.
  Result<std::vector<NodeRow>> ask_a_few_nodes(const std::vector<AttachedPod>& pods) {
    std::vector<NodeRow> rows;
    const auto asked = coordinator_.look(nodes_to_ask(nodes_, pods), rows);
    if (!asked && asked.error().code != Errc::System) return Failure{asked.error()};
    return rows;
  }

  Result<> report_users(const PluginUsers& users) {
    const std::string summary = users.summary();
    if (summary.empty()) return {};
    for (const std::vector<Line>* lines : {&users.pods, &users.definitions}) {
      for (Line line : *lines) {
        if (request_->strict) line.verdict = Verdict::Blocked;
        report_->lines.push_back(std::move(line));
      }
    }
    if (request_->strict) {
      return fail(Errc::System, fmt::format("cannot uninstall {}; nothing was changed", subject_.name),
                  "strict is set, and " + summary,
                  "delete those pods, and delete or change those definitions, then run again");
    }
    if (!session_->options.dry_run) log::warn(summary);  // The report comes only after the changes.
    report_->warnings.push_back(summary + "; without the plugin, no pod can start on those networks");
    return {};
  }

  Result<> preview(const Result<RollCall>& pods) {
    for (const WriterSet& set : to_delete_)
      report_->warnings.push_back("the DaemonSet " + set.full_name() + " would be deleted");
    auto result = coordinator_.preview(nodes_);
    if (result) result = check_plugin_users(pods);
    skip_unselected_nodes();
    // A node that is off would get a Job. Any other whose worker gave no result stays unknown.
    for (std::size_t index = 0; index < report_->node_rows().size(); ++index) {
      NodeRow& row = report_->node_rows()[index];
      if (row.outcome != Outcome::Unknown || nodes_[index].reachable) continue;
      row.outcome = Outcome::Planned;
      row.detail =
          fmt::format("a Job would clean it later, since {}; what it would lose is unknown", row.detail);
    }
    std::ranges::sort(report_->node_rows(), {}, &NodeRow::node);
    return result;
  }

  Result<> start_record() {
    TRY(save_record(*session_, *report_, subject_.target, {}));
    // An older chart has no notice, and does not allow this.
    static_cast<void>(session_->api.remove(session_->core("configmaps"), notice_name(subject_.name)));
    return {};
  }

  // Steps 2 to 4: detach the writers, go node by node, and defer what is left.
  Result<> clean_nodes() {
    const kube::Query earlier{.labels = selector_for(UninstallTask::kCommand, subject_.name),
                              .metadata_only = true};
    for (const Pod& pod : TRY(session_->api.collect<Pod>(session_->core("pods"), earlier, Pod::of))) {
      TRY(session_->api.remove(session_->core("pods"), pod.name, {.uid = pod.uid}));  // A killed run's.
    }
    TRY(coordinator_.take_over(to_delete_));
    nodes_ = TRY(session_->nodes());  // One that has joined since the check has a writer too.
    arrange_nodes();
    auto cleaned = coordinator_.clean_after_canary(nodes_);
    skip_unselected_nodes();
    TRY(std::move(cleaned));
    if (!request_->strict) deferred_jobs_ = TRY(coordinator_.defer_the_rest(nodes_));
    coordinator_.drop_needless_jobs(deferred_jobs_);
    const bool whole_cluster = !session_->options.chooses_nodes();
    return whole_cluster && !blocks_helm() ? coordinator_.writers().stop_all()
                                           : coordinator_.writers().finish();
  }

  /// A real node that is off may have had the product once, so it gets its Job, unless `strict` forbids that.
  void skip_unselected_nodes() {
    std::vector<NodeRow>& rows = report_->node_rows();
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const NodeInfo& node = nodes_[index];
      NodeRow& row = rows[index];
      if (node.unselected && row.outcome == Outcome::Unknown &&
          (request_->strict || !node.has_had_a_kubelet()))
        row.outcome = Outcome::Skipped;
      if (row.outcome == Outcome::Skipped) row.detail = "the DaemonSet does not select it, and " + row.detail;
    }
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

  // Step 5: a report stays in the cluster for as long as a node is not clean, even if the release does not.
  Result<> keep_or_remove_record() {
    if (report_->outcome() == ExitCode::Done && covers_every_node())
      return session_->api.remove(session_->core("configmaps"), record_name(subject_.name));
    const bool only_deferred = count(Outcome::Done) + count(Outcome::Skipped) + count(Outcome::Deferred) ==
                               report_->node_rows().size();
    const bool goes_with_jobs = !report_->error && only_deferred && covers_every_node() &&
                                session_->options.deferred_namespace == session_->options.namespace_name;
    return save_record(*session_, *report_, subject_.target,
                       goes_with_jobs ? deferred_jobs_ : std::vector<Owner>{});
  }

  void warn_of_results(bool succeeded) {
    if (succeeded && count(Outcome::Done) > 0 && std::ranges::all_of(report_->node_rows(), &NodeRow::idle)) {
      report_->warnings.push_back(
          request_->adopt ? "no node had anything of " + subject_.name
                          : fmt::format("no node has a record of {}; to remove files that its own installer "
                                        "left, add --adopt; cluster status lists what hosthook has installed",
                                        subject_.name));
    }
    if (count(Outcome::Skipped) > 0) {
      report_->warnings.emplace_back(
          "no worker has looked at the skipped nodes; if the add-on once ran on one of them, clean that node "
          "with --node");
    }
    if (covers_every_node()) return;
    for (const std::string& name : report_->cluster_body().deleted_daemon_sets) {
      report_->warnings.push_back(fmt::format(
          "the whole DaemonSet {} was deleted; its pods on other nodes still run, but nothing replaces them",
          name));
    }
  }

  void advise() {
    const WorkerSettings& worker = subject_.target.worker;
    advise_on_restoring(*session_, worker, *report_);
    auto& next = report_->next;
    if (count(Outcome::Attention) > 0 && subject_.outsiders.empty() && !misaimed_) {
      next.emplace_back(
          "To finish, once you have dealt with what needs attention",
          keeps_record_ ? session_->command_line({"uninstall", subject_.name}) : "run this command again");
    }
    if (!subject_.outsiders.empty()) {
      const std::vector<std::string> words{"uninstall", subject_.name, "--adopt",
                                           "--release=" + subject_.release.name, "--recipe=RECIPE"};
      next.emplace_back("To finish, if that DaemonSet goes",
                        session_->command_line(with_settings(words, worker)));
    }
    if (!deferred_jobs_.empty()) {
      next.emplace_back(
          "To list the deferred Jobs, or with --cancel to cancel them",
          session_->command_line({"deferred", subject_.name}, session_->options.deferred_namespace));
    }
    if (!keeps_record_ || (!blocks_helm() && covers_every_node())) return;
    if (const auto& helm = subject_.helm) {
      next.emplace_back("To go back",
                        shell_line({"helm", "rollback", subject_.release.name, std::to_string(helm->revision),
                                    "--namespace", helm->namespace_name}));
    } else if (!to_delete_.empty()) {
      next.emplace_back("To go back", "apply the DaemonSet " + to_delete_.front().name + " again");
    }
  }

  Session* session_;
  const Uninstall* request_;
  Report* report_;
  Subject subject_;
  Coordinator coordinator_;
  std::vector<Coverage> coverage_;
  std::vector<WriterSet> to_delete_;
  std::vector<NodeInfo> nodes_;  ///< In the order of the report's rows, until those are sorted.
  std::vector<Owner> deferred_jobs_;
  bool misaimed_ = false;  ///< Another installation seems to be meant.
  bool keeps_record_ = false;
};

}  // namespace

Report uninstall(const Options& options, const Uninstall& request) {
  return run_session(options, "uninstall", request.name, [&](Session& session, Report& report) -> Result<> {
    TRY(check_name(request.name));
    TRY(check_permissions(session, permissions_for(session, request)));
    Subject subject = TRY(find_subject(session, request));
    return Uninstaller{session, request, std::move(subject), report}.run();
  });
}

}  // namespace hosthook::cluster
