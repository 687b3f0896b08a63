#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace hosthook::inject {

/// As much of Helm's template language as the hosthook chart uses: `define`, `include`, `if`, `with`,
/// `range`, variables and pipelines. It lets the chart be the one definition of the hook and the installer.
///
/// Only our own templates are run, and a user's text is only ever data. So a mistake is ours, and throws.
class Templates {
 public:
  struct Block {
    std::string text;                ///< To copy, if there is no action.
    std::vector<std::string> words;  ///< The action's.
    std::vector<Block> body;
  };

  /// A later `define` of a name replaces an earlier one.
  void add(const std::string& name, std::string_view text);
  [[nodiscard]] std::string render(const std::string& name, const Json& dot) const;

 private:
  std::map<std::string, std::vector<Block>> templates_;
};

}  // namespace hosthook::inject
