#pragma once

#include <cstdint>
#include <optional>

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

  [[nodiscard]] static Result<StateLock> acquire(const Root& root, const HostPath& state, Mode mode,
                                                 const Deadline& deadline);

  /// False if there is no `STATE`, and so no manifest to read or protect.
  [[nodiscard]] bool held() const { return dir_.has_value(); }

  /// Removes the folders of `STATE` that are empty, then `STATE` if it is empty and not a mount point,
  /// with the parents that were made for it (rule 11).
  [[nodiscard]] Result<> tidy(const Root& root, const std::vector<Place>& folders) const;

 private:
  std::optional<Dir> dir_;
};

}  // namespace hosthook
