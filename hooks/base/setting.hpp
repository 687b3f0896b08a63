#pragma once

#include <string>

namespace hosthook {

/// One of a node's settings, and where it came from.
struct Setting {
  std::string name;
  std::string value;
  std::string source;
  bool discovered = false;  ///< Neither given, nor a mere default.
};

}  // namespace hosthook
