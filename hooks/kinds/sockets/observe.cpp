#include "node/sockets.hpp"
#include "observe/locator.hpp"
#include "observe/surveyor.hpp"

namespace hosthook {

Result<> SocketsKind::locate(const Payload& payload, Locator& locator, Wishes& wishes) {
  for (const SocketRule& rule : payload.recipe.sockets) {
    const Place place = TRY(locator.pattern(rule.where));
    wishes.sockets[place.path] = {.place = place};
  }
  return {};
}

Result<> SocketsKind::observe(Surveyor& surveyor) {
  std::vector<Place> patterns;
  for (const auto& [path, pattern] : surveyor.wanted->sockets) patterns.push_back(pattern.place);
  for (const Manifest* manifest : surveyor.manifests)
    std::ranges::copy(places(*manifest), std::back_inserter(patterns));
  surveyor.observer.see(patterns);
  surveyor.survey.sockets = probe_sockets(*surveyor.node, patterns);
  return {};
}

}  // namespace hosthook
