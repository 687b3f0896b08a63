#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plan/view.hpp"

/// Who has recorded a path, and whose the file there is (rule 4).
namespace hosthook {

/// One installation's entry for a path.
struct Claim {
  std::string name;
  const FileEntry* entry;
};

/// Whose the thing at a claimed path is.
enum class Standing : std::uint8_t {
  Absent,
  Ours,      ///< Some installation placed it, or adopted it.
  Original,  ///< What was there before, not yet displaced or already given back.
  Foreign,
};

/// Every installation's entry for a path, the latest install first.
[[nodiscard]] std::vector<Claim> claims_on(const Ledger& ledger, const HostPath& path);
[[nodiscard]] Standing standing_of(const View& view, const Ledger& ledger, const HostPath& path);

/// True if `seen` is that very file, and not just one with its bytes.
[[nodiscard]] bool is_untouched(const FileState& recorded, const FileState& seen);

}  // namespace hosthook
