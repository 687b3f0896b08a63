#include "cli/arguments.hpp"

#include <algorithm>
#include <list>
#include <memory>
#include <sstream>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/case_conv.hpp>

#include "cli/help.hpp"
#include "lifecycle/commands.hpp"

namespace hosthook {
namespace {

/// One command and its values. Commands share none, since CLI11 fills in every command's options from
/// the environment, chosen or not.
struct Command {
  CLI::App* app = nullptr;
  std::function<Report(const Command&)> action;
  std::string output = "text";
  std::string log_format = "text";
  std::string timeout;
  bool verbose = false;
  RunOptions run;
  std::string name;
  std::string recipe;
  bool adopt = false;
  bool discard = false;

  /// `--cni-bin-dir` is also `HOSTHOOK_CNI_BIN_DIR`.
  static CLI::Option* with_variable(CLI::Option* option, const char* group) {
    std::string variable = "HOSTHOOK_" + boost::to_upper_copy(option->get_lnames().front());
    std::ranges::replace(variable, '-', '_');
    return option->envname(variable)->group(group);
  }

  CLI::Option* option(const char* flag, std::string& value, const char* type, const char* help) const {
    return app->add_option(flag, value, help)->type_name(type)->take_last();
  }

  void add_node_options() {
    const auto add = [&](const char* flag, std::string& value, const char* type, const char* help) {
      with_variable(option(flag, value, type, help), "The node");
    };
    NodeFlags& node = run.node;
    add("--root", node.root, "DIR", "Where the host's / is. Default: /");
    add("--cni-bin-dir", node.bin_dir, "DIR", "The node's CNI plugins. Default: /opt/cni/bin");
    add("--cni-net-dir", node.net_dir, "DIR", "The node's CNI configs. Default: /etc/cni/net.d");
    add("--kubelet-dir", node.kubelet_dir, "DIR", "Default: /var/lib/kubelet");
    add("--state-dir", node.state_dir, "DIR", "Manifests and backups. Default: /var/lib/hosthook");
    add("--cri-socket", node.cri_socket, "PATH", "The container runtime's socket");
    add("--runtime", node.runtime, "NAME", "containerd or cri-o, where its socket is out of sight");
    add_run_options("How long to wait for another run. Default: 2m");
  }

  void add_run_options(const char* timeout_help) {
    constexpr const char* kGroup = "The run";
    const CLI::Validator format = CLI::IsMember({"text", "json"}).description("");
    with_variable(app->add_flag("--dry-run", run.dry_run, "Print the plan and change nothing"), kGroup);
    with_variable(option("--timeout", timeout, "TIME", timeout_help), kGroup);
    with_variable(option("-o,--output", output, "text|json", "The form of the report, on stdout"), kGroup)
        ->check(format);
    with_variable(option("--log-format", log_format, "text|json", "The form of the log, on stderr"), kGroup)
        ->check(format);
    with_variable(app->add_flag("-v,--verbose", verbose, "Log each change as it is made"), kGroup);
  }
};

using Commands = std::list<Command>;

Command& add(Commands& commands, CLI::App& parent, const char* name, const help::Page& page,
             std::function<Report(const Command&)> action) {
  CLI::App* app = parent.add_subcommand(name, page.summary)->footer(page.details)->group("Commands");
  return commands.emplace_back(Command{.app = app, .action = std::move(action)});
}

void add_node_commands(Commands& commands, CLI::App& app) {
  Command& installing = add(commands, app, "install", help::kInstall, [](const Command& c) {
    return install(c.run, {.recipe = c.recipe, .name = c.name, .adopt = c.adopt});
  });
  installing.option("RECIPE", installing.recipe, "", "A recipe file")->required();
  installing.option("--name", installing.name, "NAME", "Install under this name instead of the recipe's");
  installing.app->add_flag("--adopt", installing.adopt,
                           "Take files that an earlier installer left as this product's own");
  installing.add_node_options();

  Command& uninstalling = add(commands, app, "uninstall", help::kUninstall, [](const Command& c) {
    return uninstall(c.run, {.name = c.name, .adopt = c.adopt, .recipe = c.recipe});
  });
  uninstalling.option("NAME", uninstalling.name, "", "The installation")->required();
  uninstalling.app->add_flag("--adopt", uninstalling.adopt,
                             "Also set aside what a recipe describes, recorded or not");
  uninstalling.option("--recipe", uninstalling.recipe, "RECIPE", "That recipe")->needs("--adopt");
  uninstalling.add_node_options();

  Command& checking =
      add(commands, app, "status", help::kStatus, [](const Command& c) { return status(c.run, c.name); });
  checking.option("NAME", checking.name, "", "Only this installation");
  checking.add_node_options();

  Command& restoring = add(commands, app, "restore", help::kRestore, [](const Command& c) {
    return restore(c.run, {.id = c.name, .discard = c.discard});
  });
  restoring.option("ID", restoring.name, "", "What to put back");
  restoring.app->add_flag("--discard", restoring.discard, "Delete it for good instead")->needs("ID");
  restoring.add_node_options();
}

}  // namespace

Invocation parse_arguments(std::span<const char* const> arguments) {
  CLI::App app{help::kProgram.summary, "hosthook"};
  app.set_version_flag("--version", "hosthook " HOSTHOOK_VERSION);
  app.get_formatter()->column_width(30);
  Commands commands;
  add_node_commands(commands, app);
  app.footer(help::kProgram.details)->require_subcommand(0, 1);

  std::string misuse;
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text, text);
    return {.text = text.str()};
  } catch (const CLI::ParseError& error) {
    misuse = error.what();
  }
  const auto chosen = std::ranges::find_if(commands, [](const Command& each) { return each.app->parsed(); });
  Command command = chosen != commands.end() ? *chosen : Command{};
  if (misuse.empty() && !command.action) misuse = "it names no command";

  Result<> understood;
  if (!misuse.empty()) {
    std::string words = "--help";
    for (const CLI::App* at = command.app != nullptr ? command.app : &app; at != nullptr;
         at = at->get_parent()) {
      words.insert(0, at->get_name() + ' ');
    }
    understood = fail(Errc::BadInput, "cannot understand the command line", misuse, "see " + words);
  } else if (!command.timeout.empty()) {
    understood =
        parse_duration(command.timeout).map([&](Duration timeout) { command.run.timeout = timeout; });
  }
  return {.json = command.output == "json",
          .log = {.json = command.log_format == "json", .verbose = command.verbose},
          .command = [command, understood] {
            return understood ? command.action(command)
                              : Report{.command = "hosthook", .error = understood.error()};
          }};
}

}  // namespace hosthook
