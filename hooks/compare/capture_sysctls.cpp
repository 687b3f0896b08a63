// The `net.*` sysctls of a snapshot. They are those of our own network namespace, whatever the root is.

#include <algorithm>
#include <cerrno>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/network_claim.hpp"
#include "compare/capture.hpp"
#include "compare/ordinary.hpp"

namespace hosthook::compare {
namespace {

Result<> read_sysctls(const Dir& dir, const std::string& prefix, NodeState& state) {
  const bool holds_links = prefix.ends_with(".conf") || prefix.ends_with(".neigh");
  for (const std::string& name : TRY(dir.list())) {
    if (holds_links && comes_and_goes(claim_kinds::kLink, name)) continue;
    std::string part = storable(name);
    std::ranges::replace(part, '.', '/');  // As sysctl spells the dot in a link's name.
    const Object key{.kind = kSysctl, .name = fmt::format("{}.{}", prefix, part)};
    const auto found = TRY(dir.stat(name));
    if (found && found->kind == FileType::Directory) {
      if (const auto child = TRY(dir.child(name))) TRY(read_sysctls(*child, key.name, state));
      continue;
    }
    const bool is_write_only = found && (found->mode & 0444U) == 0;
    if (!found || is_write_only || is_secret_sysctl(key.name) || comes_and_goes(kSysctl, key.name)) continue;
    const auto value =
        dir.open_file(name).and_then([](const Fd& file) { return file.read_all(limits::kMiB); });
    if (value) {
      state.items[key].facts = {{"value", storable(boost::trim_copy(*value))}};
    } else if (value.error().os_errno != ENOENT) {
      state.unknown[key] = value.error().cause;
    }
  }
  return {};
}

}  // namespace

void capture_sysctls(NodeState& state) {
  const auto read = Dir::open_root("/proc/sys/net").and_then([&](const Dir& top) {
    return read_sysctls(top, "net", state);
  });
  if (!read) state.unknown[{.kind = kSysctl}] = read.error().cause;
}

}  // namespace hosthook::compare
