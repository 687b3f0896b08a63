#include "observe/surveyor.hpp"

namespace hosthook {

Result<> PinsKind::observe(Surveyor& surveyor) {
  for (const Manifest* manifest : surveyor.manifests) {
    if (!manifest->pins) continue;
    const auto& database = surveyor.survey.packages[manifest->name] =
        pkgdb::read_database(surveyor.node->root, manifest->pins->manager, manifest->pins->list);
    if (database && database->list) surveyor.see_with_directories({database->list->place});
  }
  return {};
}

}  // namespace hosthook
