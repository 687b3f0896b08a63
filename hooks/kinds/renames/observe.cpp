#include "observe/locator.hpp"

namespace hosthook {

Result<> RenamesKind::locate(const Payload& payload, Locator& /*locator*/, Wishes& wishes) {
  wishes.renames = payload.recipe.renames;
  return {};
}

}  // namespace hosthook
