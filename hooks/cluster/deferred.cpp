#include "cluster/deferred.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/sha256.hpp"

namespace hosthook::cluster {
namespace {

constexpr const char* kDeferredRole = "deferred";

Result<> copy_secret(Session& session, const Json& secret, const std::string& to, const std::string& name,
                     const Owner& job) {
  Json copy{{"apiVersion", "v1"},
            {"kind", "Secret"},
            {"metadata", metadata_for(to, kDeferredRole, name)},
            {"type", json_at(secret, "type")},
            {"data", json_at(secret, "data")}};
  copy["metadata"]["ownerReferences"] = owner_references({job});
  TRY(session.api.create({.plural = "secrets", .in = session.options.deferred_namespace}, copy));
  return {};
}

/// What an uninstall's pod would clean, less what differs between nodes and runs.
std::set<std::string> work_of(const Json& pod) {
  std::set work{string_at(pod, "/containers/0/env/0/value")};  // The recipe, if there is one.
  for (const Json& argument : json_at(pod, "/containers/0/args")) {
    const std::string word = argument.get<std::string>();
    const auto is = [&](const char* flag) { return word.starts_with(flag); };
    if (std::ranges::any_of(
            std::array{"--installed-before=", "--changed-before=", "--set-aside-id=", "--runtime="}, is))
      continue;
    work.insert(is("--writer=") ? word.substr(0, word.find('/')) : word);
  }
  return work;
}

struct Waiting {
  std::string job;
  std::string uid;
  NodeRow row;
  std::set<std::string> work;
};

std::optional<Waiting> read_job(const Json& job) {
  const std::string name = string_at(job, "/metadata/name");
  const bool done = !string_at(job, "/status/completionTime").empty();
  const std::string installation = string_at(json_at(job, "/metadata/annotations"), kNameAnnotation);
  return Waiting{
      .job = name,
      .uid = string_at(job, "/metadata/uid"),
      .row = {.node = string_at(job, "/spec/template/spec/nodeName"),
              .outcome = done ? NodeRow::Outcome::Done : NodeRow::Outcome::Deferred,
              .detail = done
                            ? fmt::format("job/{} has run for {}; its log has the result", name, installation)
                            : fmt::format("job/{} waits to uninstall {}, since {}", name, installation,
                                          string_at(job, "/metadata/creationTimestamp"))},
      .work = work_of(json_at(job, "/spec/template/spec"))};
}

Result<std::vector<Waiting>> list_jobs(Session& session, const std::string& name) {
  return session.api.collect<Waiting>(session.jobs(), {.labels = selector_for(kDeferredRole, name)},
                                      read_job);
}

}  // namespace

Result<Owner> defer(Session& session, const std::string& name, WorkerSettings settings, const Errand& errand,
                    const NodeInfo& node) {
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

  Json pod{{"metadata", metadata_for("", kDeferredRole, name)},
           {"spec", worker_spec(settings, errand, node)}};
  pod["metadata"].erase("name");
  pod["spec"]["restartPolicy"] = "OnFailure";
  // A failure is retried for as long as it lasts, in plain sight. Only success lets the Job expire.
  const Json spec{{"backoffLimit", INT32_MAX - 1}, {"ttlSecondsAfterFinished", 10}, {"template", pod}};
  const Json job{{"apiVersion", "batch/v1"},
                 {"kind", "Job"},
                 {"metadata", metadata_for(object_name, kDeferredRole, name)},
                 {"spec", spec}};
  const Json created = TRY(session.api.create(session.jobs(), job));

  Owner owner{.api_version = "batch/v1",
              .kind = "Job",
              .name = object_name,
              .uid = string_at(created, "/metadata/uid")};
  for (const auto& [copy, original] : copies) TRY(copy_secret(session, original, copy, name, owner));
  return owner;
}

void drop_earlier_jobs(Session& session, const std::string& name, const std::vector<NodeRow>& rows,
                       const std::vector<Owner>& ours, const Json& worker) {
  const auto drop = [&]() -> Result<> {
    for (const auto& [job, uid, waiting, work] : TRY(list_jobs(session, name))) {
      const auto row = std::ranges::find(rows, waiting.node, &NodeRow::node);
      if (row == rows.end() || work != work_of(worker) || std::ranges::count(ours, uid, &Owner::uid) != 0)
        continue;
      if (row->outcome == NodeRow::Outcome::Done || row->outcome == NodeRow::Outcome::Deferred)
        TRY(session.api.remove(session.jobs(), job, {.uid = uid}));
    }
    return {};
  };
  if (const auto dropped = drop(); !dropped) log::debug(dropped.error().what + ": " + dropped.error().cause);
}

Report deferred(const Options& options, const std::string& name, bool cancel) {
  return run_session(options, "deferred", name, [&](Session& session, Report& report) -> Result<> {
    report.note = "no Job is waiting in " + session.options.deferred_namespace;
    for (auto& [job, uid, row, work] : TRY(list_jobs(session, name))) {
      if (!options.nodes.empty() && std::ranges::count(options.nodes, row.node) == 0) continue;
      if (cancel && row.outcome == NodeRow::Outcome::Deferred) {
        if (!options.dry_run) TRY(session.api.remove(session.jobs(), job, {.uid = uid}));
        row.outcome = options.dry_run ? NodeRow::Outcome::Planned : NodeRow::Outcome::Cancelled;
        row.detail = fmt::format("job/{} is cancelled; the node keeps its files", job);
      }
      report.nodes.push_back(std::move(row));
    }
    return {};
  });
}

}  // namespace hosthook::cluster
