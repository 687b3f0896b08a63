#include <algorithm>

#include "engine/executor.hpp"
#include "reset/steps.hpp"

namespace hosthook::reset {

bool Pass::wants(std::string_view step) const {
  return request->only.empty() || std::ranges::count(request->only, step) != 0;
}

Census Pass::census() const {
  return take_census(*node, std::min<Duration>(options.timeout / 2, std::chrono::seconds{20}),
                     outset->had_pods);
}

void Pass::carry_out(const Plan& plan, std::vector<Line> lines) {
  const Applied applied = options.dry_run ? Applied{} : apply(plan, node->root, node->temp_prefix());
  for (Line& line : lines) {
    const Object subject = line.subject();
    if (!options.dry_run && is_change(line.verdict) && !applied.changed.contains(subject)) {
      const auto failure = applied.failures.find(subject);
      line.verdict = Verdict::Held;
      line.reason =
          failure != applied.failures.end() ? failure->second : "an earlier failure stopped the step";
    }
    report.lines.push_back(std::move(line));
  }
}

void Pass::include(Report part) {
  for (Line& line : part.lines) {
    // The `network` step speaks for the network as a whole.
    if (line.verdict != Verdict::Skipped) report.lines.push_back(std::move(line));
  }
  if (!part.set_aside_id.empty()) {
    report.set_aside_id = part.set_aside_id;
    std::ranges::copy_if(part.next, std::back_inserter(report.next), [&](const auto& next) {
      return next.second.find(part.set_aside_id) != std::string::npos;
    });
  }
  if (!report.error) report.error = std::move(part.error);
}

Report Pass::uninstall(const std::string& name, bool adopt, bool network) const {
  RunOptions own = options;
  own.node.spare_network = !network;
  return hosthook::uninstall(own, {.name = name, .adopt = adopt, .after_pods = true});
}

}  // namespace hosthook::reset
