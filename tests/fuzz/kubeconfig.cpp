#include "kube/config.hpp"
#include "targets.hpp"

namespace hosthook::fuzz {

bool kubeconfig(const std::string& input) {
  const auto config =
      kube::config_of("/dir/config", input, [](const std::string& path) -> Result<std::string> {
        if (path.ends_with("missing")) return fail(Errc::System, "cannot read it", "it is missing");
        return "secret";
      });
  if (!config) {
    check(!config.error().cause.empty(), "a refusal says why");
    return false;
  }
  const kube::Secret& secret = config->secret;
  check(config->endpoint.url.starts_with("https://") || (secret.token + secret.key).empty(),
        "no credential goes without TLS");
  return true;
}

}  // namespace hosthook::fuzz
