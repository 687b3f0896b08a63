#include "cli/command.hpp"

namespace hosthook {

void add_inject_command(Command& /*program*/) {}

}  // namespace hosthook
