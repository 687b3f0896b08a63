#include <fcntl.h>
#include <unistd.h>

#include "base/log.hpp"
#include "cli/command.hpp"
#include "host/local.hpp"
#include "inject/inject.hpp"
#include "inject/limits.hpp"
#include "observe/payload.hpp"

namespace hosthook {
namespace {

constexpr help::Page kInject{.summary = "Add hosthook to someone else's chart, YAML on stdin to stdout",
                             .details = R"(Examples:
  helm template multus ./multus-cni | hosthook inject --recipe multus --hooks
  helm install multus ./multus-cni --post-renderer hosthook \
    --post-renderer-args=--recipe=multus --post-renderer-args=--image=IMAGE)"};

Result<std::string> read_manifests() {
  if (::isatty(STDIN_FILENO) != 0)
    return fail(Errc::BadInput, "cannot read the manifests", "stdin is a terminal",
                "pipe in what helm template prints");
  return Fd{::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "the input"}.read_all(limits::kManifestsBytes);
}

Result<std::string> run(inject::Request request) {
  request.recipe.text = TRY(read_recipe(request.recipe.origin));
  if (!request.values.origin.empty())
    request.values.text = TRY(local::read(request.values.origin, limits::kConfigBytes));
  if (request.namespace_name.empty())
    request.namespace_name = local::environment("HELM_NAMESPACE").value_or("");
  const std::string manifests = TRY(read_manifests());
  inject::Injected injected = TRY(inject::inject(manifests, request));
  for (const std::string& note : injected.notes) log::info(note);
  for (const std::string& warning : injected.warnings) log::warn(warning);
  return std::move(injected.manifests);
}

}  // namespace

void add_inject_command(Command& program) {
  Command& command = program.command("inject", kInject);
  const auto request = std::make_shared<inject::Request>();
  command.required("--recipe", request->recipe.origin, "What the product writes: a built-in name, or a file");
  command.flag("--hooks", request->hooks, "Also add the pre-delete hook. Not for Helm 3");
  command.flag("--no-adopt", request->no_adopt,
               "On uninstall, leave the add-on's files that were there before hosthook was");
  command.option("--image", request->image, "IMAGE", "An image that has hosthook at /hosthook");
  command.option("--values", request->values.origin, "FILE", "Values of the hosthook chart");
  command.group("Default: from the DaemonSets", false);
  command.option("--daemonset", request->daemon_sets, "NAME",
                 "Add hosthook only to this DaemonSet; may be repeated");
  command.option("--name", request->name, "NAME", "The installation's name on the nodes");
  command.option("-n,--namespace", request->namespace_name, "NAME",
                 "The namespace of the objects that name none");
  command.option("--cni-bin-dir", request->bin_dir, "DIR", "The directory of the nodes' CNI plugins");
  command.option("--cni-net-dir", request->net_dir, "DIR", "The directory of the nodes' CNI configs");
  command.option("--host-path", request->host_paths, "DIR", "Another directory to mount; may be repeated");
  command.action = [request](const Announce& /*announce*/) {
    Report report{.command = "inject"};
    if (auto manifests = run(*request)) {
      report.body = Listing{.text = *std::move(manifests)};
    } else {
      report.error = manifests.error();
      report.error->code = Errc::BadInput;  // Nothing was changed, and nothing may go to stdout.
    }
    return report;
  };
}

}  // namespace hosthook
