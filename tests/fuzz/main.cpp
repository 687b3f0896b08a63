// libFuzzer's way in. HOSTHOOK_FUZZ names the target.

#include <algorithm>
#include <cstdlib>

#include "targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace hosthook::fuzz;
  static const Target& target = []() -> const Target& {
    const char* name = std::getenv("HOSTHOOK_FUZZ");
    const auto* found = std::ranges::find(kTargets, name != nullptr ? name : "", &Target::name);
    check(found != kTargets.end(), "HOSTHOOK_FUZZ names a target");
    return *found;
  }();
  target.run({data, size});
  return 0;
}
