#include <cerrno>

#include "base/limits.hpp"
#include "doctor/evidence.hpp"
#include "kube/client.hpp"

namespace hosthook::doctor {

SeenCredential try_kubeconfig(const Root& root, const HostPath& path) {
  const auto read = [&](const std::string& file) -> Result<std::string> {
    const auto text = TRY(root.read(HostPath{}.follow(file), limits::kKubeconfigBytes));
    if (!text) return os_error(ENOENT, "cannot read " + file);
    return *text;
  };
  const auto text = read(path.str());
  if (!text && text.error().os_errno == ENOENT) return {.state = Credential::Missing};
  if (!text) return {.state = Failure{text.error()}};

  const auto config = kube::config_of(path.str(), *text, read);
  if (!config) return {.state = Credential::Unproven, .detail = config.error().cause};
  if (config->exec || (config->secret.token.empty() && config->secret.certificate.empty())) {
    return {.state = Credential::Accepted};  // There is nothing that we may try.
  }
  const auto accepted = kube::Client{*config, Deadline{std::chrono::seconds{3}}}.is_accepted();
  if (!accepted)
    return {.state = Credential::Unproven, .detail = accepted.error().what + ": " + accepted.error().cause};
  return {.state = *accepted ? Credential::Accepted : Credential::Rejected, .detail = config->endpoint.url};
}

}  // namespace hosthook::doctor
