#include "engine/warrant.hpp"

#include <algorithm>

namespace hosthook {

std::optional<Warrant> Warrant::we_wrote(const Content& file, const std::vector<Content>& recorded) {
  const auto matches = [&](const Content& version) { return version.same_bytes(file); };
  if (std::ranges::none_of(recorded, matches)) return std::nullopt;
  return Warrant{Ground::WeWroteIt};
}

std::optional<Warrant> Warrant::product_made(const Content& file, const Content& judged) {
  if (!judged.same_bytes(file)) return std::nullopt;
  return Warrant{Ground::ProductMadeIt};
}

}  // namespace hosthook
