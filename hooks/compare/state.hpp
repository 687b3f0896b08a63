#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/object.hpp"
#include "base/path.hpp"
#include "base/shared.hpp"

/// What `hosthook snapshot` prints. manifests/schemas/snapshot.schema.json describes the JSON form.
namespace hosthook::compare {

// The kinds of item besides those that a recipe's `network` can name.
inline constexpr const char* kFile = "file";
inline constexpr const char* kSysctl = "sysctl";

inline constexpr const char* kByTheKernel = "2";  ///< The protocol of the routes that addresses bring.

/// One plugin's part of a CNI config.
struct ConfigEntry {
  std::string type;
  std::string sha256;
  std::set<std::string> calls;  ///< Every plugin that it runs, itself included.
  std::set<std::string> files;  ///< Those of the snapshot that it names, leaving out what its delegates name.
  friend bool operator==(const ConfigEntry&, const ConfigEntry&) = default;
};

struct Config {
  std::string network;
  std::set<std::string> bridges;
  std::string sha256;  ///< Of all but its entries.
  std::vector<ConfigEntry> entries;

  [[nodiscard]] bool calls(const std::string& plugin) const;
};

/// A file, a link, a firewall rule or the like.
struct Item {
  std::map<std::string, std::string> facts;  ///< It has changed if one of these has.
  Shared<Config> config;
  bool vital = false;  ///< The node depends on it (rule 12).

  /// Empty if it has no such fact.
  [[nodiscard]] const std::string& fact(const std::string& name) const;
};

struct NodeState {
  std::string taken;
  HostPath bin_dir;
  HostPath net_dir;
  HostPath kubelet_dir;
  std::set<HostPath> paths;  ///< Those that the user added.
  bool has_network = false;
  std::map<Object, Item> items;
  /// Of what comes and goes with pods, one of each sort that a claim could take. They are not compared.
  std::map<Object, Item> samples;
  /// What could not be read, and why. An empty name stands for the whole kind.
  std::map<Object, std::string> unknown;

  /// The directories whose files it has.
  [[nodiscard]] std::set<HostPath> directories() const;
  /// True if this would be among the items, were it on the node.
  [[nodiscard]] bool covers(const Object& object) const;
  /// Null if there is none.
  [[nodiscard]] const Item* find(const Object& object) const;
  /// Each CNI config that the net dir has under any name, by its path.
  [[nodiscard]] std::map<std::string, const Config*> configs() const;
};

struct ClusterState {
  std::string taken;
  bool is_of_every_node = true;  ///< False if the user chose some.
  std::map<std::string, NodeState> nodes;
  std::map<std::string, std::string> unknown;  ///< The nodes that gave no snapshot, and why.
  /// By `NAMESPACE/NAME`, the host directories that each DaemonSet can write. Empty if they cannot be listed.
  std::optional<std::map<std::string, std::set<HostPath>>> daemon_sets;
};

/// The path that a file's item is named by.
[[nodiscard]] inline HostPath path_of(const Object& file) { return HostPath{}.follow(file.name); }

}  // namespace hosthook::compare
