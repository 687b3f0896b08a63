#pragma once

#include <string>
#include <vector>

#include "compare/lesson.hpp"
#include "engine/report.hpp"
#include "node/node.hpp"

/// `snapshot`, `diff` and `learn` on one node. They only read.
namespace hosthook::compare {

struct Request {
  std::vector<std::string> paths;  ///< For a snapshot to cover too.
  std::string before;
  std::string after;  ///< Empty for the node as it is now.
  std::string name;   ///< Of the recipe to print.
  std::string plugin;
};

[[nodiscard]] Report snapshot(const NodeFlags& flags, const Request& request);
[[nodiscard]] Report diff(const NodeFlags& flags, const Request& request);
[[nodiscard]] Report learn(const NodeFlags& flags, const Request& request);

// What the commands for a cluster share with these.

[[nodiscard]] Result<std::set<HostPath>> parse_paths(const std::vector<std::string>& texts);
[[nodiscard]] Result<> check_learn_request(const Request& request);
[[nodiscard]] Failure no_such_plugin(const std::string& plugin);
/// Makes the recipe the whole of the report.
[[nodiscard]] Result<> print_recipe(const Lesson& lesson, const std::string& name, Report& report);
/// What a snapshot could not read, as sentences.
[[nodiscard]] std::vector<std::string> gaps_of(const NodeState& state);

inline constexpr const char* kNoDifferences = "no differences";

}  // namespace hosthook::compare
