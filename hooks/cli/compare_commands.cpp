// `snapshot`, `diff` and `learn`, which take the same arguments for a node and for a cluster.

#include <array>

#include "cli/command.hpp"
#include "cluster/compare.hpp"
#include "compare/commands.hpp"

namespace hosthook {
namespace {

void add_snapshot_arguments(Command& command, compare::Request& request) {
  command.option("--path", request.paths, "DIR",
                 "Also record the files in this directory in the snapshot; may be repeated");
}

void add_diff_arguments(Command& command, compare::Request& request) {
  command.required("BEFORE", request.before, "A snapshot");
  command.option("AFTER", request.after, "", "A later snapshot. Default: how things are now");
}

void add_learn_arguments(Command& command, compare::Request& request) {
  command.option("BEFORE", request.before, "", "A snapshot from before the install");
  command.option("AFTER", request.after, "",
                 "A snapshot from after the install. Default: how things are now");
  command.required("--name", request.name, "The recipe's name");
  command.option("--plugin", request.plugin, "TYPE", "With no snapshot: start from this plugin's binary");
}

struct CompareCommand {
  const char* name;
  void (*add_arguments)(Command&, compare::Request&);
  help::Page node_help;
  Report (*on_node)(const NodeFlags&, const compare::Request&);
  help::Page cluster_help;
  Report (*on_cluster)(const cluster::Options&, const compare::Request&);
};

constexpr std::array kCompareCommands{CompareCommand{.name = "snapshot",
                                                     .add_arguments = add_snapshot_arguments,
                                                     .node_help = help::kSnapshot,
                                                     .on_node = compare::snapshot,
                                                     .cluster_help = help::kClusterSnapshot,
                                                     .on_cluster = cluster::snapshot},
                                      CompareCommand{.name = "diff",
                                                     .add_arguments = add_diff_arguments,
                                                     .node_help = help::kDiff,
                                                     .on_node = compare::diff,
                                                     .cluster_help = help::kClusterDiff,
                                                     .on_cluster = cluster::diff},
                                      CompareCommand{.name = "learn",
                                                     .add_arguments = add_learn_arguments,
                                                     .node_help = help::kLearn,
                                                     .on_node = compare::learn,
                                                     .cluster_help = help::kClusterLearn,
                                                     .on_cluster = cluster::learn}};

}  // namespace

void add_compare_commands(Command& program) {
  for (const CompareCommand& each : kCompareCommands) {
    Command& command = program.command(each.name, each.node_help);
    const auto values = std::make_shared<NodeValues<compare::Request>>();
    each.add_arguments(command, values->request);
    add_node_options(command, values->run);
    command.action = [values, &each](const Announce& /*announce*/) {
      return each.on_node(values->run.node, values->request);
    };
  }
}

void add_cluster_compare_commands(Command& cluster) {
  for (const CompareCommand& each : kCompareCommands) {
    Command& command = cluster.command(each.name, each.cluster_help);
    const auto values = std::make_shared<std::pair<cluster::Options, compare::Request>>();
    each.add_arguments(command, values->second);
    add_worker_options(command, values->first);
    command.action = [values, &each](const Announce& /*announce*/) {
      return each.on_cluster(values->first, values->second);
    };
  }
}

}  // namespace hosthook
