#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"

/// Adds hosthook to somebody else's rendered chart. All of it is pure: text in, text out.
namespace hosthook::inject {

/// A file that the user gave.
struct Source {
  std::string origin;  ///< Its path, or a built-in recipe's name.
  std::string text;
};

/// An empty field is unset. The others override `values`.
struct Request {
  Source recipe;
  Source values;  ///< As for the hosthook chart.
  bool hooks = false;
  bool no_adopt = false;
  std::string name;
  std::string image;
  std::string bin_dir;
  std::string net_dir;
  std::vector<std::string> host_paths;
  std::vector<std::string> daemon_sets;
  std::string namespace_name;  ///< For objects that name none.
};

struct Injected {
  std::string manifests;
  std::vector<std::string> notes;  ///< What was found.
  std::vector<std::string> warnings;
};

/// Every error is `Errc::BadInput`. Bytes are only added, except that an alias of an edited value is written
/// out. Injecting into the result changes nothing.
[[nodiscard]] Result<Injected> inject(std::string_view manifests, const Request& request);

}  // namespace hosthook::inject
