#include "commands/names.hpp"

#include "base/text.hpp"

namespace hosthook {

Result<> check_name(const std::string& name) {
  if (is_installation_name(name)) return {};
  return fail(Errc::BadInput, fmt::format("cannot use the name '{}'", name), std::string{kNameRule},
              "hosthook status lists the names on this node");
}

}  // namespace hosthook
