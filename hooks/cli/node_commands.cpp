#include <fmt/format.h>

#include "cli/command.hpp"
#include "commands/check.hpp"
#include "commands/commands.hpp"
#include "doctor/doctor.hpp"
#include "host/port.hpp"
#include "host/process.hpp"
#include "recipe/built_in.hpp"
#include "reset/reset.hpp"

namespace hosthook {
namespace {

void add_install(Command& command) {
  const auto values = std::make_shared<NodeValues<InstallRequest>>();

  InstallRequest& request = values->request;
  command.required("RECIPE", request.recipe, "A file, a built-in name, or env:NAME for a variable");
  command.option("--name", request.name, "NAME", "Install under this name instead of the recipe's");
  command.flag("--adopt", request.adopt, "Take files that an earlier installer left as this product's own");
  command.flag(
      "--watch", request.watch,
      "Keep running: update the files when their sources or the token change, and put back missing files");
  add_node_options(command, values->run);
  command.internal_group(false);
  command.option("--writer", request.writer, "ID", "Who is installing, such as a pod's uid");
  command.internal_group(true);
  command.option("--ready-file", request.ready_file, "FILE",
                 "With --watch: keep the answer for `ready` here");
  command.list(
      "--aliases", request.aliases, "NAME,...",
      "Other names of this add-on. An installation under any of them counts as the same installation");
  command.action = [values](const Announce& announce) {
    return values->request.watch ? install_and_watch(values->run, values->request, announce)
                                 : install(values->run, values->request);
  };
}

void add_uninstall(Command& command) {
  const auto values = std::make_shared<NodeValues<UninstallRequest>>();
  UninstallRequest& request = values->request;
  command.required("NAME", request.name, "The installation");
  command.flag("--adopt", request.adopt,
               "Also set aside the files that a recipe describes, even if hosthook did not install them");
  command.option("--recipe", request.recipe, "RECIPE",
                 "The recipe for --adopt. Default: the built-in recipe called NAME");
  command.needs("--recipe", "--adopt");
  command.flag("--no-adopt", request.no_adopt,
               "Leave the add-on's older files, even if the install adopted them");
  add_node_options(command, values->run);
  command.internal_group(false);
  command.option("--set-aside-id", request.set_aside_id, "ID", "The id under which files are set aside");
  command.option("--installed-before", request.late.installed_before, "TIME",
                 "Leave alone what was installed after this time, and wait for install --watch to end");
  command.option("--writer", request.late.writers, "ID",
                 "Remove what this pod installed, even after that time");
  command.option("--changed-before", request.late.changed_before, "TIME",
                 "Adopt no file if any of them has changed after this time");
  command.internal_group(true);
  command.flag("--assume-writable", request.assume_writable,
               "In a dry run, plan as if no mount were read-only");
  command.option(
      "--live-pods", values->run.node.live_pods, "JSON",
      "The pods that exist on this node. Files are not held back for pods that are not in this list");
  command.action = [values](const Announce& /*announce*/) { return uninstall(values->run, values->request); };
}

void add_status(Command& command) {
  const auto values = std::make_shared<NodeValues<std::string>>();
  command.option("NAME", values->request, "", "Only this installation");
  add_node_options(command, values->run);
  command.action = [values](const Announce& /*announce*/) { return status(values->run, values->request); };
}

void add_restore(Command& command) {
  const auto values = std::make_shared<NodeValues<RestoreRequest>>();
  command.option("ID", values->request.id, "",
                 "The id of the files to put back. Without it, every id is listed");
  command.flag("--discard", values->request.discard, "Delete those files for good instead");
  command.needs("--discard", "ID");
  add_node_options(command, values->run);
  command.internal_group(false);
  command.flag("--missing-ok", values->request.missing_ok, "Exit 0 if nothing has that id");
  command.action = [values](const Announce& /*announce*/) { return restore(values->run, values->request); };
}

void add_doctor(Command& command) {
  const auto values = std::make_shared<NodeValues<doctor::Request>>();
  command.doctor_options(values->request.fix, values->request.only);
  add_node_options(command, values->run);
  command.internal_group(false);
  command.option("--set-aside-id", values->request.set_aside_id, "ID",
                 "The id under which files are set aside");
  command.internal_group(true);
  command.list("--departed", values->request.departed, "NAME,...",
               "Products that have left this node for good");
  command.flag("--read-network", values->request.read_network,
               "With --root: this process is in the host's network, so check that too");
  command.action = [values](const Announce& /*announce*/) {
    return doctor::run(values->run, values->request);
  };
}

void add_reset(Command& command) {
  const auto values = std::make_shared<NodeValues<reset::Request>>();
  reset::Request& request = values->request;
  command.flag("--yes", request.yes, "End every pod on this node, and remove its pod network");
  command.list("--only", request.only, "STEP,...",
               "Take only these steps, which the manual's page reset.md describes: sandboxes, mounts, "
               "sockets, installations, products, network, cni-state");
  command.option("--grace", request.grace,
                 "How long a container has to exit before it is killed. Default: 1s");
  add_node_options(command, values->run);
  command.action = [values](const Announce& /*announce*/) {
    return reset::run(values->run, values->request);
  };
}

void add_check(Command& command) {
  const auto recipe = std::make_shared<std::string>();
  command.required("RECIPE", *recipe, "A file, a built-in name, or env:NAME for a variable");
  command.group("The run", true);
  command.output_options();
  command.action = [recipe](const Announce& /*announce*/) { return check_recipe(*recipe); };
}

void add_recipes(Command& command) {
  const auto name = std::make_shared<std::string>();
  command.option("NAME", *name, "", "Print this one");
  command.action = [name](const Announce& /*announce*/) {
    std::string listing;
    for (const auto& [each, text] : built_in_texts()) {
      // A recipe's first line is a comment that says what it is for.
      if (name->empty()) listing += fmt::format("{:<16} {}", each, text.substr(2, text.find('\n') - 1));
      if (*name == each) listing = text;
    }
    if (listing.empty())
      return Report{.command = "recipes", .error = Result<>{no_built_in_recipe(*name)}.error()};
    return Report{.command = "recipes", .body = Listing{.text = listing}};
  };
}

void add_ready(Command& command) {
  const auto values = std::make_shared<std::pair<std::string, bool>>();
  command.flag("--version", values->second, "Ignored. It makes 0.1.0, which lacks this command, exit 0");
  command.group("The watcher", true);
  command.option("--ready-file", values->first, "FILE", "The one that install --watch was given");
  command.action = [values](const Announce& /*announce*/) { return ready(values->first); };
}

void add_idle(Command& command) {
  const auto port = std::make_shared<std::uint16_t>();
  command.option("--port", *port, "Accept TCP connections here meanwhile, as a probe pod does");
  command.action = [port](const Announce& /*announce*/) -> std::optional<Report> {
    process::catch_stop_signals();
    if (*port == 0) {
      process::idle();
    } else if (const auto served = answer_until_stopped(*port); !served) {
      return Report{.command = "idle", .error = served.error()};
    }
    return std::nullopt;
  };
}

}  // namespace

void add_node_options(Command& command, RunOptions& run) {
  NodeFlags& node = run.node;
  command.group("The node", true);
  command.option("--root", node.root, "DIR", "Where the host's / is. Default: /");
  command.option("--cni-bin-dir", node.bin_dir, "DIR",
                 "The directory of the node's CNI plugins. Default: discovered");
  command.option("--cni-net-dir", node.net_dir, "DIR",
                 "The directory of the node's CNI configs. Default: discovered");
  command.option("--kubelet-dir", node.kubelet_dir, "DIR", "Default: discovered");
  command.option("--state-dir", node.state_dir, "DIR",
                 "The directory of hosthook's records and backups. Default: /var/lib/hosthook");
  command.option("--cri-socket", node.cri_socket, "PATH",
                 "The container runtime's socket. Default: every known one");
  command.option("--runtime", node.runtime, "NAME",
                 "containerd or cri-o, for when the runtime's socket cannot be reached");
  command.flag("--host-network", node.host_network,
               "With --root: this process is in the host's network, and may change it");
  command.option("--node-address", node.addresses, "IP",
                 "An address of the node. Its link is never removed; may be repeated");
  command.run_options(run.dry_run, run.timeout, "How long to wait for another run, or for pods. Default: 2m");
  command.internal_group(true);
  command.flag("--host-sysctls", node.host_sysctls, "Like --host-network, for a recipe's sysctls alone");
}

void add_node_commands(Command& program) {
  add_install(program.command("install", help::kInstall));
  add_uninstall(program.command("uninstall", help::kUninstall));
  add_status(program.command("status", help::kStatus));
  add_doctor(program.command("doctor", help::kDoctor));
  add_reset(program.command("reset", help::kReset));
  add_check(program.command("check", help::kCheck));
  add_recipes(program.command("recipes", help::kRecipes));
  add_restore(program.command("restore", help::kRestore));
  add_ready(program.command("ready", help::kReady));
  add_idle(program.command("idle", help::kIdle));
}

}  // namespace hosthook
