#include <algorithm>

#include "commands/uninstall.hpp"
#include "kinds/network/observe.hpp"
#include "reset/steps.hpp"

namespace hosthook::reset {

bool Pass::wants(std::string_view step) const {
  return request->only.empty() || std::ranges::count(request->only, step) != 0;
}

Census Pass::census() const {
  return take_census(*node, std::min<Duration>(options.timeout / 2, std::chrono::seconds{20}),
                     outset->had_pods);
}

std::set<Object> Pass::carry_out(const Plan& plan, std::vector<Line> lines) {
  const Applied applied = driver().carry_out(plan);
  const std::string otherwise = applied.result || !applied.failures.empty()
                                    ? "an earlier failure stopped the step"
                                    : applied.result.error().cause;
  for (Line& line : lines) {
    const Object subject = line.subject();
    if (!options.dry_run && is_change(line.verdict) && !applied.changed.contains(subject)) {
      const auto failure = applied.failures.find(subject);
      line.verdict = Verdict::Held;
      line.reason = failure != applied.failures.end() ? failure->second : otherwise;
    }
    report.lines.push_back(std::move(line));
  }
  return applied.changed;
}

bool Pass::attempt(const std::function<Result<>(Driver&)>& part) {
  Report own;
  Driver own_driver = whole_run->for_part(options, own);
  const Result<> result = part(own_driver);
  std::ranges::move(own.lines, std::back_inserter(report.lines));
  std::ranges::move(own.next, std::back_inserter(report.next));
  if (!own.set_aside_id.empty()) report.set_aside_id = own.set_aside_id;
  if (!result) note_failure(result.error());
  return result.has_value();
}

void Pass::note_failure(Error error) {
  if (!report.error) report.error = node->explain(std::move(error));
}

void Pass::uninstall(const std::string& name, std::optional<Payload> product) {
  // If the recipe names the uplink, the `network` step removes the rest of its network and says so.
  const bool with_network =
      wants("network") && node->host_network && (!product || check_lifelines(*node, product->recipe));
  if (product && !with_network) product->recipe.network.clear();
  const Removal removal{.request = {.name = name},
                        .to_adopt = std::move(product),
                        .after_pods = true,
                        .spare_network = !with_network};
  attempt([&](Driver& own) { return remove_installation(own, removal); });
}

}  // namespace hosthook::reset
