#pragma once

#include <nlohmann/json.hpp>

#include "cluster/daemon_set.hpp"

/// How these stand in our ConfigMaps. Another release than the one that wrote them may read them, so their
/// keys never change.
namespace hosthook::cluster {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerSettings, image, pull_policy, pull_secrets, bin_dir, net_dir,
                                   kubelet_dir, state_dir, host_paths, selinux_type, resources,
                                   priority_class, whole_host)

inline void to_json(nlohmann::json& json, const WriterSet& set) {
  json = {{"in", set.namespace_name}, {"name", set.name}, {"uid", set.uid}, {"selector", set.selector}};
}

inline void from_json(const nlohmann::json& json, WriterSet& set) {
  json.at("in").get_to(set.namespace_name);
  json.at("name").get_to(set.name);
  json.at("uid").get_to(set.uid);
  json.at("selector").get_to(set.selector);
}

}  // namespace hosthook::cluster
