#pragma once

#include <string>

#include "base/json.hpp"

namespace hosthook::cluster {

/// A Helm release, or what Argo CD has in its place. Its objects need not be in its own namespace.
struct Release {
  std::string name;
  std::string namespace_name;
  std::string application;  ///< Argo CD's. It leaves no mark of Helm's on what it applies.

  /// The one that a live object is marked as part of. Every field is empty if there is none.
  [[nodiscard]] static Release of(const Json& object);
  /// Whether an object that is marked as `marked` is part of this one.
  [[nodiscard]] bool includes(const Release& marked) const;
};

}  // namespace hosthook::cluster
