#pragma once

#include <mutex>
#include <optional>

#include "kube/config.hpp"

namespace hosthook::kube {

/// The current secret for a config. Threads share one, so that an exec plugin asks a person only once.
class Credentials {
 public:
  explicit Credentials(Config config) : config_{std::move(config)} {}

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] Result<Secret> current(const Deadline& deadline);
  /// After the server has rejected the secret.
  void forget();

 private:
  [[nodiscard]] Result<Secret> run_plugin(const ExecPlugin& plugin, const Deadline& deadline);

  Config config_;
  std::mutex mutex_;
  std::optional<Secret> from_plugin_;
  std::string expires_;
};

}  // namespace hosthook::kube
