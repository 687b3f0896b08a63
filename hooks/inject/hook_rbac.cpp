// What the hook may do. The chart's rbac.yaml gives the reason for each verb.

#include <optional>

#include "cluster/target.hpp"
#include "inject/object_parts.hpp"
#include "inject/objects.hpp"

namespace hosthook::inject {
namespace {

constexpr const char* kRbacGroup = "rbac.authorization.k8s.io";
constexpr const char* kRbacVersion = "rbac.authorization.k8s.io/v1";

struct Rule {
  std::string group;  ///< Empty for the core group.
  std::vector<std::string> resources;
  std::vector<std::string> names;  ///< Empty for all objects.
  std::vector<std::string> verbs;
};

struct Role {
  std::string name;
  /// A ClusterRole has none. An empty one is that of the release.
  std::optional<std::string> namespace_name;
  std::vector<Rule> rules;

  [[nodiscard]] std::string kind() const { return namespace_name ? "Role" : "ClusterRole"; }
};

std::vector<std::string> pull_secret_names(const Installation& installation) {
  std::vector<std::string> names;
  for (const Json& secret : json_at(installation.values, "imagePullSecrets"))
    names.push_back(string_at(secret, "name"));
  return names;
}

/// The chart cannot parse a recipe, so it looks for the word. Of the built-in ones, only Calico's has it.
bool may_name_node_marks(const std::string& recipe) {
  return recipe == "calico" || recipe == "flannel" || recipe.find("conditions") != std::string::npos ||
         recipe.find("annotations") != std::string::npos;
}

std::vector<Rule> rules_for_the_cluster(const Installation& installation) {
  std::vector<Rule> rules{{.resources = {"nodes"}, .verbs = {"list", "get"}}};
  if (may_name_node_marks(string_at(installation.values, "recipe")))
    rules.push_back({.resources = {"nodes/status"}, .verbs = {"patch"}});
  if (!installation.is_on("/cleanup/skipPodLookup")) {
    rules.push_back({.resources = {"pods"}, .verbs = {"list"}});
    rules.push_back(
        {.group = "k8s.cni.cncf.io", .resources = {"network-attachment-definitions"}, .verbs = {"list"}});
  }
  if (installation.is_on("adopt"))
    rules.push_back({.group = "apps", .resources = {"daemonsets"}, .verbs = {"list"}});
  return rules;
}

std::vector<Rule> rules_for_the_namespace(const Installation& installation) {
  std::vector<Rule> rules{
      {.group = "apps", .resources = {"daemonsets"}, .verbs = {"list", "delete", "get"}},
      {.group = "apps", .resources = {"controllerrevisions"}, .verbs = {"list", "patch", "delete"}},
      {.resources = {"pods"}, .verbs = {"list", "watch", "patch", "create", "delete"}},
      {.resources = {"pods/log"}, .verbs = {"get"}},
      {.resources = {"serviceaccounts"}, .names = {hook_name(installation)}, .verbs = {"get"}},
      {.resources = {"configmaps"},
       .names = {cluster::record_name(installation.name())},
       .verbs = {"get", "create", "patch", "delete"}},
      {.resources = {"configmaps"},
       .names = {cluster::notice_name(installation.name())},
       .verbs = {"delete"}}};
  if (!installation.is_on("/cleanup/skipProbe"))
    rules.push_back({.resources = {"events"}, .verbs = {"list"}});
  // A post-renderer is not told what the cluster has, so `auto` grants nothing here.
  if (installation.is_on("/scc/grant")) {
    rules.push_back({.group = "security.openshift.io",
                     .resources = {"securitycontextconstraints"},
                     .names = {string_at(installation.values, "/scc/name")},
                     .verbs = {"use"}});
  }
  const std::vector<std::string> secrets = pull_secret_names(installation);
  if (!secrets.empty() && !installation.is_on("strict"))
    rules.push_back({.resources = {"secrets"}, .names = secrets, .verbs = {"get"}});
  return rules;
}

std::vector<Rule> rules_for_deferring(const Installation& installation) {
  std::vector<Rule> rules{{.group = "batch", .resources = {"jobs"}, .verbs = {"create", "list", "delete"}},
                          {.resources = {"pods"}, .verbs = {"create"}}};
  if (!pull_secret_names(installation).empty())
    rules.push_back({.resources = {"secrets"}, .verbs = {"create"}});
  return rules;
}

std::vector<Role> roles_of(const Installation& installation) {
  const std::string name = hook_name(installation);
  // A role that is outside our namespace could meet that of another namespace's release.
  const std::string suffix = '.' + installation.real_namespace;
  std::vector<Role> roles{{.name = name + suffix, .rules = rules_for_the_cluster(installation)},
                          {.name = name,
                           .namespace_name = installation.named_namespace,
                           .rules = rules_for_the_namespace(installation)}};
  if (installation.is_on("/cleanup/requireHelmRecord")) {
    const Rule read_record{.resources = {"secrets", "configmaps"}, .verbs = {"list"}};
    roles.push_back({.name = name + "-record" + suffix,
                     .namespace_name = string_at(installation.values, "/cleanup/helmRecordNamespace"),
                     .rules = {read_record}});
  }
  if (!installation.is_on("strict")) {
    const std::string chosen = string_at(installation.values, "/cleanup/deferredNamespace");
    roles.push_back({.name = name + "-defer" + suffix,
                     .namespace_name = chosen.empty() ? installation.named_namespace : chosen,
                     .rules = rules_for_deferring(installation)});
  }
  return roles;
}

Json new_object(const Installation& installation, const char* api_version, const std::string& kind,
                const std::string& name, const std::optional<std::string>& namespace_name) {
  Json metadata{{"name", name}};
  if (namespace_name) metadata["namespace"] = *namespace_name;
  metadata["labels"] = labels_of(installation);
  return {{"apiVersion", api_version}, {"kind", kind}, {"metadata", metadata}};
}

Json role_object(const Installation& installation, const Role& role) {
  Json object = new_object(installation, kRbacVersion, role.kind(), role.name, role.namespace_name);
  for (const auto& [group, resources, names, verbs] : role.rules) {
    Json rule{{"apiGroups", Json::array({group})}, {"resources", resources}};
    if (!names.empty()) rule["resourceNames"] = names;
    rule["verbs"] = verbs;
    object["rules"].push_back(std::move(rule));
  }
  return object;
}

Json binding_object(const Installation& installation, const Role& role) {
  const auto namespace_name = role.namespace_name.value_or("").empty() ? std::nullopt : role.namespace_name;
  Json object = new_object(installation, kRbacVersion, role.kind() + "Binding", role.name, namespace_name);
  object["roleRef"] = {{"apiGroup", kRbacGroup}, {"kind", role.kind()}, {"name", role.name}};
  object["subjects"].push_back({{"kind", "ServiceAccount"},
                                {"name", hook_name(installation)},
                                {"namespace", installation.real_namespace}});
  return object;
}

}  // namespace

std::vector<Json> hook_rbac(const Installation& installation) {
  std::vector<Json> objects;
  objects.push_back(new_object(installation, "v1", "ServiceAccount", hook_name(installation),
                               installation.named_namespace));
  const std::vector<Role> roles = roles_of(installation);
  for (const Role& role : roles) objects.push_back(role_object(installation, role));
  for (const Role& role : roles) objects.push_back(binding_object(installation, role));
  return objects;
}

}  // namespace hosthook::inject
