#include "cluster/doctor_answer.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cluster/worker.hpp"
#include "doctor/answer.hpp"

namespace hosthook::cluster {
namespace {

bool passed_its_probe(const NodeRow& row) {
  return row.probe && row.probe->outcome == Probe::Outcome::Passed;
}

Harm harm_of_findings(const NodeRow& row) {
  const Line* worst = hosthook::doctor::worst_finding(row.lines);
  return worst != nullptr ? worst->finding->harm : Harm::None;
}

/// A probe's traffic comes from its own node, so it can pass where a finding says that other traffic is lost.
Harm harm_on(const NodeRow& row) {
  const Harm found = harm_of_findings(row);
  if (passed_its_probe(row)) return found == Harm::NoTraffic ? found : Harm::None;
  if (!row.probe || !row.probe->failed()) return found;
  return row.probe->outcome == Probe::Outcome::NoTraffic ? Harm::NoTraffic : Harm::NoPods;
}

std::string share_of(std::ptrdiff_t some, const std::vector<NodeRow>& rows) {
  if (some != std::ssize(rows)) return fmt::format("{} of {} nodes", some, rows.size());
  return rows.size() == 1 ? rows.front().node : fmt::format("all {} nodes", some);
}

std::string bad_news(const std::vector<NodeRow>& rows, const NodeRow& worst) {
  const Harm harm = harm_on(worst);
  const std::string nodes = share_of(std::ranges::count(rows, harm, harm_on), rows);
  std::string text = harm == Harm::NoPods
                         ? fmt::format("New pods cannot start on {}.", nodes)
                         : fmt::format("New pods start, but may get no traffic, on {}.", nodes);
  if (const Line* line = hosthook::doctor::worst_finding(worst.lines);
      harm_of_findings(worst) >= Harm::NoTraffic)
    return text + fmt::format(" On {}, the trouble is with {}: {}.", worst.node, line->label(), line->reason);
  return text + fmt::format(" On {}, {}.", worst.node, worst.probe.value_or(Probe{}).detail);
}

std::string good_news(const std::vector<NodeRow>& rows) {
  const auto passed = std::ranges::count_if(rows, passed_its_probe);
  if (passed == 0) return "No pod was tried, so it is not known whether new pods can start.";
  return fmt::format("New pods start, and get traffic, on {}.{}", share_of(passed, rows),
                     passed == std::ssize(rows) ? "" : " No pod was tried on the rest.");
}

}  // namespace

Answer answer_for(const Session& session, const WorkerSettings& worker, const DoctorTask& task,
                  const std::vector<NodeRow>& rows) {
  const auto urgency = [](const NodeRow& row) {
    const Line* line = hosthook::doctor::worst_finding(row.lines);
    return std::tuple{harm_on(row), line != nullptr, line != nullptr ? line->finding->repair : Repair::None};
  };
  const NodeRow& worst = *std::ranges::max_element(rows, {}, urgency);
  const bool hurt = harm_on(worst) >= Harm::NoTraffic;
  Answer answer{.text = hurt ? bad_news(rows, worst) : good_news(rows)};
  const Line* line = hosthook::doctor::worst_finding(worst.lines);
  if (line == nullptr || (hurt && line->finding->harm == Harm::None)) return answer;

  const Finding& finding = *line->finding;
  const bool probe_failed = worst.probe && worst.probe->failed();
  const bool repairable =
      finding.repair == Repair::Automatic || (finding.repair == Repair::IfDeparted && probe_failed);
  std::vector<std::string> words;
  if (repairable && !task.fix) {
    answer.purpose = hurt ? "To repair it" : "To repair what was found";
    words = {"doctor", "--fix"};
    if (!task.only.empty()) words.push_back(fmt::format("--only={}", fmt::join(task.only, ",")));
    for (const std::string& node : session.options.nodes) words.push_back("--node=" + node);
    if (!session.options.selector.empty()) words.push_back("--selector=" + session.options.selector);
  } else if (!finding.product.empty()) {
    answer.purpose = fmt::format("If {} is to leave the cluster for good, remove it", finding.product);
    words = {"uninstall", finding.product, "--adopt"};
  } else {
    if (hurt && finding.repair != Repair::Automatic)
      answer.text += fmt::format(" What to do there: {}.", finding.fix);
    return answer;
  }
  answer.command = session.command_line(with_settings(std::move(words), worker));
  return answer;
}

}  // namespace hosthook::cluster
