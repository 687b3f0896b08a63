#include "cri/runtime.hpp"

#include <algorithm>
#include <cerrno>
#include <map>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/log.hpp"
#include "host/local.hpp"
#include "host/socket.hpp"
#include "http/http.hpp"

namespace hosthook::cri {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongestCall = 45s;
constexpr int kAttempts = 3;

/// Errors come as HTTP 200 too. Only a `grpc-status` of 0 is success; a reset stream has none.
Result<std::string> message_of(http::Response response) {
  const std::string status = response.headers["grpc-status"];
  if (status == "0") return unframe(response.body);
  if (status.empty()) return fail(Errc::Unavailable, {}, "its reply was cut off");
  Error error{.cause = http::unescape(response.headers["grpc-message"])};
  if (error.cause.empty()) error.cause = "gRPC status " + status;
  if (status == "5") error.os_errno = ENOENT;
  if (status == "12") error.os_errno = ENOSYS;
  return Failure{std::move(error)};
}

}  // namespace

Result<std::string> Runtime::call(const char* method, const std::string& request, Duration timeout) const {
  const Deadline deadline{timeout};
  auto reply = http::Client{{.url = "http://localhost", .grpc_socket = address_of(*file_)}}
                   .send({.method = "POST",
                          .target = fmt::format("/runtime.{}.RuntimeService/{}", version_, method),
                          .headers = {{"content-type", "application/grpc"}, {"te", "trailers"}},
                          .body = frame(request),
                          .timeout = timeout,
                          .max_reply_bytes = limits::kCriReplyBytes})
                   .and_then(message_of);
  log::debug(fmt::format("{}: {}", method, reply ? "done" : reply.error().cause));
  if (reply) return reply;
  reply.error().what = "cannot talk to the runtime at " + socket_.str();
  reply.error().cause =
      fmt::format("{}: {}", method, deadline.left() < 10ms ? "no answer in time" : reply.error().cause);
  return reply;
}

template <class Reader>
auto Runtime::ask(const char* method, const std::string& request, Reader reader, Duration timeout) const {
  return call(method, request, timeout).and_then(reader);
}

Result<> Runtime::tell(const char* method, const std::string& request, const Deadline& deadline) const {
  const auto reply = call(method, request, std::min(deadline.left(), kLongestCall));
  return reply || reply.error().os_errno == ENOENT ? Result<>{} : Failure{reply.error()};
}

Result<std::optional<Runtime>> Runtime::connect(const Root& root, const HostPath& socket, Duration timeout) {
  auto file = TRY(open_live_socket(root, socket));
  if (!file) return std::nullopt;
  Runtime runtime{socket, std::make_shared<const Fd>(*std::move(file))};
  for (const char* version : {"v1", "v1alpha2"}) {
    runtime.version_ = version;
    auto name = runtime.ask("Version", "", read_runtime_name, timeout);
    if (!name && name.error().os_errno == ENOSYS) continue;
    runtime.name_ = TRY(std::move(name));
    return runtime;
  }
  return std::nullopt;
}

Result<Listing> Runtime::list(Duration timeout) const {
  Listing listing;
  std::vector<Sandbox>& sandboxes = listing.sandboxes;
  sandboxes = TRY(ask("ListPodSandbox", "", read_sandboxes, timeout));
  std::map<std::string, Sandbox*> by_id;
  for (Sandbox& sandbox : sandboxes) by_id[sandbox.id] = &sandbox;
  for (Container& container : TRY(ask("ListContainers", "", read_containers, timeout))) {
    const auto owner = by_id.find(container.sandbox);
    (owner != by_id.end() ? owner->second->containers : listing.strays).push_back(std::move(container));
  }

  const Deadline deadline{timeout};
  local::wait_in_parallel(sandboxes.size(), kSandboxesAtOnce, [&](std::size_t index) {
    Sandbox& sandbox = sandboxes[index];
    sandbox.host_network =
        ask("PodSandboxStatus", request_for(sandbox.id), read_host_network, deadline.left()).value_or(false);
  });
  return listing;
}

Result<std::string> Runtime::network_fault(Duration timeout) const {
  return ask("Status", "", read_network_fault, timeout);
}

Result<> Runtime::remove(const Container& container, const Deadline& deadline) const {
  return tell("RemoveContainer", request_for(container.id), deadline);
}

Result<> Runtime::remove(const Sandbox& sandbox, Duration grace, const Deadline& deadline) const {
  // Stopping the sandbox kills what is left, so a failure here only costs a container its grace.
  const long seconds = std::chrono::ceil<std::chrono::seconds>(grace).count();
  const Deadline patience{std::min<Duration>(grace + 15s, deadline.left() / 2)};
  local::wait_in_parallel(seconds > 0 ? sandbox.containers.size() : 0, 4, [&](std::size_t index) {
    const Container& container = sandbox.containers[index];
    if (container.running) std::ignore = tell("StopContainer", request_for(container.id, seconds), patience);
  });

  const std::string request = request_for(sandbox.id);
  for (int attempt = 1;; ++attempt) {
    const auto stopped = tell("StopPodSandbox", request, deadline);
    // Removal is forced only at the last, since some runtimes then skip releasing the pod's network.
    const bool last = attempt == kAttempts || deadline.passed();
    const auto removed = stopped || last ? tell("RemovePodSandbox", request, deadline) : stopped;
    if (removed) return {};
    if (last) return stopped ? removed : stopped;
    // The runtime may have lost a container, and fail for as long as it has a record of it.
    for (const Container& container : sandbox.containers) std::ignore = remove(container, deadline);
    deadline.sleep(attempt * 200ms);
  }
}

}  // namespace hosthook::cri
