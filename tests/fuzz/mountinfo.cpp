#include <algorithm>

#include <fmt/format.h>

#include "host/mounts.hpp"
#include "targets.hpp"

namespace hosthook::fuzz {
namespace {

/// The line that the kernel would print for a mount there.
std::string line_for(const HostPath& path) {
  std::string line = "2 1 0:1 / ";
  for (const char c : path.str()) {
    const bool plain = std::string_view{" \t\n\\"}.find(c) == std::string_view::npos;
    line += plain ? std::string{c} : fmt::format("\\{:03o}", static_cast<int>(c));
  }
  return line + " rw shared:1 - tmpfs - rw\n";
}

}  // namespace

bool mountinfo(const std::string& input) {
  if (const auto path = HostPath::parse('/' + input)) {
    const auto one = parse_mountinfo(line_for(*path));
    check(one && one->size() == 1 && one->front().path == *path && one->front().type == "tmpfs",
          "a mount is found whatever its directory is called");
  }
  const auto mounts = parse_mountinfo(input);
  const auto lines = std::ranges::count(input, '\n') + (input.empty() || input.ends_with('\n') ? 0 : 1);
  check(!mounts || std::ssize(*mounts) == lines, "no line is passed over (rule 10)");
  return mounts.has_value();
}

}  // namespace hosthook::fuzz
