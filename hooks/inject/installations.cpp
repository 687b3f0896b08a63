#include "inject/installations.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cluster/pod_mounts.hpp"
#include "cluster/worker.hpp"
#include "cluster/worker_recipe.hpp"
#include "commands/names.hpp"
#include "inject/limits.hpp"
#include "inject/recipe_mounts.hpp"
#include "node/node.hpp"

namespace hosthook::inject {
namespace {

/// DaemonSets that belong together. A directory is empty until one of them tells it.
struct Group {
  std::vector<const Object*> daemon_sets;
  std::string namespace_name;
  std::string bin_dir;
  std::string net_dir;
  std::set<HostPath> writable;

  [[nodiscard]] bool agrees_with(const Group& other) const {
    const auto agree = [](const std::string& one, const std::string& two) {
      return one.empty() || two.empty() || one == two;
    };
    return namespace_name == other.namespace_name && agree(bin_dir, other.bin_dir) &&
           agree(net_dir, other.net_dir);
  }

  void take(const Group& other) {
    daemon_sets.insert(daemon_sets.end(), other.daemon_sets.begin(), other.daemon_sets.end());
    if (bin_dir.empty()) bin_dir = other.bin_dir;
    if (net_dir.empty()) net_dir = other.net_dir;
    writable.insert(other.writable.begin(), other.writable.end());
  }
};

/// A hook's DaemonSet is no part of the release, and our image does not run on Windows.
bool may_get_an_installer(const Object& set) {
  return !json_at(set.json, "/metadata/annotations").contains("helm.sh/hook") &&
         string_at(set.pod(), "/nodeSelector/kubernetes.io~1os") != "windows" &&
         string_at(set.pod(), "/os/name") != "windows";
}

Result<std::string> directory_of(const Object& set, const std::set<HostPath>& likely,
                                 const std::string& given, const char* flag) {
  if (!given.empty() || likely.empty()) return given;
  if (likely.size() == 1) return likely.begin()->str();
  return fail(
      Errc::BadInput, "cannot tell the CNI directories of the DaemonSet " + set.name(),
      fmt::format("both {} and {} look like the same one", likely.begin()->str(), likely.rbegin()->str()),
      fmt::format("name it with {}", flag));
}

Failure none_fits(const Stream& stream, const std::string& wanted) {
  std::vector<std::string> names;
  names.reserve(stream.daemon_sets.size());
  for (const Object& set : stream.daemon_sets) names.push_back(set.name());
  return fail(Errc::BadInput, "cannot find a DaemonSet to add hosthook to",
              fmt::format("looked for {} with a writable hostPath volume for the CNI bin dir or net dir, "
                          "such as {} or {}, {}",
                          wanted.empty() ? "one" : "one named " + wanted, kDefaultBinDir, kDefaultNetDir,
                          names.empty() ? "but the input has no DaemonSet" : "among " + some_of(names)),
              "pipe in the rendered chart; if its volumes do not say which is which, give --cni-bin-dir and "
              "--cni-net-dir");
}

/// Empty if it does not write to a CNI directory.
Result<std::optional<Group>> examine(const Object& set, const Json& values) {
  const auto mounts = cluster::PodMounts::of(set.pod());
  const std::string bin_dir = string_at(values, "hostCNIBinDir");
  const std::string net_dir = string_at(values, "hostCNINetDir");
  const auto holds_a_given_one = [&](const HostPath& path) {
    return path.contains(HostPath{}.follow(bin_dir)) || path.contains(HostPath{}.follow(net_dir));
  };
  if (mounts.bin_dirs.empty() && mounts.net_dirs.empty() &&
      std::ranges::none_of(mounts.writable, holds_a_given_one))
    return std::nullopt;
  Group group{.daemon_sets = {&set}, .namespace_name = set.namespace_name(), .writable = mounts.writable};
  group.bin_dir = TRY(directory_of(set, mounts.bin_dirs, bin_dir, "--cni-bin-dir"));
  group.net_dir = TRY(directory_of(set, mounts.net_dirs, net_dir, "--cni-net-dir"));
  return group;
}

Result<std::vector<Group>> find_groups(const Stream& stream, const Request& request, const Json& values) {
  std::vector<Group> groups;
  std::vector<std::string> names;
  for (const Object& set : stream.daemon_sets) {
    const bool wanted =
        request.daemon_sets.empty() || std::ranges::count(request.daemon_sets, set.name()) != 0;
    const auto group = wanted && may_get_an_installer(set) ? TRY(examine(set, values)) : std::nullopt;
    if (!group) continue;
    names.push_back(set.name());
    if (names.size() > limits::kInjectedSets) {
      return fail(Errc::BadInput, "cannot add hosthook to so many DaemonSets",
                  fmt::format("more than {} mount a CNI directory", limits::kInjectedSets),
                  "choose some with --daemonset");
    }
    const auto same =
        std::ranges::find_if(groups, [&](const Group& each) { return each.agrees_with(*group); });
    if (same != groups.end()) {
      same->take(*group);
    } else {
      groups.push_back(*group);
    }
  }
  for (const std::string& name : request.daemon_sets) {
    if (std::ranges::count(names, name) == 0) return none_fits(stream, name);
  }
  if (groups.empty()) return none_fits(stream, {});
  return groups;
}

/// The shortest is usually the product's main DaemonSet.
std::string name_of(const Group& group) {
  const auto rank = [](const Object* set) { return std::pair{set->name().size(), set->name()}; };
  return std::ranges::min(group.daemon_sets, {}, rank)->name();
}

/// For whatever the recipe has outside the CNI directories, it mounts the DaemonSets' own volumes, or else
/// what the chart would.
Result<> choose_directories(const Group& group, const Source& source, Installation& installation,
                            Injected& told) {
  Json& values = installation.values;
  cluster::WorkerSettings worker{.bin_dir = group.bin_dir.empty() ? kDefaultBinDir : group.bin_dir,
                                 .net_dir = group.net_dir.empty() ? kDefaultNetDir : group.net_dir,
                                 .kubelet_dir = string_at(values, "kubeletDir"),
                                 .state_dir = string_at(values, "stateDir"),
                                 .host_paths = values["extraHostPaths"]};
  std::erase(worker.host_paths, "");
  if (worker.state_dir.empty()) worker.state_dir = kDefaultStateDir;
  TRY(cluster::check_settings(worker));
  const Recipe recipe = TRY(cluster::recipe_for(worker, source.text, source.origin));
  cluster::mount_from(group.writable, recipe, worker);
  RecipeMounts derived = mounts_for(string_at(values, "recipe"), worker);
  std::ranges::transform(derived.writable, std::back_inserter(worker.host_paths), &HostPath::str);
  installation.read_only_dirs = std::move(derived.read_only);
  installation.sets_sysctls = derived.sysctls;
  TRY(cluster::check_mounts(recipe, worker));
  std::set<std::string> unmounted;
  for (const RecipePath& each : cluster::unmounted_paths(recipe, worker)) unmounted.insert(each.path.str());
  if (!unmounted.empty()) {
    told.notes.push_back(
        fmt::format("{} mounts no directory for {}, so an uninstall will leave what is there; "
                    "the value extraHostPaths adds one",
                    string_at(values, "name"), fmt::join(unmounted, ", ")));
  }
  values.update({{"hostCNIBinDir", worker.bin_dir},
                 {"hostCNINetDir", worker.net_dir},
                 {"stateDir", worker.state_dir},
                 {"extraHostPaths", worker.host_paths}});
  return {};
}

/// Our image is likely to be in the same private registry as the product's.
void inherit_pull_secrets(const Group& group, Json& secrets) {
  for (const Object* set : group.daemon_sets) {
    for (const Json& secret : json_at(set->pod(), "imagePullSecrets")) {
      const Json named{{"name", string_at(secret, "name")}};
      if (!string_at(secret, "name").empty() && std::ranges::count(secrets, named) == 0)
        secrets.push_back(named);
    }
  }
}

Result<> check_namespace(const std::string& name) {
  if (name.size() <= 63 &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos)
    return {};
  return fail(Errc::BadInput, fmt::format("cannot use the namespace '{}'", name),
              "a namespace is up to 63 small letters, digits and dashes");
}

Result<Installation> installation_for(const Group& group, const Request& request, const Json& values,
                                      Injected& told) {
  Installation installation{
      .daemon_sets = group.daemon_sets,
      .values = values,
      .named_namespace = group.namespace_name,
      .real_namespace = group.namespace_name.empty() ? request.namespace_name : group.namespace_name};
  Json& own = installation.values;
  installation.has_hook = request.hooks && installation.is_on("/cleanup/enabled");
  if (string_at(own, "name").empty()) {
    own["name"] = name_of(group);
    for (const Object* set : group.daemon_sets) {
      if (set->name() != name_of(group) && is_installation_name(set->name()))
        installation.aliases.push_back(set->name());
    }
  }
  const std::string name = string_at(own, "name");
  TRY(check_name(name));
  TRY(choose_directories(group, request.recipe, installation, told));
  inherit_pull_secrets(group, own["imagePullSecrets"]);

  // YAML cannot hold bytes that are not UTF-8. Replacing them here lets our output be read back as equal.
  own = Json::parse(dump_json(own));

  if (installation.has_hook) {
    TRY(check_namespace(installation.real_namespace));
    if (installation.real_namespace.empty()) {
      installation.real_namespace = "default";
      told.warnings.push_back(
          name +
          " names no namespace, so its hook will work only in default; give any other with --namespace");
    }
  }
  if (group.bin_dir.empty())
    told.warnings.push_back(fmt::format(
        "{} mounts no bin dir, so {} is assumed; give any other with --cni-bin-dir", name, kDefaultBinDir));
  if (group.net_dir.empty())
    told.warnings.push_back(fmt::format(
        "{} mounts no net dir, so {} is assumed; give any other with --cni-net-dir", name, kDefaultNetDir));
  told.notes.push_back(fmt::format("the installation {} records what {} will write to {} and {}", name,
                                   counted(group.daemon_sets.size(), "DaemonSet"),
                                   string_at(own, "hostCNIBinDir"), string_at(own, "hostCNINetDir")));
  return installation;
}

}  // namespace

Result<std::vector<Installation>> find_installations(const Stream& stream, const Request& request,
                                                     const Json& values, Injected& told) {
  std::vector<Installation> installations;
  std::set<std::string> names;
  for (const Group& group : TRY(find_groups(stream, request, values))) {
    installations.push_back(TRY(installation_for(group, request, values, told)));
    const std::string name = installations.back().name();
    if (names.insert(name).second) continue;
    return fail(Errc::BadInput, "cannot give two installations the name " + name,
                "the DaemonSets are in different namespaces, or write to different directories",
                "choose those of one with --daemonset");
  }
  return installations;
}

}  // namespace hosthook::inject
