#include "cluster/compare.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cluster/snapshots.hpp"
#include "compare/codec.hpp"
#include "compare/learn.hpp"
#include "compare/ordinary.hpp"
#include "recipe/recipe.hpp"

namespace hosthook::cluster {
namespace {

using compare::ClusterState;

struct TwoStates {
  ClusterState before;
  ClusterState after;

  /// The nodes that cannot be compared, and why.
  [[nodiscard]] std::map<std::string, std::string> unknown() const {
    std::map<std::string, std::string> nodes;
    for (const auto& [node, why] : before.unknown) nodes[node] = "the first snapshot lacks it: " + why;
    for (const auto& [node, why] : after.unknown) nodes.emplace(node, why);
    for (const auto& [node, state] : before.nodes) {
      if (!after.nodes.contains(node))
        nodes.emplace(node, "it has left the cluster, or the second snapshot lacks it");
    }
    for (const auto& [node, state] : after.nodes) {
      if (!before.nodes.contains(node)) nodes.emplace(node, "the first snapshot lacks it");
    }
    return nodes;
  }

  void keep_only(const std::set<std::string>& names) {
    const auto is_other = [&](const auto& node) { return !names.contains(node.first); };
    for (ClusterState* state : {&before, &after}) {
      std::erase_if(state->nodes, is_other);
      std::erase_if(state->unknown, is_other);
    }
  }
};

using UseStates = std::function<Result<>(const TwoStates&, Report&)>;

Result<> read_later_file(const Options& options, const std::string& file, TwoStates& states) {
  if (!options.selector.empty()) {
    return fail(Errc::BadInput, "cannot use --selector with two snapshots",
                "they do not hold the nodes' labels", "name the nodes with --node");
  }
  states.after = TRY(compare::load_cluster_state(file));
  for (const std::string& node : options.nodes) {
    if (!states.before.nodes.contains(node) && !states.before.unknown.contains(node))
      return fail(Errc::BadInput, "cannot find the node " + node, "the first snapshot does not have it");
  }
  if (!options.nodes.empty()) states.keep_only({options.nodes.begin(), options.nodes.end()});
  return {};
}

Result<> read_cluster_now(Session& session, TwoStates& states, Report& report) {
  states.after = TRY(take_snapshots_again(session, states.before, report));
  if (!session.options.chooses_nodes()) return {};
  std::set<std::string> chosen;
  for (const auto& [node, state] : states.after.nodes) chosen.insert(node);
  for (const auto& [node, why] : states.after.unknown) chosen.insert(node);
  states.keep_only(chosen);
  return {};
}

/// Two files need no cluster.
Report with_two_states(const Options& options, const char* command, const compare::Request& request,
                       const UseStates& use) {
  Report report{.command = std::string{"cluster "} + command, .name = request.name};
  const auto result =
      compare::load_cluster_state(request.before).and_then([&](ClusterState before) -> Result<> {
        TwoStates states{.before = std::move(before)};
        if (!request.after.empty()) {
          TRY(read_later_file(options, request.after, states));
          return use(states, report);
        }
        report = run_session(options, command, request.name, [&](Session& session, Report& live) {
          return read_cluster_now(session, states, live).and_then([&] { return use(states, live); });
        });
        return {};
      });
  if (!result) report.error = result.error();
  return report;
}

NodeRow row_of_differences(const std::string& node, const compare::Comparison& comparison) {
  NodeRow row{.node = node, .outcome = NodeRow::Outcome::Attention, .lines = comparison.lines()};
  if (row.lines.empty()) row.outcome = NodeRow::Outcome::Done;
  const std::size_t count = comparison.differences.size();
  row.detail = count == 0 ? compare::kNoDifferences : counted(count, "difference");
  if (!comparison.unknown.empty()) row.detail += " in what could be read";
  for (const std::string& warning : comparison.warnings) row.detail += "; warning: " + warning;
  return row;
}

/// An uninstall deletes each DaemonSet that has the name, in any namespace, so no other may have it.
void learn_daemon_sets(const TwoStates& states, compare::Lesson& lesson) {
  const auto& before = states.before.daemon_sets;
  const auto& after = states.after.daemon_sets;
  if (!before || !after)
    return lesson.leave_out("The add-on's DaemonSet",
                            "DaemonSets could not be listed, so delete it before you uninstall");
  const auto own_name = [](const std::string& full) { return full.substr(full.find('/') + 1); };
  for (const auto& [full_name, writable] : *after) {
    const auto holds_a_claim = [&](const HostPath& dir) { return lesson.claims_below(dir); };
    if (before->contains(full_name) || std::ranges::none_of(writable, holds_a_claim)) continue;
    const auto is_telling = [&](const HostPath& dir) {
      return holds_a_claim(dir) && !compare::is_shared("mount", dir.str());
    };
    const WriterNames names{.daemon_sets = {own_name(full_name)}};
    const auto is_named_too = [&, &own = full_name](const auto& other) {
      return other.first != own && names.names_daemon_set(own_name(other.first));
    };
    const std::string label = "the DaemonSet " + full_name;
    if (std::ranges::any_of(*after, is_named_too)) {
      lesson.leave_out(
          label, "another DaemonSet has a name that would match too, so delete it before you uninstall");
    } else if (std::ranges::none_of(writable, is_telling)) {
      lesson.leave_out(label,
                       "this DaemonSet mounts only directories that many add-ons use; if it belongs to the "
                       "add-on, delete it before you uninstall");
    } else {
      lesson.claim("/writers/daemonSets", own_name(full_name), label);
    }
  }
}

Result<> learn_from_states(const TwoStates& states, Report& report) {
  std::map<std::string, compare::Lesson> lessons;
  for (const auto& [node, after] : states.after.nodes) {
    const auto before = states.before.nodes.find(node);
    if (before != states.before.nodes.end()) lessons[node] = compare::learn_from(before->second, after, node);
  }
  compare::Lesson lesson = compare::common_lesson(lessons);
  for (const auto& [node, why] : states.unknown()) lesson.note_gap("The node " + node, why);
  if (lessons.size() == 1)
    report.warnings.emplace_back(
        "only one node was compared, so the recipe lists everything that appeared on it");
  learn_daemon_sets(states, lesson);
  return compare::print_recipe(lesson, report.name, report);
}

Result<> learn_from_plugin(Session& session, const std::string& plugin, Report& report) {
  const ClusterState state = TRY(take_snapshots(session, {}, report));
  std::map<std::string, compare::Lesson> lessons;
  for (const auto& [name, node] : state.nodes) {
    if (auto lesson = compare::learn_plugin(node, plugin)) lessons[name] = *std::move(lesson);
  }
  if (lessons.empty()) return compare::no_such_plugin(plugin);
  compare::Lesson lesson = compare::common_lesson(lessons);
  for (const auto& [node, why] : state.unknown) lesson.note_gap("The node " + node, why);
  lesson.leave_out("The add-on's DaemonSet",
                   "if it still runs, name it under writers.daemonSets, or delete it first");
  return compare::print_recipe(lesson, report.name, report);
}

}  // namespace

Report snapshot(const Options& options, const compare::Request& request) {
  const auto paths = compare::parse_paths(request.paths);
  if (!paths) return {.command = "cluster snapshot", .error = paths.error()};
  return run_session(options, "snapshot", "", [&](Session& session, Report& report) -> Result<> {
    const ClusterState state = TRY(take_snapshots(session, *paths, report));
    std::vector<std::string> gaps;
    for (const auto& [node, why] : state.unknown)
      gaps.push_back(fmt::format("the snapshot lacks the node {}: {}", node, why));
    for (const auto& [name, node] : state.nodes) {
      for (const std::string& gap : compare::gaps_of(node))
        gaps.push_back(fmt::format("on {}, {}", name, gap));
    }
    report.body = Listing{.text = TRY(compare::serialize(state)), .has_gaps = !gaps.empty()};
    std::ranges::move(gaps, std::back_inserter(report.warnings));
    return {};
  });
}

Report diff(const Options& options, const compare::Request& request) {
  return with_two_states(options, "diff", request, [](const TwoStates& states, Report& report) -> Result<> {
    std::vector<NodeRow>& rows = report.node_rows();
    for (const auto& [node, after] : states.after.nodes) {
      const auto before = states.before.nodes.find(node);
      if (before != states.before.nodes.end())
        rows.push_back(row_of_differences(node, compare::compare_states(before->second, after)));
    }
    for (const auto& [node, why] : states.unknown())
      rows.push_back({.node = node, .outcome = NodeRow::Outcome::Unknown, .detail = why});
    std::ranges::sort(rows, {}, &NodeRow::node);
    return {};
  });
}

Report learn(const Options& options, const compare::Request& request) {
  if (const auto checked = compare::check_learn_request(request); !checked)
    return {.command = "cluster learn", .error = checked.error()};
  if (request.plugin.empty()) return with_two_states(options, "learn", request, learn_from_states);
  return run_session(options, "learn", request.name, [&](Session& session, Report& report) {
    return learn_from_plugin(session, request.plugin, report);
  });
}

}  // namespace hosthook::cluster
