#include "host/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "host/fd.hpp"

namespace hosthook::process {
namespace {

std::atomic<bool> stopping{false};
std::atomic<int> stop_event{
    -1};  ///< Readable for good once a stop is requested, so that no wait can miss it.

extern "C" void request_stop(int /*signal*/) {
  const int saved = errno;
  stopping = true;
  ::eventfd_write(stop_event, 1);
  errno = saved;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Result<pid_t> spawn(std::vector<std::string> words, const std::map<std::string, std::string>& extra,
                    int stdout_fd) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!extra.contains(text.substr(0, text.find('=')))) environment.push_back(text);
  }
  for (const auto& [name, value] : extra) environment.push_back(fmt::format("{}={}", name, value));

  posix_spawn_file_actions_t actions{};
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, stdout_fd, STDOUT_FILENO);
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, words.front().c_str(), &actions, nullptr,
                                   pointers_to(words).data(), pointers_to(environment).data());
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return os_error(error, "cannot run " + words.front());
  return child;
}

}  // namespace

Result<std::string> output_of(const std::vector<std::string>& words,
                              const std::map<std::string, std::string>& extra, const Deadline& deadline) {
  const std::string what = "cannot run " + words.front();
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return os_error(errno, what);
  const Fd pipe{ends[0], what};
  const pid_t child = TRY(spawn(words, extra, Fd{ends[1], what}.get()));

  std::string output;
  std::array<char, 4096> chunk{};
  while (output.size() <= limits::kMiB && wait_for(pipe.get(), deadline.left())) {
    const ssize_t got = ::read(pipe.get(), chunk.data(), chunk.size());
    if (got <= 0) break;
    output.append(chunk.data(), static_cast<std::size_t>(got));
  }
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    if (deadline.passed() || stop_requested() || output.size() > limits::kMiB) {
      ::kill(child, SIGKILL);
      ::waitpid(child, &status, 0);
      return fail(Errc::Timeout, what,
                  output.size() > limits::kMiB ? "it printed over 1 MiB" : "it did not finish in time");
    }
    deadline.sleep(Duration{5});
  }
  if (status == 0) return output;
  return fail(Errc::System, what,
              WIFEXITED(status) ? fmt::format("it exited with {}", WEXITSTATUS(status)) : "it was killed");
}

void catch_stop_signals() {
  stop_event = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  struct sigaction action{};
  action.sa_handler = request_stop;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGTERM, SIGINT}) ::sigaction(signal, &action, nullptr);
}

bool stop_requested() { return stopping; }

void idle() {
  while (!stop_requested()) wait_for(-1, Duration::max());
}

bool wait_for(int fd, Duration timeout) {
  std::array waits{pollfd{.fd = fd, .events = POLLIN}, pollfd{.fd = stop_event, .events = POLLIN}};
  ::poll(waits.data(), waits.size(), static_cast<int>(std::min<Duration::rep>(timeout.count(), INT_MAX)));
  return waits[0].revents != 0;
}

}  // namespace hosthook::process
