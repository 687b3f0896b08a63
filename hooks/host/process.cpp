#include "host/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>

#include <fmt/format.h>
#include <fmt/ranges.h>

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

std::vector<std::string> environment_with(const std::map<std::string, std::string>& extra) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!extra.contains(text.substr(0, text.find('=')))) environment.push_back(text);
  }
  for (const auto& [name, value] : extra) environment.push_back(fmt::format("{}={}", name, value));
  return environment;
}

Result<pid_t> spawn(std::vector<std::string> words, const std::map<std::string, std::string>& extra,
                    int stdout_fd) {
  std::vector<std::string> environment = environment_with(extra);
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

constexpr std::array kProgramDirs{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin",
                                  "/usr/bin",        "/sbin",          "/bin"};

/// Starts a program in another root, which `posix_spawn` cannot. The child sends back why it could not.
Result<pid_t> start_in(const Root& root, const HostPath& program, Call call,
                       const std::array<Fd, 3>& streams) {
  const std::string what = "cannot run " + program.str();
  call.environment.insert(
      {{"PATH", fmt::format("{}", fmt::join(kProgramDirs, ":"))}, {"LC_ALL", "C"}, {"LANGUAGE", "C"}});
  std::vector<std::string> environment = environment_with(call.environment);
  const std::vector<char*> arguments = pointers_to(call.words);
  const std::vector<char*> variables = pointers_to(environment);
  const bool own_root = root.is_own();

  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return os_error(errno, what);
  const Fd news{ends[0], what};
  const pid_t child = ::fork();
  if (child == 0) {
    ::umask(022);
    constexpr rlimit kLittle{.rlim_cur = limits::kMiB, .rlim_max = limits::kMiB};
    if (call.confined && ::setpgid(0, 0) == 0) ::setrlimit(RLIMIT_FSIZE, &kLittle);
    for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_DFL));
    for (int stream = 0; const Fd& file : streams) ::dup2(file.get(), stream++);
    if (::fchdir(root.top().fd()) == 0 && (own_root || ::chroot(".") == 0))
      ::execve(program.str().c_str(), arguments.data(), variables.data());
    const int number = errno;
    ::_exit(::write(ends[1], &number, sizeof number) < 0 ? 127 : 126);
  }
  int number = errno;
  ::close(ends[1]);
  if (child > 0 && ::read(news.get(), &number, sizeof number) <= 0) return child;
  if (child > 0) ::waitpid(child, nullptr, 0);
  return os_error(number, what);
}

/// The child's status; empty if it had to be killed.
std::optional<int> reap(pid_t child, const Deadline& deadline) {
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    if (deadline.passed() || stop_requested()) {
      ::kill(child, SIGKILL);
      ::waitpid(child, &status, 0);
      return std::nullopt;
    }
    deadline.sleep(Duration{2});
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

Result<std::optional<HostPath>> find_program(const Root& root, const std::string& name) {
  for (const char* dir : kProgramDirs) {
    HostPath path = HostPath::literal(dir) / name;
    if (TRY(root.kind_of(path)) == FileType::File) return path;
  }
  return std::nullopt;
}

Result<Finished> run(const Root& root, const Call& call, const Deadline& deadline) {
  const std::string& name = call.words.front();
  const auto program = name.starts_with('/') ? HostPath{}.follow(name) : TRY(find_program(root, name));
  if (!program) return os_error(ENOENT, "cannot run " + name);

  // Files in memory, since no pipe can then fill up.
  const auto stream = [&] { return Fd{::memfd_create("stream", MFD_CLOEXEC), "the output of " + name}; };
  const std::array streams{stream(), stream(), stream()};
  TRY(streams[0].write(call.input));
  ::lseek(streams[0].get(), 0, SEEK_SET);
  const pid_t child = TRY(start_in(root, *program, call, streams));
  const auto status = reap(child, deadline);
  if (call.confined) ::kill(-child, SIGKILL);
  if (!status) return fail(Errc::Timeout, "cannot run " + name, "it did not finish in time");

  Finished finished{.status = *status};
  for (const Fd& file : streams) ::lseek(file.get(), 0, SEEK_SET);
  finished.out = TRY(streams[1].read_all(limits::kReplyBytes));
  finished.err = TRY(streams[2].read_all(limits::kReplyBytes));
  return finished;
}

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
  const bool too_much = output.size() > limits::kMiB;
  const auto status = reap(child, too_much ? Deadline{Duration{}} : deadline);
  if (too_much || !status)
    return fail(Errc::Timeout, what, too_much ? "it printed over 1 MiB" : "it did not finish in time");
  if (*status != 0) return fail(Errc::System, what, fmt::format("it exited with {}", *status));
  return output;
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
