#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "http/http.hpp"

namespace hosthook::kube {

/// A program that prints an ExecCredential.
struct ExecPlugin {
  std::vector<std::string> words;
  std::map<std::string, std::string> environment;
  std::string install_hint;
};

/// What a request proves its identity with. None of it may reach a log or a report.
struct Secret {
  std::string token;
  std::string certificate;
  std::string key;
};

struct Config {
  http::Endpoint endpoint;
  Secret secret;
  std::string token_file;  ///< Read again as it rotates. It wins over `secret.token`.
  std::optional<ExecPlugin> exec;
  std::vector<std::pair<std::string, std::string>> impersonation;  ///< As headers.
  std::string default_namespace = "default";
};

using FileReader = std::function<Result<std::string>(const std::string& path)>;

/// The current context of one kubeconfig, whose files are read with `read`.
[[nodiscard]] Result<Config> config_of(const std::string& file, const std::string& text,
                                       const FileReader& read);

/// As kubectl would: `file`, else the files in KUBECONFIG merged, else ~/.kube/config, else the pod's
/// service account. An empty `context` means the current one.
[[nodiscard]] Result<Config> load_config(const std::string& file, const std::string& context);

}  // namespace hosthook::kube
