// The janitor's loop. It only watches, until a DaemonSet has left a node.

#include "janitor/janitor.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "cluster/coverage.hpp"
#include "cluster/subject.hpp"
#include "cluster/worker.hpp"
#include "host/process.hpp"
#include "janitor/agenda.hpp"
#include "janitor/cleanup.hpp"
#include "janitor/events.hpp"
#include "recipe/built_in.hpp"

namespace hosthook::janitor {
namespace {

using cluster::DaemonSet;
using cluster::WriterSet;
using Clock = std::chrono::steady_clock;

constexpr Duration kTick{500};
constexpr std::chrono::seconds kPauseAfterFailure{5};

/// The work from one connection to the API server until the next failure. Each starts from the ConfigMaps and
/// from fresh lists, so nothing is ever decided on what a broken watch left behind.
class Shift {
 public:
  Shift(cluster::Session& session, const cluster::Options& options, const Request& request,
        const std::function<void(const Report&)>& tell)
      : session_{&session},
        options_{&options},
        request_{&request},
        tell_{&tell},
        daemon_sets_{session.api, cluster::Session::apps("daemonsets", ""), ""} {}

  Result<> run() {
    TRY(find_owner());
    memory_ = TRY(Memory::load(*session_, request_->products));
    daemon_sets_.keep_deleted();
    TRY(daemon_sets_.start());
    log::info("watching the DaemonSets of every namespace");
    for (; !process::stop_requested(); process::wait_for(-1, kTick)) {
      TRY(take_in_news());
      save_now_and_then();
      clean_what_is_due();
    }
    return memory_.save(*session_, owners_);
  }

 private:
  /// A DaemonSet that the janitor looks after, or did until it was deleted.
  struct Followed {
    WriterSet set;
    std::optional<DaemonSet> live;
    std::unique_ptr<kube::Mirror<WatchedPod>> pods;
  };

  /// Also removes the finished workers of a janitor that was killed.
  Result<> find_owner() {
    if (request_->owner.empty()) return {};
    owners_ = cluster::as_owners(TRY(session_->api.get(session_->core("serviceaccounts"), request_->owner)));
    const auto name_if_left = [&](const Json& pod) {
      const bool is_ours = string_at(pod, "/metadata/ownerReferences/0/name") == request_->owner;
      return is_ours && cluster::Pod::of(pod).ended ? std::optional{string_at(pod, "/metadata/name")}
                                                    : std::nullopt;
    };
    const kube::Resource pods = session_->core("pods");
    const kube::Query workers{.labels = cluster::selector_for(cluster::UninstallTask::kCommand, "")};
    for (const std::string& name : TRY(session_->api.collect<std::string>(pods, workers, name_if_left)))
      TRY(session_->api.remove(pods, name));
    return {};
  }

  Result<> take_in_news() {
    const bool sets_changed = daemon_sets_.take_news();
    if (sets_changed) TRY(follow_daemon_sets());
    for (auto& [name, followed] : followed_) {
      if (followed.pods->take_news() || sets_changed) TRY(look_at(followed));
    }
    return {};
  }

  [[nodiscard]] bool is_remembered(const WriterSet& set) const {
    return std::ranges::any_of(memory_.sightings,
                               [&](const Sighting& each) { return each.is_of(set) && !each.nodes.empty(); });
  }

  [[nodiscard]] bool is_looked_after(const DaemonSet& set) const {
    return is_remembered(set.id) ||
           std::ranges::any_of(footprints_of(set.workload, set.id.name),
                               [&](const Footprint& each) { return is_wanted(each, request_->products); });
  }

  Result<> follow_daemon_sets() {
    std::map<std::string, Followed> wanted;
    std::vector<DaemonSet> live = TRY(daemon_sets_.all());
    // One may be annotated and deleted between two of our looks.
    for (const DaemonSet& set : daemon_sets_.take_deleted()) {
      if (!set.wants_cleanup) memory_.forget(set.id);
    }
    for (DaemonSet& set : live) {
      if (!set.wants_cleanup) memory_.forget(set.id);
      if (!set.wants_cleanup || !is_looked_after(set)) continue;
      memory_.update(set.id);
      Followed& followed = wanted[set.id.full_name()];
      followed.set = set.id;
      followed.live = std::move(set);
    }
    for (const Sighting& sighting : memory_.sightings) {
      if (!sighting.nodes.empty())
        wanted.try_emplace(sighting.set.full_name(), Followed{.set = sighting.set});
    }
    for (auto& [name, followed] : wanted) {
      const auto known = followed_.find(name);
      if (known != followed_.end() && known->second.set.selector == followed.set.selector) {
        followed.pods = std::move(known->second.pods);
        continue;
      }
      followed.pods = std::make_unique<kube::Mirror<WatchedPod>>(session_->api, followed.set.pods(),
                                                                 followed.set.selector);
      TRY(followed.pods->start());
      log::info("looking after the DaemonSet " + name);
    }
    followed_ = std::move(wanted);
    return {};
  }

  /// Remembers where its pods run, and puts the nodes that they have left on the agenda.
  Result<> look_at(const Followed& followed) {
    std::vector<cluster::Pod> pods;
    for (auto& [pod, footprints] : TRY(followed.pods->all())) {
      if (footprints && pod.controller == followed.set.uid) remember(followed.set, *footprints, pod);
      pods.push_back(std::move(pod));
    }
    const auto coverage = cluster::Coverage::of(followed.set, followed.live, pods);
    for (const Sighting& sighting : memory_.sightings) {
      if (!sighting.is_of(followed.set)) continue;
      std::set<std::string> vacated = coverage.is_complete ? sighting.nodes : std::set<std::string>{};
      std::erase_if(vacated, [&](const std::string& node) { return coverage.nodes.contains(node); });
      agendas_[sighting.object_name()].update(vacated, Clock::now());
    }
    return {};
  }

  void remember(const WriterSet& set, const std::vector<Footprint>& footprints, const cluster::Pod& pod) {
    for (const Footprint& footprint : footprints) {
      if (is_wanted(footprint, request_->products)) memory_.note(set, footprint, pod.node);
    }
  }

  /// A large cluster's ConfigMaps are large, and a rollout changes them all the time, so it waits longer
  /// there. Without them the janitor still works, for as long as it is not restarted.
  void save_now_and_then() {
    if (!next_save_.passed()) return;
    std::size_t unsaved_nodes = 0;
    for (const Sighting& sighting : memory_.sightings) {
      if (!sighting.is_saved) unsaved_nodes += sighting.nodes.size();
      if (sighting.nodes.empty()) agendas_.erase(sighting.object_name());
    }
    const auto saved = memory_.save(*session_, owners_);
    if (!saved) log::error(saved.error());
    next_save_ =
        Deadline{saved ? Duration{static_cast<Duration::rep>(2 * unsaved_nodes)} : Agenda::kLongestWait};
  }

  /// It cleans for one sighting at most, since the watches may have news by then.
  void clean_what_is_due() {
    const auto has_due_nodes = [](const auto& each) { return !each.second.due(Clock::now()).empty(); };
    if (std::ranges::none_of(agendas_, has_due_nodes)) return;
    for (Sighting& sighting : memory_.sightings) {
      Agenda& agenda = agendas_[sighting.object_name()];
      const std::set<std::string> nodes = agenda.due(Clock::now());
      if (!nodes.empty() && !sighting.nodes.empty()) return clean(sighting, agenda, nodes);
    }
  }

  void clean(Sighting& sighting, Agenda& agenda, const std::set<std::string>& nodes) {
    const std::string& id =
        agenda.set_aside_id(cluster::new_set_aside_id(sighting.footprint.name), Clock::now());
    const auto [report, done] = try_to_clean(*options_, *request_, owners_, sighting, nodes, id);
    std::set<std::string> tried;
    for (const NodeRow& row : report.part<ClusterBody>().nodes) tried.insert(row.node);
    for (const std::string& node : nodes) {
      if (done.contains(node)) {
        sighting.forget(node);
        agenda.drop(node);
      } else {
        agenda.postpone(node, tried.contains(node), Clock::now());
      }
    }
    if (tried.empty() && !report.error) return;
    (*tell_)(report);
    record_event(*session_, sighting, report);
  }

  cluster::Session* session_;
  const cluster::Options* options_;  ///< For one cleanup.
  const Request* request_;
  const std::function<void(const Report&)>* tell_;
  kube::Mirror<DaemonSet> daemon_sets_;
  std::vector<cluster::Owner> owners_;
  Memory memory_;
  std::map<std::string, Followed> followed_;  ///< By `NAMESPACE/NAME`.
  std::map<std::string, Agenda> agendas_;     ///< By the name of a sighting's ConfigMap.
  Deadline next_save_{{}};
};

Result<> check_request(const cluster::Options& options, const Request& request) {
  if (options.dry_run) {
    return fail(Errc::BadInput, "cannot watch with --dry-run", "it has no plan to print",
                "try hosthook cluster prune or cluster uninstall with --dry-run");
  }
  for (const std::string& product : request.products) {
    if (!built_in_texts().contains(product)) return no_built_in_recipe(product);
  }
  return cluster::check_settings(options.worker);
}

}  // namespace

std::optional<Report> run(const cluster::Options& options, const Request& request,
                          const std::function<void(const Report&)>& tell) {
  cluster::Options without_end = options;
  without_end.timeout = std::chrono::years{10};
  const auto work = [&](cluster::Session& session, Report& /*report*/) {
    return Shift{session, options, request, tell}.run();
  };
  if (const auto checked = check_request(options, request); !checked)
    return Report{.command = "cluster watch", .error = checked.error()};
  while (!process::stop_requested()) {
    Report ended = cluster::run_session(without_end, "watch", "", work);
    if (!ended.error) break;
    if (ended.error->code == Errc::BadInput) return ended;
    ended.error->remedy = "nothing is cleaned until that is mended; the janitor keeps trying";
    log::error(*ended.error);
    process::wait_for(-1, kPauseAfterFailure);
  }
  return std::nullopt;
}

}  // namespace hosthook::janitor
