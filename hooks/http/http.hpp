#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.hpp"
#include "base/result.hpp"
#include "base/time.hpp"

namespace hosthook::http {

/// How to reach one server. Certificates and keys are PEM text.
struct Endpoint {
  std::string url;
  std::string ca;           ///< Empty: the system's.
  std::string server_name;  ///< Expected in the certificate, if that is not the URL's host.
  bool insecure = false;
  std::string proxy;        ///< Empty: as the environment says.
  std::string grpc_socket;  ///< If set, cleartext HTTP/2 over this unix socket.
};

struct Request {
  std::string method = "GET";
  std::string target;  ///< The path and query, already escaped.
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
  std::string client_certificate;
  std::string client_key;
  Duration timeout{};
  std::size_t max_reply_bytes = limits::kReplyBytes;
  /// If set, it gets a successful response's body a line at a time, and ends the request by returning false.
  std::function<bool(std::string_view)> on_line;
  /// Asked several times a second.
  std::function<bool()> cancelled;
};

struct Response {
  long status = 0;
  std::string body;
  std::map<std::string, std::string> headers;  ///< Over HTTP/2 only, with the trailers.
  std::optional<Duration> retry_after;
};

/// Keeps its connection between requests, follows no redirect, and verifies TLS. For one thread.
/// A failure that may pass, such as a refused connection, is `Errc::Unavailable`.
class Client {
 public:
  explicit Client(Endpoint endpoint);
  [[nodiscard]] Result<Response> send(const Request& request);

 private:
  Endpoint endpoint_;
  std::shared_ptr<void> connections_;
};

/// Makes any text one path segment or query value.
[[nodiscard]] std::string escape(std::string_view text);
[[nodiscard]] std::string unescape(const std::string& text);

}  // namespace hosthook::http
