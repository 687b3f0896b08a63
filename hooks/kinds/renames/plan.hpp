#pragma once

#include <string>
#include <vector>

#include "plan/draft.hpp"

namespace hosthook {

struct RenamedConfig {
  Place now;
  Place former;
  std::string obstacle;  ///< Why it may not come back: a config whose plugin is missing is never revived.
};
[[nodiscard]] std::vector<RenamedConfig> renamed_configs(const FinalDraft& draft, const Place& net_dir,
                                                         const std::string& suffix);
void rename_back(FinalDraft& draft, const RenamedConfig& config);

}  // namespace hosthook
