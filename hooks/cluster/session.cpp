#include "cluster/session.hpp"

#include <algorithm>
#include <random>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "host/process.hpp"

namespace hosthook::cluster {
namespace {

constexpr const char* kVirtualNodes =
#include "virtual-nodes.json.inc"
    ;

/// A virtual node, such as one of Fargate's, has no disk that a pod could mount.
std::string selector_for_real_nodes() {
  std::string labels = "kubernetes.io/os!=windows";
  for (const Json& each : Json::parse(kVirtualNodes))
    labels += fmt::format(",{}!={}", string_at(each, "label"), string_at(each, "value"));
  return labels;
}

}  // namespace

Taint Taint::of(const Json& taint) {
  return {.key = string_at(taint, "key"),
          .value = string_at(taint, "value"),
          .effect = string_at(taint, "effect")};
}

std::vector<std::string> label_list(const Json& labels) {
  std::vector<std::string> list;
  for (const auto& [key, value] : labels.items()) list.push_back(key + '=' + value.get<std::string>());
  return list;
}

NodeInfo NodeInfo::of(const Json& node) {
  NodeInfo info{.name = string_at(node, "/metadata/name"),
                .runtime = string_at(node, "/status/nodeInfo/containerRuntimeVersion")};
  for (const Json& condition : json_at(node, "/status/conditions")) {
    if (string_at(condition, "type") == "Ready") info.reachable = string_at(condition, "status") != "Unknown";
  }
  for (const Json& taint : json_at(node, "/spec/taints")) info.taints.push_back(Taint::of(taint));
  if (std::ranges::any_of(info.taints, &Taint::is_trouble))
    info.labels = label_list(json_at(node, "/metadata/labels"));
  return info;
}

Result<std::vector<NodeInfo>> Session::nodes() {
  const std::string labels =
      selector_for_real_nodes() + (options.selector.empty() ? "" : ',' + options.selector);
  auto found = TRY(api.collect<NodeInfo>({.plural = "nodes"}, {.labels = labels}, NodeInfo::of));
  for (const std::string& name : options.nodes) {
    if (std::ranges::count(found, name, &NodeInfo::name) != 0) continue;
    return fail(Errc::BadInput, "cannot find the node " + name,
                "no selected Linux node has that name, or it is a virtual one", "see kubectl get nodes");
  }
  if (!options.nodes.empty()) {
    std::erase_if(found,
                  [&](const NodeInfo& node) { return std::ranges::count(options.nodes, node.name) == 0; });
  }
  if (found.empty()) {
    return fail(Errc::BadInput, "cannot find any node", "no Linux node matches " + labels,
                "see kubectl get nodes --show-labels");
  }
  return found;
}

std::string Session::command_line(std::vector<std::string> words, const std::string& namespace_name) const {
  words.insert(words.begin(), {"hosthook", "cluster"});
  words.insert(words.end(),
               {"--namespace", namespace_name.empty() ? options.namespace_name : namespace_name});
  if (!options.kubeconfig.empty()) words.insert(words.end(), {"--kubeconfig", options.kubeconfig});
  if (!options.context.empty()) words.insert(words.end(), {"--context", options.context});
  return shell_line(words);
}

Report run_session(const Options& options, std::string command, std::string name,
                   const std::function<Result<>(Session&, Report&)>& body) {
  process::catch_stop_signals();
  Report report{
      .command = "cluster " + std::move(command), .name = std::move(name), .dry_run = options.dry_run};
  const auto result =
      kube::load_config(options.kubeconfig, options.context).and_then([&](const kube::Config& config) {
        if (config.endpoint.insecure) log::warn("the kubeconfig turns off TLS verification");
        const Deadline deadline{options.timeout};
        Session session{.options = options,
                        .deadline = deadline,
                        .api = kube::Client{config, deadline},
                        .run = fmt::format("{:08x}", std::random_device{}())};
        if (options.namespace_name.empty()) session.options.namespace_name = config.default_namespace;
        if (options.deferred_namespace.empty())
          session.options.deferred_namespace = session.options.namespace_name;
        return body(session, report);
      });
  if (!result) report.error = result.error();
  return report;
}

std::string slug(const std::string& name) {
  constexpr std::size_t kLongest = 53;  // As a Helm release's name.
  const bool plain = name.size() <= kLongest && !name.starts_with('-') && !name.ends_with('-') &&
                     name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
  return plain ? name : sha256_of(name).substr(0, 16);
}

Json metadata_for(const std::string& object_name, const char* role, const std::string& installation) {
  return {{"name", object_name},
          {"labels",
           {{"app.kubernetes.io/managed-by", "hosthook"},
            {"hosthook/role", role},
            {"hosthook/name", slug(installation)}}},
          {"annotations", {{kNameAnnotation, installation}}}};
}

std::string selector_for(const char* role, const std::string& installation) {
  return fmt::format("hosthook/role={}{}", role,
                     installation.empty() ? "" : ",hosthook/name=" + slug(installation));
}

Json owner_references(const std::vector<Owner>& owners) {
  Json references = Json::array();
  for (const auto& [api_version, kind, name, uid] : owners) {
    references.push_back({{"apiVersion", api_version}, {"kind", kind}, {"name", name}, {"uid", uid}});
  }
  return references;
}

}  // namespace hosthook::cluster
