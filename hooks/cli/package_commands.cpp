#include "cli/command.hpp"

namespace hosthook {

void add_package_commands(Command& /*program*/) {}

}  // namespace hosthook
