#include "cli/command.hpp"
#include "host/local.hpp"
#include "packages/hook.hpp"
#include "packages/pin.hpp"

namespace hosthook {
namespace {

constexpr help::Page kHook{.summary = "Install or uninstall from a package's script", .details = R"(Examples:
  hosthook hook deb postinst --name demo --recipe /usr/lib/demo/recipe.yaml -- "$@"
  hosthook hook rpm --help)"};

constexpr help::Page kDeb{.summary = "For a deb's postinst, prerm and postrm", .details = R"(Examples:
  hosthook hook deb postinst --name demo --recipe /usr/lib/demo/recipe.yaml -- "$@"
  hosthook hook deb prerm --name demo -- "$@"
  /var/lib/hosthook/hosthook hook deb postrm --name demo -- "$@")"};

constexpr help::Page kRpm{.summary = "For an rpm's %post, %preun and %postun", .details = R"(Examples:
  hosthook hook rpm post --name demo --package %{name} --recipe /usr/lib/demo/recipe.yaml -- "$@"
  hosthook hook rpm preun --name demo --package %{name} -- "$@")"};

constexpr help::Page kSnap{.summary = "For a snap's install, post-refresh and remove hooks",
                           .details = R"(Examples:
  hosthook hook snap install --name demo --recipe "$SNAP/recipe.yaml"
  hosthook hook snap remove --name demo)"};

constexpr help::Page kPin{.summary = "Move node packages to these versions together, and pin them",
                          .details = R"(Examples:
  hosthook pin --name k8s kubelet=1.18.6 kubernetes-cni=0.8.6 --dry-run
  hosthook status k8s        show drift
  hosthook uninstall k8s     give the earlier pins back; no version changes)"};

void add_hook(Command& command, PackageFormat format) {
  const auto values = std::make_shared<NodeValues<packages::HookCall>>();
  packages::HookCall& call = values->request;
  call.format = format;
  if (const auto root = local::environment("DPKG_ROOT"); root && !root->empty())
    values->run.node.root = *root;
  command.required("PHASE", call.phase, "The script's name");
  command.option("ARGS", call.arguments, "", "The script's own arguments, after --");
  command.required("--name", call.name, "The installation");
  command.option("--recipe", call.recipe, "RECIPE",
                 "The recipe, which only an install reads. Default: the built-in recipe called NAME");
  command.option("--package", call.package, "NAME", "The package. Default: what dpkg or snapd says, or NAME");
  command.flag("--adopt", call.adopt,
               "Take files that an earlier version copied by hand as the package's own");
  add_node_options(command, values->run);
  command.action = [values, &command](const Announce& /*announce*/) -> std::optional<Report> {
    command.hook = true;
    auto report = packages::hook(values->run, values->request);
    // An upgrade makes several calls that do nothing, and nobody wants to read about each.
    if (report || (command.output == "text" && !command.verbose)) return report;
    return Report{.command = "hook", .name = values->request.name, .dry_run = values->run.dry_run};
  };
}

void add_pin(Command& command) {
  const auto values = std::make_shared<NodeValues<packages::PinRequest>>();
  packages::PinRequest& request = values->request;
  command.option("PACKAGES", request.packages, "", "Each as PACKAGE=VERSION; 1.18.6 matches any revision");
  command.required("--name", request.name, "The name of these pins, for status and uninstall");
  command.option("--manager", request.manager, "NAME", "apt, dnf, dnf5 or yum. Default: the host's own");
  command.option("--transaction-timeout", request.transaction_timeout,
                 "When to kill the package manager. Default: 30m");
  add_node_options(command, values->run);
  command.action = [values](const Announce& /*announce*/) {
    return packages::pin(values->run, values->request);
  };
}

}  // namespace

void add_package_commands(Command& program) {
  Command& hook = program.command("hook", kHook);
  add_hook(hook.command("deb", kDeb), PackageFormat::Deb);
  add_hook(hook.command("rpm", kRpm), PackageFormat::Rpm);
  add_hook(hook.command("snap", kSnap), PackageFormat::Snap);
  add_pin(program.command("pin", kPin));
}

}  // namespace hosthook
