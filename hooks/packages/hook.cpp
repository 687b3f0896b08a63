#include "packages/hook.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "commands/command_line.hpp"
#include "commands/install.hpp"
#include "commands/names.hpp"
#include "commands/uninstall.hpp"
#include "host/local.hpp"
#include "pkgdb/words.hpp"
#include "plan/own_copy.hpp"
#include "recipe/built_in.hpp"

namespace hosthook::packages {
namespace {

using enum PackageFormat;

struct Convention {
  std::string_view phases;  ///< `*` stands for the name of a snap's plug or slot.
  const char* package_variable;
};

constexpr std::array kConventions{
    Convention{.phases = "preinst postinst prerm postrm config",
               .package_variable = "DPKG_MAINTSCRIPT_PACKAGE"},
    Convention{.phases = "pretrans pre post preun postun posttrans preuntrans postuntrans triggerprein "
                         "triggerin triggerun triggerpostun verifyscript",
               .package_variable = ""},
    Convention{.phases = "install pre-refresh post-refresh configure default-configure remove check-health "
                         "gate-auto-refresh prepare-* unprepare-* connect-* disconnect-*",
               .package_variable = "SNAP_INSTANCE_NAME"}};

enum class Step : std::uint8_t { Install, Uninstall };

/// A script, the first argument that it must have if any, and what it then does.
using Trigger = std::tuple<PackageFormat, std::string_view, std::string_view, Step>;

/// An upgrade calls the old package's removal scripts too, and rpm does so last. None of those is here.
constexpr std::array<Trigger, 11> kTriggers{{{Deb, "postinst", "configure", Step::Install},
                                             {Deb, "postinst", "abort-remove", Step::Install},
                                             {Deb, "prerm", "remove", Step::Uninstall},
                                             {Deb, "postrm", "remove", Step::Uninstall},
                                             {Deb, "postrm", "purge", Step::Uninstall},
                                             {Rpm, "post", "", Step::Install},
                                             {Rpm, "preun", "0", Step::Uninstall},
                                             {Rpm, "postun", "0", Step::Uninstall},
                                             {Snap, "install", "", Step::Install},
                                             {Snap, "post-refresh", "", Step::Install},
                                             {Snap, "remove", "", Step::Uninstall}}};

const Convention& convention_of(const HookCall& call) {
  return kConventions.at(static_cast<std::size_t>(call.format));
}

Result<std::optional<Step>> step_of(const HookCall& call) {
  TRY(check_name(call.name));
  if (!call.package.empty()) TRY(check_name(call.package));
  for (const std::string& argument : call.arguments) {
    if (argument.starts_with("--"))
      log::warn(fmt::format("'{}' is ignored, since hosthook's options go before the --", argument));
  }
  const auto phases = pkgdb::words_of(convention_of(call).phases);
  if (std::ranges::none_of(phases, [&](std::string_view each) { return name_matches(each, call.phase); })) {
    return fail(Errc::BadInput, fmt::format("cannot run the phase '{}'", call.phase),
                fmt::format("no {} script has that name", to_string(call.format)),
                fmt::format("give one of {}", fmt::join(phases, ", ")));
  }
  for (const auto& [format, phase, argument, step] : kTriggers) {
    if (format != call.format || phase != call.phase) continue;
    if (argument.empty() || (!call.arguments.empty() && call.arguments.front() == argument)) return step;
    if (!call.arguments.empty()) continue;
    log::warn(call.phase + " does nothing without the script's arguments; end the line with -- \"$@\"");
    break;
  }
  return std::nullopt;
}

/// Empty if nothing says.
std::string package_named(const HookCall& call) {
  return call.package.empty() ? local::environment(convention_of(call).package_variable).value_or("")
                              : call.package;
}

/// Nothing tells an rpm's scriptlet its package, but the recipe's file is there for as long as that is.
Package package_of(const Node& node, const HookCall& call) {
  Package package{.format = call.format, .name = package_named(call)};
  if (!package.name.empty()) return package;
  const bool shipped = call.format == Rpm && node.root.is_own() && call.recipe.starts_with('/');
  package.name = shipped ? call.recipe : call.name;
  return package;
}

/// This very binary, as its copy in `STATE` should be.
Result<Image> own_program() {
  const std::string path = local::own_program();
  const Fd binary = TRY(local::open_regular(path));
  const LocalSource source{.path = path, .stamp = TRY(binary.stat()).stamp};
  Content content{.mode = kOwnCopyMode};
  content.sha256 = TRY(binary.hash());
  return Image{.content = content, .source = source};
}

Result<> install_for(Driver& driver, const HookCall& call) {
  const Node& node = *driver.node;
  Report& report = *driver.report;
  if (call.recipe.empty() && !built_in_texts().contains(call.name)) {
    return fail(Errc::BadInput, "cannot install " + call.name,
                "no recipe is given, and none of that name is built in", "add --recipe FILE, before the --");
  }
  const Package package = package_of(node, call);
  const Payload payload =
      TRY(prepare_install(driver, call.recipe.empty() ? call.name : call.recipe, call.name));
  const Planner planner = [&](StoredState stored) -> Result<Planned> {
    InstallMode mode{.adopt = call.adopt, .package = package};
    mode.program = TRY(own_program());
    return observe_and_plan_install(node, std::move(stored), payload, call.name, mode);
  };
  TRY(driver.converge(StateLock::Mode::Create, planner));
  if (report.has(Verdict::Blocked))
    report.next.emplace_back("To finish, once nothing blocks it", "reinstall " + describe(package));
  return {};
}

/// A package that replaces another, and takes over its installation, may be installed before that one goes.
bool is_from(const Manifest& manifest, const HookCall& call) {
  if (!manifest.package || manifest.package->format != call.format) return false;
  const Package& owner = *manifest.package;
  const std::string named = package_named(call);
  return owner.name.starts_with('/') ||
         (named.empty() ? !owner.took_over || owner.name == call.name : owner.name == named);
}

Result<Planned> observe_and_plan_removal(const Node& node, StoredState stored, const HookCall& call) {
  const StateLayout& state = node.dirs.state;
  if (const auto found = stored.ledger.find(call.name);
      found != stored.ledger.end() && !is_from(found->second, call)) {
    const auto& owner = found->second.package;
    const Line line{
        .verdict = Verdict::Kept,
        .place = state.manifest(call.name),
        .reason = owner ? describe(*owner) + " installed it" : "no package's script installed it"};
    return Planned{.report = {.lines = {line}}};
  }
  // The binary may be the copy, which an earlier attempt of this run has removed.
  const auto program = own_program();
  return observe_and_plan_uninstall(
      node, std::move(stored),
      {.request = {.name = call.name}, .program = program ? std::optional{*program} : std::nullopt});
}

Result<> uninstall_for(Driver& driver, const HookCall& call) {
  const Node& node = *driver.node;
  Report& report = *driver.report;
  const Planner planner = [&](StoredState stored) {
    return observe_and_plan_removal(node, std::move(stored), call);
  };
  TRY(driver.converge(StateLock::Mode::Change, planner));
  if (!report.has(Verdict::Held)) return {};
  // By then, the copy may be the only hosthook on the node.
  const std::string root = node.root.is_own() ? "" : driver.options.node.root;
  const std::string copy = root + node.dirs.state.own_copy().given.str();
  report.next.emplace_back("To finish, once nothing needs the held files",
                           command_line(driver.options.node, {"uninstall", call.name}, copy));
  return {};
}

}  // namespace

std::optional<Report> hook(const RunOptions& options, const HookCall& call) {
  const auto step = step_of(call);
  if (!step) return Report{.command = "hook", .name = call.name, .error = step.error()};
  if (!*step) return std::nullopt;
  return run_command(options, "hook", call.name, [&](Driver& driver) {
    return (*step == Step::Install ? install_for : uninstall_for)(driver, call);
  });
}

}  // namespace hosthook::packages
