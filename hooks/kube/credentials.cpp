#include "kube/credentials.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/limits.hpp"
#include "host/local.hpp"
#include "host/process.hpp"

namespace hosthook::kube {

Result<Secret> Credentials::run_plugin(const ExecPlugin& plugin, const Deadline& deadline) {
  auto output = process::output_of(plugin.words, plugin.environment, deadline);
  if (!output) {
    output.error().remedy =
        plugin.install_hint.empty() ? "check that kubectl works with this kubeconfig" : plugin.install_hint;
    return Failure{output.error()};
  }
  const Json credential = parse_json(*output).value_or(Json{});
  const Json& status = json_at(credential, "status");
  Secret secret{.token = string_at(status, "token"),
                .certificate = string_at(status, "clientCertificateData"),
                .key = string_at(status, "clientKeyData")};
  if (secret.token.empty() && secret.certificate.empty()) {
    return fail(Errc::System, "cannot get a credential from " + plugin.words.front(),
                "it printed no ExecCredential with a token or certificate",
                "check that kubectl works with this kubeconfig");
  }
  // A time with an offset does not compare as text. A 401 renews such a credential instead.
  expires_ = string_at(status, "expirationTimestamp");
  if (!expires_.ends_with('Z')) expires_.clear();
  return secret;
}

Result<Secret> Credentials::current(const Deadline& deadline) {
  Secret secret = config_.secret;
  if (!config_.token_file.empty()) {
    secret.token = boost::trim_copy(TRY(local::read(config_.token_file, limits::kKubeconfigBytes)));
  }
  if (!config_.exec || !secret.token.empty() || !secret.certificate.empty()) return secret;

  const std::scoped_lock lock{mutex_};
  if (!from_plugin_ || (!expires_.empty() && expires_ <= utc_now()))
    from_plugin_ = TRY(run_plugin(*config_.exec, deadline));
  return *from_plugin_;
}

void Credentials::forget() {
  const std::scoped_lock lock{mutex_};
  from_plugin_.reset();
}

}  // namespace hosthook::kube
