#include "inject/inject.hpp"

#include "targets.hpp"

namespace hosthook::fuzz {

bool inject(const std::string& input) {
  const inject::Request request{
      .recipe = {.origin = "r",
                 .text = "apiVersion: hosthook/v1\nname: n\ngenerated: [{path: '${hostCNIBinDir}/n'}]\n"},
      .hooks = input.size() % 4 == 0,  // They take most of the time, and depend least on the input.
      .namespace_name = "n"};
  const auto once = inject::inject(input, request);
  if (!once) {
    check(once.error().code == Errc::BadInput && !once.error().cause.empty(), "a refusal says why");
    return false;
  }
  const auto twice = inject::inject(once->manifests, request);
  check(twice && twice->manifests == once->manifests, "injecting into the result changes nothing");

  auto rest = input.begin();
  for (const char c : once->manifests) rest += rest != input.end() && *rest == c ? 1 : 0;
  check(rest == input.end() || input.find('*') != std::string::npos, "without aliases, bytes are only added");
  return true;
}

}  // namespace hosthook::fuzz
