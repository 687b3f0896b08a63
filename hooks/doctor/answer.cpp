#include "doctor/answer.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands/command_line.hpp"
#include "doctor/checks.hpp"

namespace hosthook::doctor {
namespace {

/// With the flags that say where to look, since without them the command might look elsewhere.
std::string command_for(const NodeFlags& flags, std::vector<std::string> words) {
  for (const auto& [flag, value] :
       {std::pair{"--cni-bin-dir", flags.bin_dir}, std::pair{"--cni-net-dir", flags.net_dir},
        std::pair{"--kubelet-dir", flags.kubelet_dir}, std::pair{"--cri-socket", flags.cri_socket},
        std::pair{"--runtime", flags.runtime}}) {
    if (!value.empty()) words.insert(words.end(), {flag, value});
  }
  return command_line(flags, std::move(words));
}

std::string all_clear(const Node& node, const Request& request, bool repaired) {
  std::vector<const char*> checked;
  for (const Check& check : kChecks) {
    const bool out_of_sight = check.run == check_bridges && !request.sees_network_of(node);
    if (request.wants(check.name) && !out_of_sight) checked.push_back(check.name);
  }
  return fmt::format(
      "{} in these checks: {}. That is no proof that pods start; hosthook cluster doctor tries one.",
      repaired ? "What was found is repaired, and nothing else is wrong" : "Nothing is wrong",
      fmt::join(checked, ", "));
}

std::string headline(const Line& worst) {
  const std::string cause = fmt::format("The trouble is with {}: {}.", worst.label(), worst.reason);
  switch (worst.finding->harm) {
    case Harm::NoPods:
      return "New pods cannot start on this node. " + cause;
    case Harm::NoTraffic:
      return "New pods start on this node, but may get no traffic. " + cause;
    case Harm::Unknown:
      return "It is not known whether new pods can start on this node. " + cause;
    case Harm::None:
      break;
  }
  return "This node needs attention, but nothing below is known to keep new pods from starting.";
}

}  // namespace

const Line* worst_finding(const std::vector<Line>& lines, bool dry_run) {
  const auto weight = [](const Line& line) { return std::pair{line.finding->harm, line.finding->repair}; };
  const Line* worst = nullptr;
  for (const Line& line : lines) {
    const bool stands = line.finding && (dry_run || needs_attention(line.verdict));
    if (stands && (worst == nullptr || weight(*worst) < weight(line))) worst = &line;
  }
  return worst;
}

Harm worst_harm(const std::vector<Line>& lines) {
  const Line* worst = worst_finding(lines);
  return worst != nullptr ? worst->finding->harm : Harm::None;
}

Answer answer_for(const Report& report, const Node& node, const NodeFlags& flags, const Request& request) {
  const Line* worst = worst_finding(report.lines, report.dry_run);
  if (worst == nullptr) return {.text = all_clear(node, request, !report.lines.empty())};
  const Finding& finding = *worst->finding;
  Answer answer{.text = headline(*worst)};
  // One repair can uncover a fault that a second run repairs.
  const bool worth_running = !request.fix || report.dry_run || finding.harm != Harm::None;
  if (finding.repair == Repair::Automatic && worth_running) {
    std::vector<std::string> words{"doctor", "--fix"};
    if (!request.only.empty()) words.push_back(fmt::format("--only={}", fmt::join(request.only, ",")));
    for (const std::string& product : request.departed) words.push_back("--departed=" + product);
    answer.purpose = "To repair it";
    answer.command = command_for(flags, std::move(words));
  } else if (!finding.product.empty()) {
    answer.purpose = fmt::format("If {} was removed for good, clear its files", finding.product);
    answer.command = command_for(flags, {"uninstall", finding.product, "--adopt"});
  } else if (finding.harm != Harm::None) {
    answer.text += fmt::format(" What to do: {}.", finding.fix);
  }
  return answer;
}

}  // namespace hosthook::doctor
