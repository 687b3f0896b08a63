#include "cluster/attachments.hpp"

#include <sstream>

#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "cni/config.hpp"

namespace hosthook::cluster {
namespace {

kube::Resource definitions() {
  return {.group = "k8s.cni.cncf.io", .plural = "network-attachment-definitions"};
}

/// Reads `[NAMESPACE/]NAME[@INTERFACE]`.
NetworkName network_named(const std::string& text, const std::string& default_namespace) {
  const std::string name = text.substr(0, text.find('@'));
  const std::size_t slash = name.find('/');
  const std::string in = slash == std::string::npos ? "" : boost::trim_copy(name.substr(0, slash));
  return {.namespace_name = in.empty() ? default_namespace : in,
          .name = boost::trim_copy(name.substr(slash + 1))};
}

/// An annotation has either names with commas between them, or a JSON list of objects.
std::set<NetworkName> networks_in(const std::string& annotation, const std::string& default_namespace) {
  std::set<NetworkName> networks;
  if (annotation.find_first_of("[{\"") == std::string::npos) {
    std::istringstream names{annotation};
    for (std::string name; std::getline(names, name, ',');)
      networks.insert(network_named(name, default_namespace));
    return networks;
  }
  for (const Json& each : parse_json(annotation).value_or(Json{})) {
    const std::string in = string_at(each, "namespace");
    networks.insert(network_named(string_at(each, "name"), in.empty() ? default_namespace : in));
  }
  return networks;
}

}  // namespace

std::set<NetworkName> networks_of(const Json& pod) {
  const Json& annotations = json_at(pod, "/metadata/annotations");
  std::set<NetworkName> networks =
      networks_in(string_at(annotations, "k8s.v1.cni.cncf.io/network-status"), "");
  // There, a name without a namespace is that of a config on the node.
  std::erase_if(networks, [](const NetworkName& each) { return each.namespace_name.empty(); });
  networks.merge(networks_in(string_at(annotations, "k8s.v1.cni.cncf.io/networks"),
                             string_at(pod, "/metadata/namespace")));
  networks.merge(networks_in(string_at(annotations, "v1.multus-cni.io/default-network"), ""));
  std::erase_if(networks, [](const NetworkName& each) { return each.name.empty(); });
  return networks;
}

Result<bool> has_definitions_kind(Session& session) { return session.api.serves(definitions()); }

Result<std::vector<Definition>> list_definitions(Session& session, const Release* leaving) {
  if (!TRY(has_definitions_kind(session))) return {};
  return session.api.collect<Definition>(definitions(), {}, [&](const Json& object) {
    const bool is_kept =
        string_at(json_at(object, "/metadata/annotations"), "helm.sh/resource-policy") == "keep";
    return Definition{
        .id = {.namespace_name = string_at(object, "/metadata/namespace"),
               .name = string_at(object, "/metadata/name")},
        .plugins = cni::needs_of(string_at(object, "/spec/config")).plugins,
        .goes_with_release = leaving != nullptr && leaving->includes(Release::of(object)) && !is_kept};
  });
}

}  // namespace hosthook::cluster
