// What `doctor` reads from a plugin: the start of its file, and its reply to VERSION.

#include "cni/plugins.hpp"
#include "host/executable.hpp"
#include "targets.hpp"

namespace hosthook::fuzz {

bool plugin(const std::string& input) {
  constexpr std::uint64_t kLongFile = std::uint64_t{1} << 40U;
  const ProgramHead whole = read_program_head(input, input.size());
  const ProgramHead longer = read_program_head(input, kLongFile);
  check(whole.defect || !longer.defect || input.empty(), "more bytes at its end never break a program");
  check(input.find(whole.interpreter) != std::string::npos, "an interpreter is named in the file");
  return !longer.defect || !cni::versions_in_reply(input).empty();
}

}  // namespace hosthook::fuzz
