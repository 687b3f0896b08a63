#include "cluster/probe.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "host/process.hpp"

namespace hosthook::cluster {
namespace {

constexpr const char* kProbeRole = "probe";
constexpr const char* kProbeRunLabel = "hosthook/probe-run";

/// A mesh would add containers and redirect the port, and so be tested in the network's place.
void opt_out_of_meshes(Json& metadata) {
  metadata["labels"].update({{"sidecar.istio.io/inject", "false"},
                             {"istio.io/dataplane-mode", "none"},
                             {"kuma.io/sidecar-injection", "disabled"}});
  metadata["annotations"].update(
      {{"linkerd.io/inject", "disabled"}, {"consul.hashicorp.com/connect-inject", "false"}});
}

}  // namespace

Probes::Probes(Session& session, WorkerSettings worker, std::vector<Owner> owners)
    : session_{&session}, worker_{std::move(worker)}, owners_{std::move(owners)} {}

bool Probes::check(NodeRow& row) {
  const auto result = result_on(row.node);
  if (result && !*result) {
    row.probe = {.detail = "the run ended before the probe pod had a result"};  // Unless it is called again.
    return false;
  }
  const Probe probe =
      result ? **result : Probe{.detail = "the probe pod could not be run: " + result.error().cause};
  // A kubelet cannot finish deleting a pod for as long as its network fails.
  remove(row.node, probe.outcome != Probe::Outcome::NoNetwork);
  if (probe.failed()) row.outcome = NodeRow::Outcome::Attention;
  row.probe = probe;
  return true;
}

Result<> Probes::start(const std::string& node) {
  const kube::Resource pods = session_->core("pods");
  if (!pods_) {
    const kube::Query of_killed_runs{.labels = selector_for(kProbeRole, ""), .fields = "status.phase=Failed"};
    for (const Pod& pod : TRY(session_->api.collect<Pod>(pods, of_killed_runs, Pod::of)))
      TRY(session_->api.remove(pods, pod.name));
    const auto watching =
        pods_.emplace(session_->api, pods, fmt::format("{}={}", kProbeRunLabel, session_->run)).start();
    if (!watching) pods_.reset();
    TRY(Result<>{watching});
  }
  const std::string name = fmt::format("hosthook-{}-{}-{}", kProbeRole, session_->run, ++started_);
  Json metadata = metadata_for(name, kProbeRole, "");
  metadata["labels"][kProbeRunLabel] = session_->run;
  metadata["ownerReferences"] = owner_references(owners_);
  opt_out_of_meshes(metadata);
  under_way_[node] = {.name = name};
  TRY(session_->api.create(
      pods,
      {{"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", metadata}, {"spec", probe_spec(worker_, node)}}));
  return {};
}

Result<std::optional<Pod>> Probes::find(const std::string& node, const std::string& name) const {
  if (!pods_) return std::nullopt;
  for (const Pod& pod : TRY(pods_->on(node))) {
    if (pod.name == name) return pod;
  }
  return std::nullopt;
}

Result<std::optional<Probe>> Probes::result_on(const std::string& node) {
  if (!under_way_.contains(node)) TRY(start(node));
  UnderWay& probe = under_way_.at(node);
  const auto pod = TRY(find(node, probe.name));
  if (!pod && probe.was_seen) return fail(Errc::System, {}, "something deleted it");
  probe.was_seen = pod.has_value();

  const Clock::time_point now = Clock::now();
  if (pod && pod->running && !probe.running) probe.running = now;
  const auto since = [&](Clock::time_point then) { return std::chrono::duration_cast<Duration>(now - then); };
  ProbeProgress progress{.pod = pod.value_or(Pod{}),
                         .since_created = since(probe.created),
                         .since_running = since(probe.running.value_or(now))};
  read_events();
  if (warnings_) progress.warnings = (*warnings_)[probe.name];
  return judge_probe(progress);
}

/// One request a second serves all the probes.
void Probes::read_events() {
  if (!warnings_ || !next_reading_.passed()) return;
  const std::string prefix = fmt::format("hosthook-{}-{}-", kProbeRole, session_->run);
  const auto note = [&](const Json& event) {
    const std::string pod = string_at(event, "/involvedObject/name");
    if (pod.starts_with(prefix)) (*warnings_)[pod][string_at(event, "reason")] = string_at(event, "message");
  };
  const auto listed = session_->api.list(session_->core("events"),
                                         {.fields = "involvedObject.kind=Pod,type=Warning"}, note, [] {});
  if (!listed) warnings_ = Failure{listed.error()};
  next_reading_ = Deadline{std::chrono::seconds{1}};
}

void Probes::remove(const std::string& node, bool gently) {
  const auto probe = under_way_.extract(node);
  if (!probe) return;
  const std::string& name = probe.mapped().name;
  const auto removed = session_->api.remove(session_->core("pods"), name, {.grace_seconds = gently ? 1 : 0});
  if (gently || !removed) leaving_[name] = node;
}

void Probes::clear_up() {
  while (!under_way_.empty()) remove(under_way_.begin()->first, false);
  const Deadline patience{std::min<Duration>(std::chrono::seconds{8}, session_->deadline.left() / 2)};
  const auto has_gone = [&](const auto& pod) { return !find(pod.second, pod.first).value_or(Pod{}); };
  for (; !leaving_.empty() && !patience.passed(); patience.sleep(Duration{25}))
    std::erase_if(leaving_, has_gone);
  std::erase_if(leaving_, [&](const auto& pod) {
    return session_->api.remove(session_->core("pods"), pod.first, {.grace_seconds = 0}).has_value();
  });
}

void Probes::add_warnings_to(Report& report) const {
  if (!warnings_) {
    report.warnings.push_back(fmt::format(
        "the probe pods' Events, which say why a pod fails, could not be read; that takes the right to "
        "list events in {}: {}",
        session_->options.namespace_name, warnings_.error().cause));
  }
  for (const auto& [name, node] : leaving_)
    report.warnings.push_back(fmt::format("the probe pod {} could not be deleted", name));
}

bool CanaryProbe::note_done(NodeRow& row) {
  if (!std::exchange(had_canary_, true) && row.has_config) waiting_ = &row;
  if (waiting_ != nullptr && probes_.check(*waiting_)) waiting_ = nullptr;
  return true;
}

void CanaryProbe::finish(Report& report, Duration reserve) {
  while (waiting_ != nullptr && !probes_.check(*waiting_) && session_->deadline.left() > reserve &&
         !process::stop_requested())
    session_->deadline.sleep(Duration{25});
  probes_.clear_up();
  probes_.add_warnings_to(report);
}

}  // namespace hosthook::cluster
