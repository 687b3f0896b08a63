#pragma once

#include <map>
#include <set>
#include <string>

namespace hosthook {

/// What marks a CNI config as one product's. An empty signature fits any file.
struct Signature {
  std::set<std::string> plugins;              ///< It calls one of these.
  std::map<std::string, std::string> fields;  ///< It has all of these, at any depth.

  [[nodiscard]] bool empty() const { return plugins.empty() && fields.empty(); }
  friend bool operator==(const Signature&, const Signature&) = default;
};

}  // namespace hosthook
