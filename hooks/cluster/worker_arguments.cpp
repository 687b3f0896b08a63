#include "cluster/worker_arguments.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace hosthook::cluster {
namespace {

using Arguments = std::vector<std::string>;

void add_flag(Arguments& arguments, const char* flag, bool wanted) {
  if (wanted) arguments.emplace_back(flag);
}

/// An empty value is left out.
void add_option(Arguments& arguments, const char* flag, const std::string& value) {
  if (!value.empty()) arguments.push_back(fmt::format("{}={}", flag, value));
}

void add_task(Arguments& arguments, const UninstallTask& task) {
  arguments.push_back(task.name);
  add_option(arguments, "--installed-before", task.installed_before);
  add_option(arguments, "--writer", task.writer_namespace + '/');
  for (const std::string& uid : task.stopped_writers)
    add_option(arguments, "--writer", task.writer_namespace + '/' + uid);
  if (!task.recipe.empty()) {
    arguments.emplace_back("--adopt");
    add_option(arguments, "--recipe", fmt::format("env:{}", kRecipeVariable));
  }
  add_flag(arguments, "--no-adopt", task.no_adopt);
  add_option(arguments, "--set-aside-id", task.set_aside_id);
  add_option(arguments, "--changed-before", task.changed_before);
  add_flag(arguments, "--dry-run", task.dry_run);
}

void add_task(Arguments& arguments, const StatusTask& task) {
  if (!task.name.empty()) arguments.push_back(task.name);
}

void add_task(Arguments& arguments, const DoctorTask& task) {
  add_option(arguments, "--set-aside-id", task.set_aside_id);
  add_flag(arguments, "--fix", task.fix);
  add_flag(arguments, "--dry-run", task.dry_run);
  for (const std::string& check : task.only) add_option(arguments, "--only", check);
}

void add_task(Arguments& arguments, const RestoreTask& task) {
  if (!task.id.empty()) arguments.insert(arguments.end(), {task.id, "--missing-ok"});
  add_flag(arguments, "--discard", task.discard);
  add_flag(arguments, "--dry-run", task.dry_run);
}

void add_task(Arguments& arguments, const SnapshotTask& task) {
  for (const std::string& path : task.paths) add_option(arguments, "--path", path);
  add_option(arguments, "--cni-bin-dir", task.bin_dir);
  add_option(arguments, "--cni-net-dir", task.net_dir);
  add_option(arguments, "--kubelet-dir", task.kubelet_dir);
}

/// Returns false for an argument that `worker_arguments` does not give an uninstall.
bool read_argument(const std::string& argument, const std::string& recipe, UninstallScope& scope) {
  constexpr std::array kNoPartOfTheScope{
      "--installed-before", "--changed-before", "--set-aside-id",    "--runtime", "--adopt", "--hook",
      "--output",           "--log-format",     "--termination-log", "--root"};
  const std::string flag = argument.substr(0, argument.find('='));
  const std::string value = argument.substr(std::min(flag.size() + 1, argument.size()));
  if (flag == "--recipe") {
    scope.recipe = recipe;
  } else if (flag == "--no-adopt") {
    scope.no_adopt = true;
  } else if (flag == "--writer") {
    scope.writer_namespace = value.substr(0, value.find('/'));
  } else if (flag == "--cni-bin-dir") {
    scope.bin_dir = value;
  } else if (flag == "--cni-net-dir") {
    scope.net_dir = value;
  } else if (flag == "--kubelet-dir") {
    scope.kubelet_dir = value;
  } else if (flag == "--state-dir") {
    scope.state_dir = value;
  } else if (flag == "--host-network") {
    scope.host_network = true;
  } else {
    return std::ranges::count(kNoPartOfTheScope, flag) != 0;
  }
  return true;
}

}  // namespace

Arguments worker_arguments(const Task& task, const WorkerSettings& settings, const std::string& runtime) {
  Arguments arguments{command_of(task)};
  std::visit([&](const auto& each) { add_task(arguments, each); }, task);
  arguments.insert(arguments.end(), {"--hook", "--output=json", "--log-format=json",
                                     "--termination-log=/dev/termination-log"});
  add_option(arguments, "--root", kHostRoot);
  add_option(arguments, "--state-dir", settings.state_dir);
  add_option(arguments, "--cni-bin-dir", settings.bin_dir);
  add_option(arguments, "--cni-net-dir", settings.net_dir);
  add_option(arguments, "--kubelet-dir", settings.kubelet_dir);
  add_option(arguments, "--runtime", runtime);
  add_flag(arguments, "--host-network", settings.host_network);
  return arguments;
}

std::map<std::string, std::string> worker_variables(const Task& task) {
  // Every worker is on the host's network. Its mounts decide which sysctls it sees.
  std::map<std::string, std::string> variables{{kSysctlsVariable, "true"}};
  if (const auto* uninstall = std::get_if<UninstallTask>(&task)) {
    variables[kRecipeVariable] = uninstall->recipe;
    if (const auto& live = uninstall->live_pods) variables["HOSTHOOK_LIVE_PODS"] = live->text();
    if (uninstall->dry_run) variables["HOSTHOOK_ASSUME_WRITABLE"] = "true";
  }
  if (const auto* doctor = std::get_if<DoctorTask>(&task)) {
    variables["HOSTHOOK_READ_NETWORK"] = "true";
    variables["HOSTHOOK_DEPARTED"] = fmt::format("{}", fmt::join(doctor->departed, ","));
  }
  std::erase_if(variables, [](const auto& variable) { return variable.second.empty(); });
  return variables;
}

UninstallScope UninstallScope::of(const UninstallTask& task, const WorkerSettings& settings) {
  return {.name = task.name,
          .recipe = task.recipe,
          .no_adopt = task.no_adopt,
          .writer_namespace = task.writer_namespace,
          .bin_dir = settings.bin_dir,
          .net_dir = settings.net_dir,
          .kubelet_dir = settings.kubelet_dir,
          .state_dir = settings.state_dir,
          .host_network = settings.host_network};
}

std::optional<UninstallScope> read_uninstall_scope(const Arguments& arguments, const std::string& recipe) {
  if (arguments.size() < 2 || arguments[0] != UninstallTask::kCommand) return std::nullopt;
  UninstallScope scope{.name = arguments[1]};
  for (std::size_t index = 2; index < arguments.size(); ++index) {
    if (!read_argument(arguments[index], recipe, scope)) return std::nullopt;
  }
  return scope;
}

}  // namespace hosthook::cluster
