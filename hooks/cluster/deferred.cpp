#include "cluster/deferred.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/sha256.hpp"
#include "cluster/preflight.hpp"

namespace hosthook::cluster {
namespace {

constexpr const char* kDeferredRole = "deferred";
constexpr const char* kEndContainer = "end-after-success";

Result<> copy_secret(Session& session, const Json& secret, const std::string& copy_name,
                     const std::string& installation, const Owner& job) {
  Json copy{{"apiVersion", "v1"},
            {"kind", "Secret"},
            {"metadata", metadata_for(copy_name, kDeferredRole, installation)},
            {"type", json_at(secret, "type")},
            {"data", json_at(secret, "data")}};
  copy["metadata"]["ownerReferences"] = owner_references({job});
  TRY(session.api.create({.plural = "secrets", .namespace_name = session.options.deferred_namespace}, copy));
  return {};
}

bool gains_containers(Session& session, Json pod, const std::string& name) {
  pod.update({{"apiVersion", "v1"}, {"kind", "Pod"}});
  pod["metadata"]["name"] = name;
  const Json admitted = check_admission(session, session.options.deferred_namespace, pod).value_or(Json{});
  return json_at(admitted, "/spec/containers").size() > 1;
}

/// A container that a webhook adds would run for ever, and the Job with it. So the worker becomes an init
/// container, and the next one fails on purpose, which ends the pod before any other starts. The Job takes
/// that failure for its end, and tries again after any other.
void end_with_worker(Json& job_spec) {
  Json& pod = job_spec["template"]["spec"];
  const Json worker = pod["containers"][0];
  Json last = worker;
  for (const char* key : {"args", "env", "volumeMounts"})
    last.erase(key);  // With no command, hosthook exits 2.
  last["name"] = "never-starts";
  pod["containers"] = Json::array({last});
  last["name"] = kEndContainer;
  pod["initContainers"] = Json::array({worker, last});
  pod["restartPolicy"] = "Never";
  const Json any_failure{
      {"containerName", kEndContainer}, {"operator", "NotIn"}, {"values", Json::array({0})}};
  job_spec["podFailurePolicy"]["rules"].push_back({{"action", "FailJob"}, {"onExitCodes", any_failure}});
}

bool has_run(const Json& job) {
  const auto is_planned_end = [](const Json& condition) {
    return string_at(condition, "reason") == "PodFailurePolicy";
  };
  return !string_at(job, "/status/completionTime").empty() ||
         std::ranges::any_of(json_at(job, "/status/conditions"), is_planned_end);
}

struct DeferredJob {
  std::string name;
  std::string uid;
  NodeRow row;
  std::optional<UninstallScope> scope;
};

std::optional<DeferredJob> read_job(const Json& job) {
  const std::string name = string_at(job, "/metadata/name");
  const bool done = has_run(job);
  const std::string installation = string_at(json_at(job, "/metadata/annotations"), kNameAnnotation);
  return DeferredJob{
      .name = name,
      .uid = string_at(job, "/metadata/uid"),
      .row = {.node = string_at(job, "/spec/template/spec/nodeName"),
              .outcome = done ? NodeRow::Outcome::Done : NodeRow::Outcome::Deferred,
              .detail = done
                            ? fmt::format("job/{} has run for {}; its log has the result", name, installation)
                            : fmt::format("job/{} waits to uninstall {}, since {}", name, installation,
                                          string_at(job, "/metadata/creationTimestamp"))},
      .scope = scope_of_worker(json_at(job, "/spec/template/spec"))};
}

Result<std::vector<DeferredJob>> list_jobs(Session& session, const std::string& name) {
  return session.api.collect<DeferredJob>(session.jobs(), {.labels = selector_for(kDeferredRole, name)},
                                          read_job);
}

}  // namespace

Result<Owner> Deferrer::defer(const UninstallTask& task, const NodeInfo& node) {
  Session& session = *session_;
  WorkerSettings settings = settings_;
  const std::string object_name =
      fmt::format("hosthook-deferred-{}-{}", session.run, sha256_of(node.name).substr(0, 12));
  std::map<std::string, Json> copies;
  for (std::string& secret : settings.pull_secrets) {
    const auto original = session.api.get(session.core("secrets"), secret).value_or(std::nullopt);
    if (!original) {
      // The image is most likely on the node already, so this is no reason to block an uninstall.
      log::warn(fmt::format("cannot read the pull secret {}, so the Job for {} gets no copy of it", secret,
                            node.name));
      continue;
    }
    secret = fmt::format("{}-{}", object_name, copies.size());
    copies[secret] = *original;
  }

  Json pod{{"metadata", metadata_for("", kDeferredRole, task.name)},
           {"spec", worker_spec(settings, task, node)}};
  pod["metadata"].erase("name");
  pod["spec"]["restartPolicy"] = "OnFailure";
  // A failure is retried for as long as it lasts, in plain sight. Only success lets the Job expire.
  Json spec{{"backoffLimit", INT32_MAX - 1}, {"ttlSecondsAfterFinished", 10}, {"template", pod}};
  if (!gains_containers_) gains_containers_ = gains_containers(session, pod, object_name);
  if (*gains_containers_) end_with_worker(spec);
  const Json job{{"apiVersion", "batch/v1"},
                 {"kind", "Job"},
                 {"metadata", metadata_for(object_name, kDeferredRole, task.name)},
                 {"spec", spec}};
  const Json created = TRY(session.api.create(session.jobs(), job));

  Owner owner{.api_version = "batch/v1",
              .kind = "Job",
              .name = object_name,
              .uid = string_at(created, "/metadata/uid")};
  for (const auto& [copy, original] : copies) TRY(copy_secret(session, original, copy, task.name, owner));
  return owner;
}

void drop_earlier_jobs(Session& session, const UninstallScope& scope, const std::vector<NodeRow>& rows,
                       const std::vector<Owner>& new_jobs) {
  const auto drop = [&]() -> Result<> {
    for (const DeferredJob& job : TRY(list_jobs(session, scope.name))) {
      const auto row = std::ranges::find(rows, job.row.node, &NodeRow::node);
      const bool is_new = std::ranges::count(new_jobs, job.uid, &Owner::uid) != 0;
      if (row == rows.end() || job.scope != scope || is_new) continue;
      if (row->outcome == NodeRow::Outcome::Done || row->outcome == NodeRow::Outcome::Deferred)
        TRY(session.api.remove(session.jobs(), job.name, {.uid = job.uid}));
    }
    return {};
  };
  if (const auto dropped = drop(); !dropped) log::debug(dropped.error().what + ": " + dropped.error().cause);
}

Report deferred(const Options& options, const std::string& name, bool cancel) {
  return run_session(options, "deferred", name, [&](Session& session, Report& report) -> Result<> {
    report.note = "no Job is waiting in " + session.options.deferred_namespace;
    for (auto& [job, uid, row, scope] : TRY(list_jobs(session, name))) {
      if (!options.nodes.empty() && std::ranges::count(options.nodes, row.node) == 0) continue;
      if (cancel && row.outcome == NodeRow::Outcome::Deferred) {
        if (!options.dry_run) TRY(session.api.remove(session.jobs(), job, {.uid = uid}));
        row.outcome = options.dry_run ? NodeRow::Outcome::Planned : NodeRow::Outcome::Cancelled;
        row.detail = fmt::format("job/{} is cancelled; the node keeps its files", job);
      }
      report.node_rows().push_back(std::move(row));
    }
    return {};
  });
}

}  // namespace hosthook::cluster
