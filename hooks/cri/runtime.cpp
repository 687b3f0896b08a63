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
/// Stopping a container is mostly a wait. Taking a sandbox down is work for the runtime, its plugins and the
/// kernel, and more at once only makes them contend.
constexpr std::size_t kContainersAtOnce = 64;
constexpr std::size_t kSandboxesAtOnce = 16;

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
    const std::string said = TRY(std::move(name));
    if (said == "containerd") runtime.kind_ = RuntimeKind::Containerd;
    if (said == "cri-o") runtime.kind_ = RuntimeKind::CriO;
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

Result<std::optional<CniSettings>> Runtime::cni_settings(Duration timeout) const {
  return ask("Status", request_for_verbose_status(), read_cni_settings, timeout);
}

Result<> Runtime::forget(const Sandbox& sandbox, const Deadline& deadline) const {
  const std::string request = request_for(sandbox.id);
  const auto reply = call("RemovePodSandbox", request, std::min(deadline.left(), kLongestCall));
  if (reply) return {};
  if (reply.error().os_errno != ENOENT) return Failure{reply.error()};
  // containerd also says NotFound of something inside a sandbox that it still has.
  const auto status = call("PodSandboxStatus", request, std::min(deadline.left(), kLongestCall));
  return !status && status.error().os_errno == ENOENT ? Result<>{} : Failure{reply.error()};
}

Result<> Runtime::remove(const Container& container, const Deadline& deadline) const {
  return tell("RemoveContainer", request_for(container.id), deadline);
}

std::vector<Result<>> Runtime::remove(const std::vector<Sandbox>& sandboxes, Duration grace,
                                      const Deadline& deadline) const {
  stop_containers(sandboxes, grace, Deadline{deadline.left() / 2});
  std::vector<Result<>> results(sandboxes.size());
  local::wait_in_parallel(sandboxes.size(), kSandboxesAtOnce,
                          [&](std::size_t index) { results[index] = take_down(sandboxes[index], deadline); });
  return results;
}

void Runtime::stop_containers(const std::vector<Sandbox>& sandboxes, Duration grace,
                              const Deadline& deadline) const {
  const long seconds = std::chrono::ceil<std::chrono::seconds>(grace).count();
  std::vector<std::string> requests;
  for (const Sandbox& sandbox : sandboxes) {
    for (const Container& container : sandbox.containers) {
      if (container.running) requests.push_back(request_for(container.id, seconds));
    }
  }
  // Even with no grace, since CRI-O would give its own 10 s when it stops the sandbox. That kills whatever is
  // left, so a failure here does not matter.
  local::wait_in_parallel(requests.size(), kContainersAtOnce, [&](std::size_t index) {
    std::ignore = call("StopContainer", requests[index], std::min<Duration>(grace + 15s, deadline.left()));
  });
}

Result<> Runtime::take_down(const Sandbox& sandbox, const Deadline& deadline) const {
  const std::string request = request_for(sandbox.id);
  for (int attempt = 1;; ++attempt) {
    const auto stopped = tell("StopPodSandbox", request, deadline);
    // Removal is forced only at the last, since some runtimes then skip releasing the pod's network.
    const bool last = attempt == kAttempts || deadline.passed();
    const auto removed = stopped || last ? forget(sandbox, deadline) : stopped;
    if (removed) return {};
    if (last) return stopped ? removed : stopped;
    // The runtime may have lost a container, and fail for as long as it has a record of it.
    for (const Container& container : sandbox.containers) std::ignore = remove(container, deadline);
    deadline.sleep(attempt * 200ms);
  }
}

}  // namespace hosthook::cri
