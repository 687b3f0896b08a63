#include "kinds/renames/renames.hpp"
#include "recipe/reading.hpp"

namespace hosthook {
namespace {

Result<Rename> parse_rename(const Yaml& entry, const Variables& /*variables*/) {
  TRY(expect_map(entry, "a rename", {"suffix", "onlyIfNoConfig"}));
  const Yaml* suffix = TRY(required(entry, "suffix"));
  Rename rename;
  rename.suffix = TRY(file_name_of(*suffix));
  if (const Yaml* flag = entry.find("onlyIfNoConfig")) rename.only_if_no_config = TRY(flag_of(*flag));
  return rename;
}

}  // namespace

Result<> RenamesKind::parse(const Yaml& value, const Variables& variables, Rules& rules) {
  return parse_list(value, variables, parse_rename, &Rename::suffix, rules.renames);
}

}  // namespace hosthook
