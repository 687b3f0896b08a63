#pragma once

#include <set>

#include "base/json.hpp"
#include "base/path.hpp"

namespace hosthook::cluster {

/// What somebody else's pod can write on its node, by its volumes.
struct PodMounts {
  /// The host's directories, other than its `/`.
  std::set<HostPath> writable;
  /// The likeliest bin dir and net dir, judged by each volume's name, path and mounts. More than one is a
  /// tie.
  std::set<HostPath> bin_dirs;
  std::set<HostPath> net_dirs;

  /// Takes a pod's spec. The volumes of our own installer do not count.
  [[nodiscard]] static PodMounts of(const Json& pod);
};

}  // namespace hosthook::cluster
