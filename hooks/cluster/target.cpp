#include "cluster/target.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "cluster/pod_mounts.hpp"
#include "cluster/release.hpp"
#include "cluster/worker.hpp"
#include "node/node.hpp"

namespace hosthook::cluster {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerSettings, image, pull_policy, pull_secrets, bin_dir, net_dir,
                                   kubelet_dir, state_dir, host_paths, selinux_type, resources,
                                   priority_class, whole_host)

// A record may be read by another release than the one that wrote it, so its keys never change.
// NOLINTBEGIN(misc-use-internal-linkage): the JSON library looks for these in the namespace of the type.
void to_json(nlohmann::json& json, const WriterSet& set) {
  json = {{"in", set.namespace_name}, {"name", set.name}, {"uid", set.uid}, {"selector", set.selector}};
}

void from_json(const nlohmann::json& json, WriterSet& set) {
  json.at("in").get_to(set.namespace_name);
  json.at("name").get_to(set.name);
  json.at("uid").get_to(set.uid);
  json.at("selector").get_to(set.selector);
}
// NOLINTEND(misc-use-internal-linkage)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, worker, writers, good_image, recipe, installed)

namespace {

/// One DaemonSet of the namespace.
struct Candidate {
  WriterSet set;
  bool installs = false;  ///< It runs our installer, which `settings` are then taken from.
  bool named = false;
  WorkerSettings settings;
  std::string recipe;
  PodMounts mounts;
  std::map<std::string, std::string> host_paths;  ///< By volume.
};

std::string selector_text(const Json& selector) {
  std::vector<std::string> terms;
  for (const auto& [key, value] : json_at(selector, "matchLabels").items())
    terms.push_back(key + '=' + value.get<std::string>());
  for (const Json& term : json_at(selector, "matchExpressions")) {
    const std::string key = string_at(term, "key");
    const std::string how = string_at(term, "operator");
    if (how == "In" || how == "NotIn") {
      const auto values = term.at("values").get<std::vector<std::string>>();
      terms.push_back(fmt::format("{} {} ({})", key, how == "In" ? "in" : "notin", fmt::join(values, ",")));
    } else {
      terms.push_back(how == "Exists" ? key : '!' + key);
    }
  }
  return fmt::format("{}", fmt::join(terms, ","));
}

void read_installer(const Json& pod, const Json& container, Candidate& candidate) {
  std::map<std::string, std::string> variables;
  for (const Json& variable : json_at(container, "env"))
    variables[string_at(variable, "name")] = string_at(variable, "value");
  candidate.installs = true;
  candidate.recipe = unescape_as_kubelet(variables[kRecipeVariable]);
  candidate.settings = {.image = string_at(container, "image"),
                        .pull_policy = string_at(container, "imagePullPolicy"),
                        .bin_dir = variables["HOSTHOOK_CNI_BIN_DIR"],
                        .net_dir = variables["HOSTHOOK_CNI_NET_DIR"],
                        .kubelet_dir = variables["HOSTHOOK_KUBELET_DIR"],
                        .state_dir = variables["HOSTHOOK_STATE_DIR"],
                        .selinux_type = string_at(container, "/securityContext/seLinuxOptions/type")};
  for (const Json& secret : json_at(pod, "imagePullSecrets"))
    candidate.settings.pull_secrets.push_back(string_at(secret, "name"));
  for (const Json& mount : json_at(container, "volumeMounts")) {
    const auto path = candidate.host_paths.find(string_at(mount, "name"));
    const bool writable = path != candidate.host_paths.end() && json_at(mount, "readOnly") != true;
    if (writable && string_at(mount, "mountPath") == kHostRoot + path->second)
      candidate.settings.host_paths.push_back(path->second);
  }
}

bool installs(const Json& container, const std::string& name) {
  const Json& arguments = json_at(container, "args");
  return string_at(arguments, "/0") == "install" && string_at(container, "/command/0") == "/hosthook" &&
         std::ranges::count(arguments, Json("--name=" + name)) != 0;
}

std::optional<Candidate> examine(const Json& set, const Search& search, const std::string& namespace_name) {
  const Json& pod = json_at(set, "/spec/template/spec");
  Candidate candidate{.set = {.namespace_name = string_at(set, "/metadata/namespace"),
                              .name = string_at(set, "/metadata/name"),
                              .uid = string_at(set, "/metadata/uid"),
                              .selector = selector_text(json_at(set, "/spec/selector"))},
                      .mounts = PodMounts::of(pod)};
  for (const Json& volume : json_at(pod, "volumes")) {
    if (volume.contains("hostPath"))
      candidate.host_paths[string_at(volume, "name")] = string_at(volume, "/hostPath/path");
  }
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json& container : json_at(pod, list)) {
      if (candidate.set.namespace_name == namespace_name && installs(container, search.name))
        read_installer(pod, container, candidate);
    }
  }
  // Argo CD sets no Helm annotation, so the conventional label stands in for it.
  std::string owner = Release::of(set).name;
  if (owner.empty()) owner = string_at(set, "/metadata/labels/app.kubernetes.io~1instance");
  const bool in_release = candidate.set.namespace_name == namespace_name && owner == search.release;
  candidate.named =
      !candidate.host_paths.empty() && std::ranges::count(search.daemon_sets, candidate.set.name) != 0;
  return candidate.installs || candidate.named || in_release ? std::optional{std::move(candidate)}
                                                             : std::nullopt;
}

/// The bin dir and net dir of a chart that does not use our installer.
WorkerSettings guess_directories(const PodMounts& mounts) {
  const auto only = [](const std::set<HostPath>& dirs) {
    return dirs.size() == 1 ? dirs.begin()->str() : "";
  };
  return {.bin_dir = only(mounts.bin_dirs), .net_dir = only(mounts.net_dirs)};
}

bool writes_to(const Candidate& candidate, const WorkerSettings& settings) {
  return std::ranges::any_of(candidate.host_paths, [&](const auto& volume) {
    const HostPath mounted = HostPath{}.follow(volume.second);
    const auto overlaps = [&](const std::string& text) {
      const HostPath dir = HostPath{}.follow(text);
      return mounted.contains(dir) || dir.contains(mounted);
    };
    return overlaps(settings.bin_dir.empty() ? kDefaultBinDir : settings.bin_dir) ||
           overlaps(settings.net_dir.empty() ? kDefaultNetDir : settings.net_dir);
  });
}

/// Also fills in the settings that they tell.
Result<std::vector<Candidate>> find_candidates(Session& session, const Search& search,
                                               WorkerSettings& settings) {
  if (search.name.empty()) return {};
  const auto each = [&](const Json& set) { return examine(set, search, session.options.namespace_name); };
  const kube::Resource sets =
      Session::apps("daemonsets", search.daemon_sets.empty() ? session.options.namespace_name : "");
  auto candidates = TRY(session.api.collect<Candidate>(sets, {}, each));
  for (const Candidate& candidate : candidates) settings.fill_from(candidate.settings);
  // A product that is found by name may be in the wrong directories. The nodes know best.
  for (const Candidate& candidate : candidates) {
    if (!candidate.named) settings.fill_from(guess_directories(candidate.mounts));
  }
  return candidates;
}

Result<Target> load_record(Session& session, const std::string& name) {
  const auto record = TRY(session.api.get(session.core("configmaps"), record_name(name)));
  if (!record) return Target{};
  try {
    return nlohmann::json::parse(string_at(*record, "/data/target")).get<Target>();
  } catch (const nlohmann::json::exception&) {
    return fail(Errc::BadInput, "cannot read the ConfigMap " + record_name(name), "its 'target' is damaged",
                "delete it, and give the image and directories as flags");
  }
}

}  // namespace

std::string record_name(const std::string& name) { return "hosthook-report-" + slug(name); }

Result<Target> find_target(Session& session, const Search& search) {
  const std::string& name = search.name;
  Target target{.worker = session.options.worker};
  std::vector<Candidate> candidates = TRY(find_candidates(session, search, target.worker));
  Target recorded = name.empty() ? Target{} : TRY(load_record(session, name));
  target.good_image = recorded.worker.image = recorded.good_image;
  target.worker.fill_from(recorded.worker);
  target.worker.fill_from({.image = "localhost/hosthook:" HOSTHOOK_VERSION,
                           .pull_policy = "IfNotPresent",
                           .state_dir = kDefaultStateDir,
                           .selinux_type = "spc_t"});
  WorkerSettings& worker = target.worker;
  const bool unknown = worker.bin_dir.empty() || worker.net_dir.empty();
  worker.whole_host = worker.whole_host || (unknown && (search.may_discover || recorded.worker.whole_host));
  if (!worker.whole_host) worker.fill_from({.bin_dir = kDefaultBinDir, .net_dir = kDefaultNetDir});
  TRY(check_settings(worker));

  std::erase_if(candidates, [&](const Candidate& each) {
    return !each.installs && !each.named && !writes_to(each, target.worker);
  });
  target.installed = recorded.installed;
  for (const Candidate& candidate : candidates) {
    if (candidate.installs) target.good_image = candidate.settings.image;
    if (candidate.installs) target.installed = candidate.recipe;
    if (candidate.installs || search.adopt) target.writers.push_back(candidate.set);
  }
  // With no DaemonSet left, this continues an earlier run, and adopts what that one did.
  if (candidates.empty()) target.recipe = recorded.recipe;
  for (const WriterSet& set : recorded.writers) {
    if (std::ranges::count(target.writers, set.name, &WriterSet::name) == 0) target.writers.push_back(set);
  }
  return target;
}

Result<> save_record(Session& session, const Report& report, const Target& target,
                     const std::vector<Owner>& owners) {
  constexpr std::size_t kMostBytes = 700'000;  // A ConfigMap holds 1 MiB.
  std::string text = report.part<ClusterBody>().nodes.empty() ? "under way\n" : report.summary() + '\n';
  for (const NodeRow& row : report.part<ClusterBody>().nodes) {
    if (row.settled() || text.size() > kMostBytes) continue;
    text += fmt::format("{} {}: {}\n", to_string(row.outcome), row.node, row.detail);
    for (const Line& line : row.lines)
      text += fmt::format("  {} {}: {}\n", to_string(line.verdict), line.label(), line.reason);
  }
  Json record{{"apiVersion", "v1"},
              {"kind", "ConfigMap"},
              {"metadata", metadata_for(record_name(report.name), "report", report.name)}};
  record["metadata"]["ownerReferences"] = owner_references(owners);
  record["data"] = {
      {"report", text.substr(0, kMostBytes)},
      {"target", nlohmann::json(target).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)}};
  return session.api.apply(session.core("configmaps"), record);
}

}  // namespace hosthook::cluster
