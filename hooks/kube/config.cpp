#include "kube/config.hpp"

#include <unistd.h>

#include <cerrno>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"
#include "host/local.hpp"
#include "kube/service_account.hpp"

namespace hosthook::kube {
namespace {

Failure bad_config(const std::string& file, std::string cause,
                   std::string remedy = "check it with kubectl config view") {
  return fail(Errc::BadInput, "cannot use the kubeconfig " + file, std::move(cause), std::move(remedy));
}

/// A cluster, user or context, with the file that its relative paths start from.
struct Entry {
  std::string file;
  Yaml value;
  FileReader read;

  [[nodiscard]] std::string text(std::string_view key) const {
    const Yaml* member = value.find(key);
    return member != nullptr ? member->text : "";
  }
  [[nodiscard]] std::vector<Yaml> list(std::string_view key) const {
    const Yaml* member = value.find(key);
    return member != nullptr ? member->items : std::vector<Yaml>{};
  }
  [[nodiscard]] bool flag(std::string_view key) const {
    const Yaml* member = value.find(key);
    return member != nullptr && yaml_to_json(*member) == true;
  }

  /// From `KEY-data`, or else the file that `KEY` names.
  [[nodiscard]] Result<std::string> pem(const std::string& key) const {
    if (std::string data = text(key + "-data"); !data.empty()) {
      std::erase_if(data, [](char c) { return c == '\n' || c == '\r' || c == ' '; });
      if (auto bytes = from_base64(data)) return *std::move(bytes);
      return bad_config(file, key + "-data is not base64");
    }
    if (text(key).empty()) return "";
    auto bytes = read(local::beside(file, text(key)));
    if (!bytes) return bad_config(file, bytes.error().what + ": " + bytes.error().cause);
    return bytes;
  }
};

/// The first file to define a name, or the current context, wins.
struct Merged {
  FileReader read = [](const std::string& path) { return local::read(path, limits::kKubeconfigBytes); };
  std::string files;
  std::string current_context;
  std::map<std::pair<std::string, std::string>, Entry> entries;  ///< By kind and name.

  Result<> add(const std::string& file, const std::string& text) {
    const auto top = parse_yaml(text, limits::kKubeconfigBytes);
    if (!top) return bad_config(file, top.error().cause);
    files += (files.empty() ? "" : ":") + file;
    const Entry whole{.file = file, .value = *top};
    if (current_context.empty()) current_context = whole.text("current-context");
    for (const std::string kind : {"cluster", "user", "context"}) {
      for (const Yaml& item : whole.list(kind + 's')) {
        const Yaml* name = item.find("name");
        const Yaml* value = item.find(kind);
        if (name != nullptr)
          entries.try_emplace({kind, name->text},
                              Entry{.file = file, .value = value != nullptr ? *value : Yaml{}, .read = read});
      }
    }
    return {};
  }

  [[nodiscard]] Result<Entry> find(const std::string& kind, const std::string& name) const {
    const auto found = entries.find({kind, name});
    if (found == entries.end()) return bad_config(files, fmt::format("it has no {} named '{}'", kind, name));
    return found->second;
  }
};

Result<> read_cluster(const Entry& cluster, http::Endpoint& endpoint) {
  endpoint.url = cluster.text("server");
  while (endpoint.url.ends_with('/')) endpoint.url.pop_back();
  if (endpoint.url.empty()) return bad_config(cluster.file, "its cluster has no server");
  if (endpoint.url.find("://") == std::string::npos) endpoint.url.insert(0, "https://");
  // Some installers put an IPv4 address in brackets too.
  const std::size_t open = endpoint.url.find('[');
  if (open != std::string::npos && endpoint.url.find(']') < endpoint.url.find(':', open)) {
    std::erase_if(endpoint.url, [](char c) { return c == '[' || c == ']'; });
  }
  endpoint.ca = TRY(cluster.pem("certificate-authority"));
  endpoint.server_name = cluster.text("tls-server-name");
  endpoint.insecure = cluster.flag("insecure-skip-tls-verify");
  endpoint.proxy = cluster.text("proxy-url");
  return {};
}

Result<ExecPlugin> read_exec(const Entry& exec, const http::Endpoint& endpoint) {
  const std::string command = exec.text("command");
  if (command.empty()) return bad_config(exec.file, "its exec plugin has no command");
  ExecPlugin plugin{
      .words = {command.find('/') == std::string::npos ? command : local::beside(exec.file, command)},
      .install_hint = exec.text("installHint")};
  for (const Yaml& argument : exec.list("args")) plugin.words.push_back(argument.text);
  for (const Yaml& item : exec.list("env")) {
    const Entry variable{.value = item};
    plugin.environment[variable.text("name")] = variable.text("value");
  }
  Json spec{{"interactive", exec.text("interactiveMode") != "Never" && ::isatty(STDIN_FILENO) != 0}};
  if (exec.flag("provideClusterInfo")) {
    spec["cluster"] = {{"server", endpoint.url},
                       {"tls-server-name", endpoint.server_name},
                       {"insecure-skip-tls-verify", endpoint.insecure},
                       {"certificate-authority-data", to_base64(endpoint.ca)},
                       {"proxy-url", endpoint.proxy}};
  }
  plugin.environment["KUBERNETES_EXEC_INFO"] =
      dump_json({{"apiVersion", exec.text("apiVersion")}, {"kind", "ExecCredential"}, {"spec", spec}});
  return plugin;
}

Result<> read_user(const Entry& user, Config& config) {
  for (const char* key : {"auth-provider", "username", "as-user-extra"}) {
    const Yaml* member = user.value.find(key);
    if (member != nullptr && (!member->items.empty() || !member->text.empty())) {
      return bad_config(user.file, fmt::format("its user has '{}', which hosthook does not support", key),
                        "use a token, a client certificate or an exec plugin");
    }
  }
  config.secret.token = user.text("token");
  config.secret.certificate = TRY(user.pem("client-certificate"));
  config.secret.key = TRY(user.pem("client-key"));
  if (!user.text("tokenFile").empty()) config.token_file = local::beside(user.file, user.text("tokenFile"));
  if (const Yaml* exec = user.value.find("exec"); exec != nullptr && !exec->items.empty()) {
    config.exec = TRY(read_exec({.file = user.file, .value = *exec}, config.endpoint));
  }
  for (const auto& [key, header] :
       {std::pair{"as", "Impersonate-User"}, std::pair{"as-uid", "Impersonate-Uid"}}) {
    if (!user.text(key).empty()) config.impersonation.emplace_back(header, user.text(key));
  }
  for (const Yaml& group : user.list("as-groups"))
    config.impersonation.emplace_back("Impersonate-Group", group.text);
  return {};
}

Result<Config> resolve(const Merged& merged, const std::string& name) {
  if (name.empty()) return bad_config(merged.files, "it has no current context", "give --context");
  const Entry context = TRY(merged.find("context", name));
  Config config;
  const Entry cluster = TRY(merged.find("cluster", context.text("cluster")));
  TRY(read_cluster(cluster, config.endpoint));
  if (!context.text("namespace").empty()) config.default_namespace = context.text("namespace");
  // As with kubectl, no credential is sent without TLS.
  if (context.text("user").empty() || !config.endpoint.url.starts_with("https://")) return config;
  const Entry user = TRY(merged.find("user", context.text("user")));
  TRY(read_user(user, config));
  return config;
}

}  // namespace

Result<Config> config_of(const std::string& file, const std::string& text, const FileReader& read) {
  Merged merged{.read = read};
  TRY(merged.add(file, text));
  Config config = TRY(resolve(merged, merged.current_context));
  if (!config.token_file.empty())
    config.secret.token = boost::trim_copy(TRY(read(std::exchange(config.token_file, {}))));
  return config;
}

Result<Config> load_config(const std::string& file, const std::string& context) {
  std::vector<std::string> files{file};
  if (file.empty()) {
    const std::string listed = local::environment("KUBECONFIG").value_or("");
    boost::split(files, listed, boost::is_any_of(":"));
    if (listed.empty()) files = {local::environment("HOME").value_or("") + "/.kube/config"};
  }
  Merged merged;
  for (const std::string& each : files) {
    const auto text = merged.read(each);
    if (!text && (!file.empty() || text.error().os_errno != ENOENT))
      return bad_config(each, text.error().cause, "");
    if (text) TRY(merged.add(each, *text));
  }
  if (!merged.files.empty()) return resolve(merged, context.empty() ? merged.current_context : context);

  const auto account = ServiceAccount::read();
  if (!account || !context.empty()) {
    return fail(Errc::BadInput, "cannot find a cluster",
                "there is no kubeconfig" + (account ? "" : ", and " + account.error().cause),
                "give --kubeconfig");
  }
  return Config{.endpoint = {.url = account->server, .ca = account->ca},
                .token_file = ServiceAccount::directory() + "/token",
                .default_namespace = account->own_namespace};
}

}  // namespace hosthook::kube
