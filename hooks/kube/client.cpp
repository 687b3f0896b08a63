#include "kube/client.hpp"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/log.hpp"

namespace hosthook::kube {
namespace {

using namespace std::chrono_literals;

constexpr long kUnauthorized = 401;
constexpr long kForbidden = 403;
constexpr long kNotFound = 404;
constexpr long kConflict = 409;
constexpr long kGone = 410;
constexpr long kTooManyRequests = 429;
constexpr long kServerError = 500;

constexpr Duration kRequestTimeout = 20s;
constexpr std::chrono::seconds kWatchLength = 60s;
/// How long an outage is waited out. A server that has never answered is more likely a wrong address.
constexpr Duration kPatience = 30s;
constexpr Duration kPatienceAtFirst = 5s;
/// An object takes many times its size once parsed, so pages are small.
constexpr int kPageSize = 100;

std::string describe(const char* verb, const Resource& resource, const std::string& name = {}) {
  return fmt::format("cannot {} {}{}{}", verb, resource.plural, name.empty() ? "" : '/' + name,
                     resource.namespace_name.empty() ? "" : " in " + resource.namespace_name);
}

Failure refusal(const std::string& what, const http::Response& response) {
  std::string cause = string_at(parse_json(response.body).value_or(Json{}), "message");
  cause = fmt::format("HTTP {}{}", response.status, cause.empty() ? "" : ": " + cause);
  if (response.status == kUnauthorized)
    return fail(Errc::System, what, cause, "renew the credential, then run again");
  if (response.status == kForbidden) return fail(Errc::System, what, cause, "allow it, then run again");
  return fail(response.status >= kServerError || response.status == kTooManyRequests ? Errc::Unavailable
                                                                                     : Errc::System,
              what, cause, "run again");
}

bool asks_to_come_back(const http::Request& request, const http::Response& response) {
  if (response.status == kTooManyRequests || response.status >= kServerError) return true;
  // Two creations at once can collide over a ResourceQuota. A name that is taken has another reason.
  return request.method == "POST" && response.status == kConflict &&
         string_at(parse_json(response.body).value_or(Json{}), "reason") == "Conflict";
}

/// A reply that is not the object asked for must never pass for an empty one (rule 10).
Result<Json> object_in(const std::string& what, const http::Response& response) {
  auto object = parse_json(response.body);
  if (object && object->contains("kind") && (*object)["kind"] != "Status") return object;
  return fail(Errc::System, what, "the reply is not a Kubernetes object",
              "check the server's address, and any proxy");
}

std::string path_of_group(const std::string& group) {
  return group.empty() ? "/api/v1" : "/apis/" + group + "/v1";
}

http::Request with_body(const char* method, std::string target, const char* type, const Json& body) {
  return {.method = method,
          .target = std::move(target),
          .headers = {{"Content-Type", type}},
          .body = dump_json(body)};
}

}  // namespace

std::string Resource::path(const std::string& name) const {
  return fmt::format("{}{}/{}{}", path_of_group(group),
                     namespace_name.empty() ? "" : "/namespaces/" + http::escape(namespace_name), plural,
                     name.empty() ? "" : '/' + http::escape(name));
}

Client::Client(Config config, Deadline deadline)
    : Client{std::make_shared<Credentials>(std::move(config)), deadline, [] { return false; }} {}

Client::Client(std::shared_ptr<Credentials> credentials, Deadline deadline, std::function<bool()> cancelled)
    : credentials_{std::move(credentials)},
      deadline_{deadline},
      cancelled_{std::move(cancelled)},
      http_{credentials_->config().endpoint} {}

Client Client::clone(std::function<bool()> cancelled) const {
  Client other{credentials_, deadline_, std::move(cancelled)};
  other.answered_ = answered_;
  return other;
}

bool Client::pause(Duration length) const {
  if (length >= deadline_.left()) return false;
  for (const Deadline end{length}; !end.passed() && !cancelled_();) end.sleep(100ms);
  return !cancelled_();
}

Result<http::Response> Client::send_once(http::Request request) {
  const Secret secret = TRY(credentials_->current(deadline_));
  const auto& impersonation = credentials_->config().impersonation;
  request.headers.insert(request.headers.end(), impersonation.begin(), impersonation.end());
  if (!secret.token.empty()) request.headers.emplace_back("Authorization", "Bearer " + secret.token);
  request.client_certificate = secret.certificate;
  request.client_key = secret.key;
  request.cancelled = cancelled_;
  request.timeout =
      std::min(request.on_line ? kWatchLength + kRequestTimeout : kRequestTimeout, deadline_.left());

  auto response = http_.send(request);
  log::debug(fmt::format("{} {}: {}", request.method, request.target,
                         response ? std::to_string(response->status) : response.error().cause));
  if (!response && response.error().code != Errc::BadInput) {
    response.error().remedy = "check the API server and the way to it, then run again";
  }
  // A proxy's error may quote the request.
  if (response && response->status >= 300 && !secret.token.empty())
    boost::replace_all(response->body, secret.token, "(token)");
  return response;
}

Result<http::Response> Client::send(const http::Request& request) {
  std::optional<Deadline> patience;
  bool renewed = false;
  for (Duration wait = 100ms;; wait = std::min<Duration>(wait * 2, 2s)) {
    auto response = send_once(request);
    if (response && response->status == kUnauthorized && !std::exchange(renewed, true)) {
      credentials_->forget();
      continue;
    }
    const bool passing =
        response ? asks_to_come_back(request, *response) : response.error().code == Errc::Unavailable;
    answered_ = answered_ || response.has_value();
    // A watch has its own way to resume, from where it broke off.
    if (!passing || (request.on_line && !response)) return response;
    if (!patience) patience.emplace(answered_ ? kPatience : kPatienceAtFirst);
    const std::optional<Duration> asked = response ? response->retry_after : std::nullopt;
    if ((!asked && patience->passed()) || !pause(asked.value_or(wait))) return response;
  }
}

Result<http::Response> Client::expect(const std::string& what, const http::Request& request,
                                      const std::vector<long>& also) {
  auto response = TRY(send(request));
  if (response.status / 100 == 2 || std::ranges::count(also, response.status) != 0) return response;
  return refusal(what, response);
}

Result<std::optional<Json>> Client::get(const Resource& resource, const std::string& name) {
  const std::string what = describe("get", resource, name);
  const auto response = TRY(expect(what, {.target = resource.path(name)}, {kNotFound}));
  if (response.status == kNotFound) return std::nullopt;
  return std::optional<Json>{TRY(object_in(what, response))};
}

Result<std::string> Client::list(const Resource& resource, const Query& query,
                                 const std::function<void(const Json&)>& visit,
                                 const std::function<void()>& reset) {
  const std::string what = describe("list", resource);
  const char* accept = query.metadata_only
                           ? "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
                           : "application/json";
  for (std::string next;;) {
    const std::string target =
        fmt::format("{}?limit={}&labelSelector={}&fieldSelector={}&continue={}", resource.path(), kPageSize,
                    http::escape(query.labels), http::escape(query.fields), http::escape(next));
    const auto response =
        TRY(expect(what, {.target = target, .headers = {{"Accept", accept}}}, {next.empty() ? 0 : kGone}));
    if (response.status == kGone) {
      reset();
      next.clear();
      continue;
    }
    const Json page = TRY(object_in(what, response));
    for (const Json& item : json_at(page, "items")) visit(item);
    next = string_at(page, "/metadata/continue");
    if (next.empty()) return string_at(page, "/metadata/resourceVersion");
  }
}

Result<> Client::watch(const Resource& resource, const Query& query, std::string version,
                       const std::function<void(const Json&, bool)>& visit) {
  bool expired = false;
  std::optional<Deadline> patience;
  const auto on_line = [&](std::string_view line) {
    const Json event = parse_json(line).value_or(Json{});
    const std::string type = string_at(event, "type");
    expired = type.empty() || type == "ERROR";
    if (expired) return false;
    patience.reset();
    version = string_at(event, "/object/metadata/resourceVersion");
    if (type != "BOOKMARK") visit(json_at(event, "object"), type == "DELETED");
    return true;
  };
  for (;;) {
    const std::string target = fmt::format(
        "{}?watch=1&allowWatchBookmarks=true&timeoutSeconds={}&labelSelector={}&resourceVersion={}",
        resource.path(), kWatchLength.count(), http::escape(query.labels), http::escape(version));
    const auto response =
        expect(describe("watch", resource), {.target = target, .on_line = on_line}, {kGone});
    if (response) patience.reset();
    if (!response && !patience) patience.emplace(kPatience);
    if (!response && (response.error().code != Errc::Unavailable || patience->passed()))
      return Failure{response.error()};
    if (!pause(250ms)) return fail(Errc::Timeout, describe("watch", resource), "the time is up");
    if (expired || (response && response->status == kGone)) return {};
  }
}

Result<Json> Client::create(const Resource& resource, const Json& object, bool dry_run) {
  const std::string name = string_at(object, "/metadata/name");
  const std::string what = describe("create", resource, name);
  const std::string target = resource.path() + (dry_run ? "?dryRun=All" : "");
  const auto response = TRY(expect(what, with_body("POST", target, "application/json", object), {kConflict}));
  if (response.status != kConflict) return object_in(what, response);
  auto existing = TRY(get(resource, name));
  if (!existing) return refusal(what, response);
  return *std::move(existing);
}

Result<> Client::apply(const Resource& resource, const Json& object) {
  const std::string name = string_at(object, "/metadata/name");
  const std::string target = resource.path(name) + "?fieldManager=hosthook&force=true";
  TRY(expect(describe("write", resource, name),
             with_body("PATCH", target, "application/apply-patch+yaml", object), {}));
  return {};
}

Result<> Client::patch(const Resource& resource, const std::string& name, const Json& strategic,
                       const char* subresource) {
  const auto request = with_body("PATCH", resource.path(name) + subresource,
                                 "application/strategic-merge-patch+json", strategic);
  TRY(expect(describe("patch", resource, name), request, {kNotFound}));
  return {};
}

Result<> Client::remove(const Resource& resource, const std::string& name, const Deletion& how) {
  Json options{{"propagationPolicy", how.propagation}};
  if (!how.uid.empty()) options["preconditions"]["uid"] = how.uid;
  if (how.grace_seconds) options["gracePeriodSeconds"] = *how.grace_seconds;
  const auto request = with_body("DELETE", resource.path(name), "application/json", options);
  TRY(expect(describe("delete", resource, name), request, {kNotFound, kConflict}));
  return {};
}

Result<std::string> Client::log_of(const std::string& namespace_name, const std::string& pod) {
  // Once only: logs come through the kubelet, and a broken network often cuts the way there.
  const Resource pods{.plural = "pods", .namespace_name = namespace_name};
  auto response = TRY(send_once({.target = pods.path(pod) + "/log"}));
  if (response.status / 100 != 2) return refusal(describe("read the log of", pods, pod), response);
  return std::move(response.body);
}

Result<bool> Client::serves(const Resource& resource) {
  const std::string what = describe("look for", resource);
  const auto response = TRY(expect(what, {.target = path_of_group(resource.group)}, {kNotFound}));
  if (response.status == kNotFound) return false;
  const Json group = TRY(object_in(what, response));
  return std::ranges::any_of(json_at(group, "resources"),
                             [&](const Json& each) { return string_at(each, "name") == resource.plural; });
}

Result<bool> Client::is_accepted() {
  auto response = TRY(send_once({.target = "/api"}));
  if (response.status == kUnauthorized && pause(250ms)) response = TRY(send_once({.target = "/api"}));
  if (response.status / 100 == 2 || response.status == kForbidden) return true;
  // Only the API server's own answer counts, not that of something in front of it.
  const bool its_own = string_at(parse_json(response.body).value_or(Json{}), "kind") == "Status";
  if (response.status == kUnauthorized && its_own) return false;
  return refusal("cannot try the credential", response);
}

Result<bool> Client::may(const std::string& verb, const Resource& resource, const std::string& name) {
  Json review{{"apiVersion", "authorization.k8s.io/v1"}, {"kind", "SelfSubjectAccessReview"}};
  review["spec"]["resourceAttributes"] = {{"verb", verb},
                                          {"group", resource.group},
                                          {"resource", resource.plural},
                                          {"namespace", resource.namespace_name},
                                          {"name", name}};
  const Json answer =
      TRY(create({.group = "authorization.k8s.io", .plural = "selfsubjectaccessreviews"}, review));
  return json_at(answer, "/status/allowed") == true;
}

}  // namespace hosthook::kube
