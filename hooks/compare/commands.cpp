#include "compare/commands.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "cni/plugins.hpp"
#include "commands/names.hpp"
#include "compare/capture.hpp"
#include "compare/codec.hpp"
#include "compare/learn.hpp"

namespace hosthook::compare {
namespace {

Report reporting(const char* command, const std::string& name, const std::function<Result<>(Report&)>& body) {
  Report report{.command = command, .name = name};
  if (const auto result = body(report); !result) report.error = result.error();
  return report;
}

Result<NodeState> state_now(const NodeFlags& flags, const std::set<HostPath>& paths, Report& report) {
  const Node node = TRY(Node::open(flags));
  TRY(node.check_discovery());
  report.warnings = node.warnings;
  return capture(node, paths);
}

/// Unless the user names other directories, it looks where the earlier snapshot did.
Result<NodeState> later_state(NodeFlags flags, const Request& request, const NodeState& before,
                              Report& report) {
  if (!request.after.empty()) return load_node_state(request.after);
  if (flags.bin_dir.empty()) flags.bin_dir = before.bin_dir.str();
  if (flags.net_dir.empty()) flags.net_dir = before.net_dir.str();
  if (flags.kubelet_dir.empty()) flags.kubelet_dir = before.kubelet_dir.str();
  return state_now(flags, before.paths, report);
}

}  // namespace

Result<std::set<HostPath>> parse_paths(const std::vector<std::string>& texts) {
  std::set<HostPath> paths;
  for (const std::string& text : texts) {
    const auto path = HostPath::parse(text);
    const auto refuse = [&](std::string cause) {
      return fail(Errc::BadInput, fmt::format("cannot use '{}' for --path", text), std::move(cause),
                  "give the absolute path of a directory as the host sees it, without --root in front");
    };
    if (!path) return refuse(path.error().cause);
    if (path->is_root()) return refuse("it is the root itself");
    if (!is_utf8(text)) return refuse("it is not UTF-8");
    paths.insert(*path);
  }
  return paths;
}

Result<> check_learn_request(const Request& request) {
  TRY(check_name(request.name));
  if (request.before.empty() == request.plugin.empty()) {
    return fail(Errc::BadInput, "cannot learn a recipe", "it takes either a snapshot or --plugin",
                "give a snapshot from before the install or, if there is none, the plugin's name");
  }
  if (request.plugin.empty()) return {};
  const auto refuse = [&](const char* cause) {
    return fail(Errc::BadInput, fmt::format("cannot learn from the plugin '{}'", request.plugin), cause,
                "give the name of the product's own binary, which is a 'type' in its config");
  };
  if (!is_file_name(request.plugin)) return refuse("it is not a file's name");
  if (cni::plugin_facts().reference.contains(request.plugin))
    return refuse("it is a reference plugin, which any product may need");
  return {};
}

Failure no_such_plugin(const std::string& plugin) {
  return fail(Errc::BadInput, fmt::format("cannot learn from the plugin '{}'", plugin),
              "it is not in the bin dir, and no config calls it", "check its name and the directories");
}

Result<> print_recipe(const Lesson& lesson, const std::string& name, Report& report) {
  report.body = Listing{.text = TRY(recipe_text(lesson, name)), .has_gaps = lesson.has_gaps};
  if (lesson.has_gaps)
    report.warnings.emplace_back(
        "not everything could be read, so the recipe may claim too little or too much; see its comments");
  if (lesson.entries.empty()) report.warnings.emplace_back("the recipe claims nothing");
  return {};
}

std::vector<std::string> gaps_of(const NodeState& state) {
  std::vector<std::string> gaps;
  for (const auto& [object, reason] : state.unknown)
    gaps.push_back(fmt::format("the snapshot lacks {}: {}", label_of(object), reason));
  return gaps;
}

Report snapshot(const NodeFlags& flags, const Request& request) {
  return reporting("snapshot", "", [&](Report& report) -> Result<> {
    const auto paths = TRY(parse_paths(request.paths));
    const NodeState state = TRY(state_now(flags, paths, report));
    report.body = Listing{.text = TRY(serialize(state)), .has_gaps = !state.unknown.empty()};
    for (const HostPath& path : paths) {
      const Object object{.kind = kFile, .name = path.str()};
      if (state.find(object) == nullptr && state.covers(object) && path != state.bin_dir &&
          path != state.net_dir)
        report.warnings.push_back(path.str() + " does not exist; if it appears, diff will say so");
    }
    std::ranges::move(gaps_of(state), std::back_inserter(report.warnings));
    return {};
  });
}

Report diff(const NodeFlags& flags, const Request& request) {
  return reporting("diff", "", [&](Report& report) -> Result<> {
    const NodeState before = TRY(load_node_state(request.before));
    const NodeState after = TRY(later_state(flags, request, before, report));
    const Comparison comparison = compare_states(before, after);
    report.lines = comparison.lines();
    std::ranges::copy(comparison.warnings, std::back_inserter(report.warnings));
    report.note = kNoDifferences;
    return {};
  });
}

Report learn(const NodeFlags& flags, const Request& request) {
  return reporting("learn", request.name, [&](Report& report) -> Result<> {
    TRY(check_learn_request(request));
    if (!request.plugin.empty()) {
      const auto lesson = learn_plugin(TRY(state_now(flags, {}, report)), request.plugin);
      return lesson ? print_recipe(*lesson, request.name, report) : no_such_plugin(request.plugin);
    }
    const NodeState before = TRY(load_node_state(request.before));
    const NodeState after = TRY(later_state(flags, request, before, report));
    return print_recipe(learn_from(before, after), request.name, report);
  });
}

}  // namespace hosthook::compare
