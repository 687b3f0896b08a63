#include "kube/service_account.hpp"

#include <algorithm>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "base/yaml.hpp"
#include "host/local.hpp"

namespace hosthook::kube {
namespace {

constexpr std::string_view kSignature = "# Written by hosthook from a pod's service account.";

Failure no_account(std::string cause) {
  return fail(Errc::BadInput, {}, std::move(cause), "run in a pod that has automountServiceAccountToken on");
}

Result<std::string> read_part(const char* name) {
  const auto text = local::read(ServiceAccount::directory() + '/' + name, limits::kKubeconfigBytes);
  if (!text) return no_account(text.error().what + ": " + text.error().cause);
  if (text->empty()) return no_account(fmt::format("the service account's {} is empty", name));
  return *text;
}

}  // namespace

std::string ServiceAccount::directory() {
  return local::environment("HOSTHOOK_SERVICE_ACCOUNT_DIR")
      .value_or("/var/run/secrets/kubernetes.io/serviceaccount");
}

Result<ServiceAccount> ServiceAccount::read() {
  std::string host = local::environment("KUBERNETES_SERVICE_HOST").value_or("");
  if (host.empty()) return no_account("KUBERNETES_SERVICE_HOST is not set, so this is not a pod");
  if (host.find(':') != std::string::npos && !host.starts_with('[')) host = '[' + host + ']';
  ServiceAccount account;
  account.server =
      fmt::format("https://{}:{}", host, local::environment("KUBERNETES_SERVICE_PORT").value_or("443"));
  account.ca = TRY(read_part("ca.crt"));
  account.token = boost::trim_copy(TRY(read_part("token")));
  account.own_namespace = boost::trim_copy(read_part("namespace").value_or("default"));
  return account;
}

std::string ServiceAccount::kubeconfig() const {
  return fmt::format(R"({}
apiVersion: v1
kind: Config
current-context: local
contexts:
  - name: local
    context: {{cluster: local, user: local}}
clusters:
  - name: local
    cluster:
      server: {}
      certificate-authority-data: {}
users:
  - name: local
    user:
      token: {}
)",
                     kSignature, dump_json(server), to_base64(ca), dump_json(token));
}

bool is_our_kubeconfig(std::string_view text) { return text.starts_with(kSignature); }

std::optional<std::string> token_expiry(const std::string& kubeconfig) {
  const Json config = parse_yaml(kubeconfig, limits::kKubeconfigBytes).map(yaml_to_json).value_or(Json{});
  const std::string token = string_at(config, "/users/0/user/token");
  std::string claims = token.substr(token.find('.') + 1);
  claims.resize(std::min(claims.size(), claims.find('.')));
  std::ranges::replace(claims, '-', '+');
  std::ranges::replace(claims, '_', '/');
  claims.append((4 - (claims.size() % 4)) % 4, '=');
  const Json json = parse_json(from_base64(claims).value_or("")).value_or(Json{});
  const Json& expiry = json_at(json, "exp");
  constexpr std::time_t kYear9999 = 253'370'764'800;
  if (!expiry.is_number_unsigned() || expiry > kYear9999) return std::nullopt;
  return utc_time(expiry.get<std::time_t>());
}

}  // namespace hosthook::kube
