#pragma once

#include <cstdint>
#include <optional>

#include "base/state_layout.hpp"
#include "base/time.hpp"
#include "host/root.hpp"

namespace hosthook {

/// A `flock` on `STATE` itself, which runs wait for. It also brings `STATE` into being and takes it away,
/// since no plan can be made before the one or applied after the other.
class StateLock {
 public:
  enum class Mode : std::uint8_t {
    Read,    ///< Shared. Creates nothing.
    Change,  ///< Exclusive, if `STATE` exists.
    Create,  ///< Exclusive, and makes `STATE` if need be.
  };

  [[nodiscard]] static Result<StateLock> acquire(const Root& root, const StateLayout& layout, Mode mode,
                                                 const Deadline& deadline);

  /// False if there is no `STATE`, and so no manifest to read or protect.
  [[nodiscard]] bool held() const { return dir_.has_value(); }
  [[nodiscard]] bool exclusive() const { return mode_ != Mode::Read; }
  [[nodiscard]] const StateLayout& layout() const { return layout_; }

  /// Removes the folders of `STATE` that are empty, then `STATE` if it is empty and neither a mount point nor
  /// a symlink's target, with the parents that were made for it (rule 11).
  [[nodiscard]] Result<> tidy(const Root& root) const;

 private:
  StateLock(StateLayout layout, Mode mode) : layout_{std::move(layout)}, mode_{mode} {}

  StateLayout layout_;
  Mode mode_;
  std::optional<Dir> dir_;
};

}  // namespace hosthook
