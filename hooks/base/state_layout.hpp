#pragma once

#include <string>

#include "base/path.hpp"
#include "base/sha256.hpp"

namespace hosthook {

/// The names inside `STATE`.
struct StateLayout {
  static constexpr const char* kManifestSuffix = ".json";
  static constexpr const char* kOlderNetworkSuffix = ".older-network";
  static constexpr const char* kRecordName = "record.json";

  Place top;

  [[nodiscard]] Place manifests() const { return top / "manifests"; }
  [[nodiscard]] Place manifest(const std::string& name) const {
    return manifests() / (name + kManifestSuffix);
  }
  [[nodiscard]] Place older_network(const std::string& name) const {
    return manifests() / (name + kOlderNetworkSuffix);
  }
  [[nodiscard]] Place backups() const { return top / "backups"; }
  [[nodiscard]] Place set_aside() const { return top / "set-aside"; }
  [[nodiscard]] Place own_copy() const { return top / "hosthook"; }

  /// How the names of our temp files begin. It depends on `STATE`, so whoever holds that lock knows that
  /// any such file is left over. No temp name ends as a config's does (rule 2).
  [[nodiscard]] std::string temp_prefix() const {
    return ".hosthook-" + sha256_of(top.path.str()).substr(0, 8) + '-';
  }
};

}  // namespace hosthook
