#include "http/http.hpp"

#include <nss.h>

#include <algorithm>
#include <array>
#include <mutex>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <curl/curl.h>
#include <fmt/format.h>

#include "http/proxy.hpp"
#include "http/system_cas.hpp"

namespace hosthook::http {
namespace {

template <auto Free>
struct Deleter {
  template <class T>
  void operator()(T* pointer) const {
    Free(pointer);
  }
};
template <class T, auto Free>
using Owned = std::unique_ptr<T, Deleter<Free>>;
using List = Owned<curl_slist, curl_slist_free_all>;

void append(List& list, const std::string& text) {
  list.reset(curl_slist_append(list.release(), text.c_str()));
}

std::string url_part(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* raw = nullptr;
  curl_url_get(url, part, &raw, flags);
  const Owned<char, curl_free> text{raw};
  return text ? text.get() : "";
}

Destination destination_of(CURLU* url) {
  std::string host = boost::to_lower_copy(url_part(url, CURLUPART_HOST));
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  return {.tls = url_part(url, CURLUPART_SCHEME) == "https",
          .host = host,
          .port = url_part(url, CURLUPART_PORT, CURLU_DEFAULT_PORT)};
}

bool may_pass(CURLcode code) {
  constexpr std::array kPassing{CURLE_COULDNT_RESOLVE_PROXY,
                                CURLE_COULDNT_RESOLVE_HOST,
                                CURLE_COULDNT_CONNECT,
                                CURLE_OPERATION_TIMEDOUT,
                                CURLE_SSL_CONNECT_ERROR,
                                CURLE_GOT_NOTHING,
                                CURLE_SEND_ERROR,
                                CURLE_RECV_ERROR,
                                CURLE_PARTIAL_FILE};
  return std::ranges::find(kPassing, code) != kPassing.end();
}

/// One request on one easy handle.
class Transfer {
 public:
  Transfer(const Endpoint& endpoint, const Request& request) : endpoint_{&endpoint}, request_{&request} {}

  Result<Response> run(CURLM* multi) {
    TRY(set_address());
    TRY(set_request());
    set_tls();
    if (!endpoint_->grpc_socket.empty()) set_grpc();
    curl_multi_add_handle(multi, easy_.get());
    const std::optional<CURLcode> code = wait(multi);
    curl_multi_remove_handle(multi, easy_.get());

    if (!code) return failure(Errc::Interrupted, "the request was cancelled");
    if (too_large_)
      return failure(Errc::System,
                     fmt::format("its reply is over {} MiB", request_->max_reply_bytes / limits::kMiB));
    if (*code != CURLE_OK && !ended_) {
      return failure(may_pass(*code) ? Errc::Unavailable : Errc::System,
                     detail_.front() != '\0' ? detail_.data() : curl_easy_strerror(*code));
    }
    curl_off_t seconds = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_RETRY_AFTER, &seconds);
    if (seconds > 0) response_.retry_after = std::chrono::seconds{std::min<curl_off_t>(seconds, 3600)};
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &response_.status);
    return std::move(response_);
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_.get(), option, value);
  }

  void set_pem(CURLoption option, std::string pem) {
    curl_blob blob{.data = pem.data(), .len = pem.size(), .flags = CURL_BLOB_COPY};
    if (!pem.empty()) set(option, &blob);
  }

  [[nodiscard]] Failure failure(Errc code, std::string cause) const {
    return fail(code, "cannot talk to " + endpoint_->url, std::move(cause));
  }

  Result<> set_address() {
    const std::string address = endpoint_->url + request_->target;
    if (curl_url_set(url_.get(), CURLUPART_URL, address.c_str(), 0) != CURLUE_OK) {
      return failure(Errc::BadInput, "that is not an http or https URL");
    }
    set_proxy(endpoint_->proxy.empty() ? proxy_from_environment(destination_of(url_.get()))
                                       : endpoint_->proxy);
    if (!endpoint_->server_name.empty()) {
      // Ask for the name that the certificate has, and connect to the real host all the same.
      append(connect_to_, fmt::format("::{}:", url_part(url_.get(), CURLUPART_HOST)));
      if (curl_url_set(url_.get(), CURLUPART_HOST, endpoint_->server_name.c_str(), 0) != CURLUE_OK) {
        return failure(Errc::BadInput, "its TLS server name is not a host name");
      }
      set(CURLOPT_CONNECT_TO, connect_to_.get());
    }
    set(CURLOPT_CURLU, url_.get());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    return {};
  }

  /// Both options are always set, since libcurl would otherwise read the environment by rules of its own.
  void set_proxy(std::string proxy) {
    // As for kubectl, a SOCKS proxy looks the name up, and an HTTP proxy with no port has 80.
    if (proxy.starts_with("socks5://")) proxy.insert(proxy.find(':'), "h");
    if (proxy.starts_with("http://") || proxy.find("://") == std::string::npos) set(CURLOPT_PROXYPORT, 80L);
    set(CURLOPT_PROXY, proxy.c_str());
    set(CURLOPT_NOPROXY, "");
  }

  Result<> set_request() {
    for (const auto& [name, value] : request_->headers) {
      if (std::ranges::any_of(value, [](unsigned char c) { return c < ' '; })) {
        return failure(Errc::BadInput,
                       fmt::format("the value for its {} header has a control character", name));
      }
      append(headers_, fmt::format("{}: {}", name, value));
    }
    append(headers_, "Expect:");
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_USERAGENT, "hosthook");
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_CUSTOMREQUEST, request_->method.c_str());
    if (!request_->body.empty()) {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_->body.size()));
      set(CURLOPT_POSTFIELDS, request_->body.data());
    }
    set(CURLOPT_TIMEOUT_MS, std::max<long>(request_->timeout.count(), 1));
    set(CURLOPT_CONNECTTIMEOUT, 10L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_ERRORBUFFER, detail_.data());
    set(CURLOPT_WRITEDATA, this);
    set(
        CURLOPT_WRITEFUNCTION, +[](char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
          return static_cast<Transfer*>(self)->receive({bytes, size}) ? size : 0;
        });
    return {};
  }

  void set_tls() {
    // libcurl's own paths are those of the machine that built it. kubectl verifies a proxy as it does the
    // server.
    for (const CURLoption path : {CURLOPT_CAINFO, CURLOPT_CAPATH, CURLOPT_PROXY_CAINFO, CURLOPT_PROXY_CAPATH})
      set(path, nullptr);
    for (const CURLoption blob : {CURLOPT_CAINFO_BLOB, CURLOPT_PROXY_CAINFO_BLOB})
      set_pem(blob, endpoint_->ca);
    set_pem(CURLOPT_SSLCERT_BLOB, request_->client_certificate);
    set_pem(CURLOPT_SSLKEY_BLOB, request_->client_key);
    set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
    if (!endpoint_->insecure) return;
    for (const CURLoption check : {CURLOPT_SSL_VERIFYPEER, CURLOPT_SSL_VERIFYHOST,
                                   CURLOPT_PROXY_SSL_VERIFYPEER, CURLOPT_PROXY_SSL_VERIFYHOST})
      set(check, 0L);
  }

  void set_grpc() {
    set(CURLOPT_UNIX_SOCKET_PATH, endpoint_->grpc_socket.c_str());
    set(CURLOPT_PROXY, "");
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE});
    set(CURLOPT_HEADERDATA, &response_);
    set(
        CURLOPT_HEADERFUNCTION, +[](char* bytes, std::size_t /*one*/, std::size_t size, void* response) {
          const std::string line{bytes, size};
          if (const std::size_t colon = line.find(':'); colon != std::string::npos)
            static_cast<Response*>(response)->headers[line.substr(0, colon)] =
                boost::trim_copy(line.substr(colon + 1));
          return size;
        });
  }

  bool receive(std::string_view bytes) {
    std::string& body = response_.body;
    std::size_t searched = body.size();
    too_large_ = body.append(bytes).size() > request_->max_reply_bytes;
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &response_.status);
    if (!request_->on_line || response_.status != 200) return !too_large_;
    for (std::size_t end = 0; !ended_ && (end = body.find('\n', searched)) != std::string::npos;
         searched = 0) {
      ended_ = !request_->on_line(std::string_view{body}.substr(0, end));
      body.erase(0, end + 1);
    }
    return !ended_ && !too_large_;
  }

  /// Empty if cancelled.
  std::optional<CURLcode> wait(CURLM* multi) const {
    for (int running = 1; !(request_->cancelled && request_->cancelled());) {
      if (curl_multi_perform(multi, &running) != CURLM_OK) return CURLE_FAILED_INIT;
      int queued = 0;
      if (const CURLMsg* done = curl_multi_info_read(multi, &queued)) return done->data.result;
      curl_multi_poll(multi, nullptr, 0, 100, nullptr);
    }
    return std::nullopt;
  }

  const Endpoint* endpoint_;
  const Request* request_;
  List headers_;
  List connect_to_;
  Owned<CURLU, curl_url_cleanup> url_{curl_url()};
  std::array<char, CURL_ERROR_SIZE> detail_{};
  Owned<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
  Response response_;
  bool ended_ = false;
  bool too_large_ = false;
};

}  // namespace

Client::Client(Endpoint endpoint) : endpoint_{std::move(endpoint)} {
  static std::once_flag once;
  std::call_once(once, [] {
    __nss_configure_lookup("hosts", "files dns");  // A static binary must not load the host's NSS modules.
    curl_global_init(CURL_GLOBAL_DEFAULT);
  });
  if (endpoint_.ca.empty() && endpoint_.grpc_socket.empty() && !endpoint_.insecure)
    endpoint_.ca = system_cas();
  connections_.reset(curl_multi_init(), curl_multi_cleanup);
}

Result<Response> Client::send(const Request& request) {
  return Transfer{endpoint_, request}.run(connections_.get());
}

std::string escape(std::string_view text) {
  if (text.empty()) return {};
  return Owned<char, curl_free>{curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size()))}.get();
}

std::string unescape(const std::string& text) {
  return Owned<char, curl_free>{curl_easy_unescape(nullptr, text.c_str(), 0, nullptr)}.get();
}

}  // namespace hosthook::http
