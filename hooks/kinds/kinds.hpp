#pragma once

#include <array>
#include <functional>
#include <ranges>

#include "kinds/chain/chain.hpp"
#include "kinds/files/files.hpp"
#include "kinds/generated/generated.hpp"
#include "kinds/network/network.hpp"
#include "kinds/pins/pins.hpp"
#include "kinds/renames/renames.hpp"
#include "kinds/sockets/sockets.hpp"
#include "kinds/sysctls/sysctls.hpp"

namespace hosthook {

template <IsKind... Each>
struct KindList {
  // NOLINTBEGIN(misc-multiple-inheritance): the bases are plain data, and each kind brings one.
  struct Rules : Each::Rules... {};
  struct Wishes : Each::Wishes... {};
  struct Observed : Each::Observed... {};
  struct Records : Each::Record... {
    friend bool operator==(const Records&, const Records&) = default;
  };
  // NOLINTEND(misc-multiple-inheritance)

  /// Calls `step` with a value of each kind, from the first to the last.
  static void each(const auto& step) { (step(Each{}), ...); }

  /// The same, up to the first step that fails.
  static Result<> try_each(const auto& step) {
    Result<> result;
    ((result = result ? step(Each{}) : result), ...);
    return result;
  }

  static void each_in_reverse(const auto& step) {
    const std::array calls{std::function<void()>{[&] { step(Each{}); }}...};
    for (const auto& call : calls | std::views::reverse) call();
  }
};

/// Every kind. They claim from the first to the last, and let go from the last to the first. So chain entries
/// are adopted before any file is judged, and the network goes only once it is known which files stay.
using Kinds = KindList<PinsKind, SysctlsKind, NetworkKind, RenamesKind, ChainKind, FilesKind, GeneratedKind,
                       SocketsKind>;

}  // namespace hosthook
