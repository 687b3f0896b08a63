#include "cluster/doctor_answer.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cluster/outsiders.hpp"
#include "cluster/worker.hpp"
#include "doctor/answer.hpp"

namespace hosthook::cluster {
namespace {

using hosthook::doctor::worst_finding;
using hosthook::doctor::worst_harm;

bool passed_its_probe(const NodeRow& row) {
  return row.probe && row.probe->outcome == Probe::Outcome::Passed;
}

/// A probe's traffic comes from its own node, so it can pass where a finding says that other traffic is lost.
Harm harm_on(const NodeRow& row) {
  const Harm found = worst_harm(row.lines);
  if (passed_its_probe(row)) return found == Harm::NoTraffic ? found : Harm::None;
  if (!row.probe || !row.probe->failed()) return found;
  return row.probe->outcome == Probe::Outcome::NoTraffic ? Harm::NoTraffic : Harm::NoPods;
}

std::string share_of(std::ptrdiff_t some, const std::vector<NodeRow>& rows) {
  if (some != std::ssize(rows)) return fmt::format("{} of {} nodes", some, rows.size());
  if (some == 2) return "both nodes";
  return rows.size() == 1 ? rows.front().node : fmt::format("all {} nodes", some);
}

std::string bad_news(const std::vector<NodeRow>& rows, const NodeRow& worst) {
  const Harm harm = harm_on(worst);
  const auto harmed = std::ranges::count(rows, harm, harm_on);
  const std::string nodes = share_of(harmed, rows);
  const bool is_everywhere = harmed > 1 && harmed == std::ssize(rows);
  std::string text = harm == Harm::NoPods
                         ? fmt::format("New pods cannot start on {}.",
                                       is_everywhere ? fmt::format("any of the {} nodes", harmed) : nodes)
                         : fmt::format("New pods start, but may get no traffic, on {}.", nodes);
  if (const Line* line = worst_finding(worst.lines); worst_harm(worst.lines) >= Harm::NoTraffic)
    return text + fmt::format(" On {}, the trouble is with {}: {}.", worst.node, line->label(), line->reason);
  return text + fmt::format(" On {}, {}.", worst.node, worst.probe.value_or(Probe{}).detail);
}

std::string good_news(const std::vector<NodeRow>& rows) {
  const auto passed = std::ranges::count_if(rows, passed_its_probe);
  if (passed == 0) return "No pod was tried, so it is not known whether new pods can start.";
  return fmt::format("New pods start, and get traffic, on {}.{}", share_of(passed, rows),
                     passed == std::ssize(rows) ? "" : " No pod was tried on the rest.");
}

/// With whatever chose this run's nodes and directories.
std::vector<std::string> words_to_repair(const Options& options, const DoctorTask& task) {
  std::vector<std::string> words{"doctor", "--fix"};
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) words.push_back(fmt::format("{}={}", flag, value));
  };
  add("--only", fmt::format("{}", fmt::join(task.only, ",")));
  for (const std::string& node : options.nodes) add("--node", node);
  add("--selector", options.selector);
  add("--cni-bin-dir", options.worker.bin_dir);
  add("--cni-net-dir", options.worker.net_dir);
  add("--kubelet-dir", options.worker.kubelet_dir);
  return words;
}

/// Only then is it right to suggest an uninstall, which is for the whole cluster.
bool is_gone_everywhere(const Options& options, const std::vector<NodeRow>& rows,
                        const std::string& product) {
  const auto lacks_its_agent = [&](const NodeRow& row) {
    return std::ranges::any_of(
        row.lines, [&](const Line& line) { return line.finding && line.finding->product == product; });
  };
  return !options.chooses_nodes() && std::ranges::all_of(rows, lacks_its_agent);
}

}  // namespace

Answer answer_for(Session& session, const WorkerSettings& worker, const DoctorTask& task,
                  const std::vector<NodeRow>& rows) {
  const auto urgency = [](const NodeRow& row) {
    const Line* line = worst_finding(row.lines);
    return std::tuple{harm_on(row), worst_harm(row.lines), line != nullptr,
                      line != nullptr ? line->finding->repair : Repair::None};
  };
  const NodeRow& worst = *std::ranges::max_element(rows, {}, urgency);
  const bool hurt = harm_on(worst) >= Harm::NoTraffic;
  Answer answer{.text = hurt ? bad_news(rows, worst) : good_news(rows)};
  const Line* line = worst_finding(worst.lines);
  if (line == nullptr) return answer;
  const Finding& finding = *line->finding;
  if (!hurt && finding.harm == Harm::NoPods)
    answer.text += fmt::format(" Other pods, such as those in a mesh, may still fail on {}.", worst.node);

  const std::string& product = finding.product;
  const bool probe_failed = worst.probe && worst.probe->failed();
  const bool repairable =
      finding.repair == Repair::Automatic || (finding.repair == Repair::IfDeparted && probe_failed);
  if (!product.empty() && has_a_pod_on(session, product, worst.node) == true) {
    answer.text += fmt::format(" {} has a pod for that node; see why that pod does not run.", product);
  } else if (repairable && !task.fix) {
    answer.purpose = "To repair what was found";
    answer.command = session.command_line(with_settings(words_to_repair(session.options, task), worker));
  } else if (!product.empty() && is_gone_everywhere(session.options, rows, product)) {
    answer.purpose = fmt::format("If {} is to leave the cluster for good, remove it", product);
    answer.command = session.command_line(with_settings({"uninstall", product, "--adopt"}, worker));
  } else if (finding.harm >= Harm::NoTraffic && finding.repair != Repair::Automatic) {
    answer.text += fmt::format(" What to do on that node: {}.", finding.fix);
  }
  return answer;
}

}  // namespace hosthook::cluster
