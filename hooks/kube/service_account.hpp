#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace hosthook::kube {

/// The identity that the kubelet gives a pod.
struct ServiceAccount {
  std::string server;
  std::string ca;
  std::string token;
  std::string own_namespace;

  /// Where the kubelet mounts it, unless HOSTHOOK_SERVICE_ACCOUNT_DIR says otherwise.
  [[nodiscard]] static std::string directory();
  /// An error has only its `cause` and `remedy`.
  [[nodiscard]] static Result<ServiceAccount> read();

  /// A kubeconfig for a CNI plugin. Its first line is a signature, which outlasts any change of token.
  [[nodiscard]] std::string kubeconfig() const;
};

[[nodiscard]] bool is_our_kubeconfig(std::string_view text);

/// When the token in one of our kubeconfigs expires, in RFC 3339. Empty if it does not say.
[[nodiscard]] std::optional<std::string> token_expiry(const std::string& kubeconfig);

}  // namespace hosthook::kube
