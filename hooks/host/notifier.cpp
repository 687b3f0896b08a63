#include "host/notifier.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "host/process.hpp"

namespace hosthook {

Notifier::Notifier() : inotify_{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC), "inotify"} {}

void Notifier::start_over() {
  earlier_.merge(std::exchange(watches_, {}));
  blind_ = false;
}

void Notifier::add(const Fd& dir) {
  const std::string path = "/proc/self/fd/" + std::to_string(dir.get());
  const int watch = ::inotify_add_watch(
      inotify_.get(), path.c_str(),
      IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF | IN_MODIFY | IN_ATTRIB | IN_ONLYDIR);
  if (watch >= 0) watches_.insert(watch);
  blind_ = blind_ || watch < 0;
}

bool Notifier::wait(Duration at_most) {
  for (const int watch : std::exchange(earlier_, {})) {
    if (!watches_.contains(watch)) ::inotify_rm_watch(inotify_.get(), watch);
  }
  if (!process::wait_for(inotify_.get(), blind_ ? std::min(at_most, Duration{2000}) : at_most)) return blind_;
  process::wait_for(-1, Duration{200});  // Lets a writer finish, and bounds the work in a busy directory.
  std::array<char, 65536> events{};
  while (::read(inotify_.get(), events.data(), events.size()) > 0) {
  }
  return true;
}

}  // namespace hosthook
