#pragma once

#include <string>

#include "base/path.hpp"

namespace hosthook {

/// The names inside `STATE`.
struct StateLayout {
  static constexpr const char* kManifestSuffix = ".json";
  static constexpr const char* kRecordName = "record.json";

  Place top;

  [[nodiscard]] Place manifests() const { return top / "manifests"; }
  [[nodiscard]] Place manifest(const std::string& name) const {
    return manifests() / (name + kManifestSuffix);
  }
  [[nodiscard]] Place backups() const { return top / "backups"; }
  [[nodiscard]] Place set_aside() const { return top / "set-aside"; }
  [[nodiscard]] Place own_copy() const { return top / "hosthook"; }
};

}  // namespace hosthook
