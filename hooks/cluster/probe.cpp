#include "cluster/probe.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "host/process.hpp"

namespace hosthook::cluster {
namespace {

constexpr const char* kProbeRole = "probe";
constexpr const char* kProbeRunLabel = "hosthook/probe-run";
constexpr Duration kEventInterval = std::chrono::seconds{1};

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

bool Probes::check(NodeRow& row, std::chrono::seconds patience) {
  const auto asked = result_on(row.node, patience);
  const std::optional<Probe> result =
      asked ? *asked : Probe{.detail = "the probe pod could not be run: " + asked.error().cause};
  row.probe = result.value_or(Probe{.detail = "the run ended before the probe pod had a result"});
  if (!result) return false;
  // A kubelet cannot finish deleting a pod for as long as its network fails.
  remove(row.node, result->outcome != Probe::Outcome::NoNetwork);
  if (result->failed()) row.outcome = NodeRow::Outcome::Attention;
  return true;
}

Result<> Probes::prepare() {
  const kube::Resource pods = session_->core("pods");
  const kube::Query ended{.labels = selector_for(kProbeRole, ""),
                          .fields = "status.phase!=Pending,status.phase!=Running"};
  for (const Pod& pod : TRY(session_->api.collect<Pod>(pods, ended, Pod::of)))
    TRY(session_->api.remove(pods, pod.name));
  may_read_events_ = TRY(session_->api.may("list", session_->core("events")));
  auto watch =
      std::make_unique<PodWatch>(session_->api, pods, fmt::format("{}={}", kProbeRunLabel, session_->run));
  TRY(watch->start());
  pods_ = std::move(watch);
  return {};
}

Result<> Probes::start(const std::string& node, bool is_second_try) {
  if (!pods_) TRY(prepare());
  const std::string name = fmt::format("hosthook-{}-{}-{}", kProbeRole, session_->run, ++started_);
  Json metadata = metadata_for(name, kProbeRole, "");
  metadata["labels"][kProbeRunLabel] = session_->run;
  metadata["ownerReferences"] = owner_references(owners_);
  opt_out_of_meshes(metadata);
  under_way_[node] = {.name = name, .is_second_try = is_second_try};
  const Json pod{
      {"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", metadata}, {"spec", probe_spec(worker_, node)}};
  TRY(session_->api.create(session_->core("pods"), pod));
  return {};
}

Result<std::optional<Pod>> Probes::find(const std::string& node, const std::string& name) const {
  for (const Pod& pod : TRY(pods_->in(node))) {
    if (pod.name == name) return pod;
  }
  return std::nullopt;
}

Result<ProbeProgress> Probes::progress_on(const std::string& node) {
  UnderWay& probe = under_way_.at(node);
  const auto pod = TRY(find(node, probe.name));
  if (!pod && probe.was_seen) return fail(Errc::System, {}, "something deleted it");
  probe.was_seen = pod.has_value();

  const Clock::time_point now = Clock::now();
  if (pod && pod->running && !probe.running) probe.running = now;
  const auto since = [&](Clock::time_point then) { return std::chrono::duration_cast<Duration>(now - then); };
  if (since(probe.created) > kEventInterval) read_events();
  return ProbeProgress{.pod = pod.value_or(Pod{}),
                       .since_created = since(probe.created),
                       .since_running = since(probe.running.value_or(now)),
                       .warnings = warnings_[probe.name]};
}

Result<std::optional<Probe>> Probes::result_on(const std::string& node, std::chrono::seconds patience) {
  if (!is_under_way(node)) TRY(start(node, false));
  ProbeProgress progress = TRY(progress_on(node));
  progress.patience = patience;
  if (auto result = judge_probe(progress); !result || !result->failed()) return result;

  // A watch that is reconnecting may be behind, so a failure is judged again from a fresh look.
  const kube::Query by_name{.fields = "metadata.name=" + under_way_.at(node).name};
  for (Pod& pod : TRY(session_->api.collect<Pod>(session_->core("pods"), by_name, Pod::of)))
    progress.pod = std::move(pod);
  std::optional<Probe> result = judge_probe(progress);
  const bool was_refused = result && result->outcome == Probe::Outcome::NoNetwork &&
                           progress.warnings.contains("FailedCreatePodSandBox");
  if (!was_refused || under_way_.at(node).is_second_try) return result;
  // A healthy network refuses a pod now and then. A new pod is quicker than the kubelet's own retry.
  remove(node, false);
  TRY(start(node, true));
  return std::nullopt;
}

/// One request serves all the probes. If it fails, the next may not.
void Probes::read_events() {
  if (!may_read_events_ || !next_reading_.passed()) return;
  const std::string prefix = fmt::format("hosthook-{}-{}-", kProbeRole, session_->run);
  const auto note = [&](const Json& event) {
    const std::string pod = string_at(event, "/involvedObject/name");
    if (pod.starts_with(prefix)) warnings_[pod][string_at(event, "reason")] = string_at(event, "message");
  };
  const kube::Query about_pods{.fields = "involvedObject.kind=Pod,type=Warning"};
  static_cast<void>(session_->api.list(session_->core("events"), about_pods, note, [] {}));
  next_reading_ = Deadline{kEventInterval};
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
  const auto has_gone = [&](const auto& leaving) {
    const auto& [name, node] = leaving;
    const auto pod = find(node, name);
    return pod && !pod->has_value();
  };
  for (; !leaving_.empty() && !patience.passed(); patience.sleep(Duration{25}))
    std::erase_if(leaving_, has_gone);
  std::erase_if(leaving_, [&](const auto& pod) {
    return session_->api.remove(session_->core("pods"), pod.first, {.grace_seconds = 0}).has_value();
  });
}

void Probes::add_warnings_to(Report& report) const {
  if (!may_read_events_) {
    report.warnings.push_back(
        fmt::format("the probe pods' Events, which say why a pod fails, could not be read; hosthook needs "
                    "the right to list events in {}",
                    session_->options.namespace_name));
  }
  for (const auto& [name, node] : leaving_)
    report.warnings.push_back(fmt::format("the probe pod {} could not be deleted", name));
}

void CanaryProbe::note_cleaned(const NodeRow& row) {
  if (canary_.node.empty() && !row.idle) {
    canary_.node = row.node;
    waiting_ = row.has_config;
  }
  if (waiting_) waiting_ = !probes_.check(canary_);
}

void CanaryProbe::finish(Report& report) {
  constexpr Duration kTimeToReport = std::chrono::seconds{5};
  while (waiting_ && session_->deadline.left() > kTimeToReport && !process::stop_requested()) {
    waiting_ = !probes_.check(canary_);
    session_->deadline.sleep(Duration{25});
  }
  probes_.clear_up();
  probes_.add_warnings_to(report);
  if (!canary_.probe) return;
  NodeRow& row = *std::ranges::find(report.node_rows(), canary_.node, &NodeRow::node);
  row.probe = canary_.probe;
  if (canary_.probe->failed()) row.outcome = NodeRow::Outcome::Attention;
}

}  // namespace hosthook::cluster
