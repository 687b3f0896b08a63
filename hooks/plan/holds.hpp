#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "plan/draft.hpp"

namespace hosthook {

/// What the node will still call or read once a draft is applied (rule 7).
class Holds {
 public:
  /// The configs in `ignored` count as gone.
  Holds(const Draft& draft, const std::set<HostPath>& ignored);

  /// Adds what pods' cached configs will call.
  void add_caches();

  /// Why this file has to stay, if it does.
  [[nodiscard]] std::optional<std::string> reason(const FileEntry& entry) const;
  /// Why this config has to stay, if it does: another one names it.
  [[nodiscard]] std::optional<std::string> reason_to_keep_config(const Place& config) const;
  /// Why what this plugin works with has to stay, if it does.
  [[nodiscard]] std::optional<std::string> reason(const std::string& plugin) const;

 private:
  void add_configs(const Place& net_dir, const std::set<HostPath>& ignored);
  void add_config(const Place& config, const HostPath& net_dir);
  void add_needs(const cni::Needs& needs, const std::string& who, const HostPath& net_dir);
  void add_plugin(const std::string& plugin, const std::set<HostPath>& own_dirs, const std::string& why);
  /// Adds a path, and whatever its symlinks lead to.
  void add_path(HostPath path, const std::string& why);
  [[nodiscard]] std::optional<std::string> link_at(const HostPath& path) const;

  const Draft* draft_;
  std::set<HostPath> bin_dirs_;
  std::map<std::string, std::string> called_;
  std::map<HostPath, std::string> needed_;
  std::map<std::string, std::string> delegated_;
  std::string unknown_;  ///< Set if something that could not be read may need any file.
};

}  // namespace hosthook
