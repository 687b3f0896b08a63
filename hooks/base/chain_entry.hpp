#pragma once

#include <string>

namespace hosthook {

/// One element of a CNI config's `plugins` list. Recipes ask for them, manifests record them.
struct ChainEntry {
  std::string type;
  std::string json;  ///< The whole object, compact.
  friend bool operator==(const ChainEntry&, const ChainEntry&) = default;
};

}  // namespace hosthook
