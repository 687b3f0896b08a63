#include "manifest/manifest.hpp"
#include "manifest/set_aside.hpp"
#include "targets.hpp"

namespace hosthook::fuzz {
namespace {

template <class Record>
bool survives(const std::string& input, Result<Record> (*parse)(std::string_view), auto check_record) {
  const auto record = parse(input);
  if (!record) {
    check(!record.error().cause.empty() && !record.error().remedy.empty(),
          "a refusal says why, and what to do");
    return false;
  }
  const auto again = parse(serialize(*record));
  check(again && *again == *record, "a record that is written again means the same");
  check_record(*record);
  return true;
}

void check_place(const Place& place) {
  check(place.base.contains(place.path) && place.base != place.path, "a path is below its base (rule 8)");
  check(place.top().path == place.base, "a place leads up to its base");
}

}  // namespace

bool manifest(const std::string& input) {
  return survives(input, parse_manifest, [](const Manifest& record) {
    for (const Place& place : record.places()) check_place(place);
  });
}

bool set_aside(const std::string& input) {
  return survives(input, parse_set_aside, [](const SetAside& record) {
    for (const AsideItem& item : record.items) check_place(item.place);
  });
}

}  // namespace hosthook::fuzz
