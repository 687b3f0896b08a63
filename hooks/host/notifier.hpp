#pragma once

#include <set>

#include "base/time.hpp"
#include "host/fd.hpp"

namespace hosthook {

/// Wakes a sleeper when something may have changed in some directories. It says nothing of what.
///
/// Nodes often run out of inotify instances or watches. It then wakes the sleeper every two seconds.
class Notifier {
 public:
  Notifier();

  /// Begins a new set of directories. Those that are not added again are dropped at the next `wait`.
  void start_over();
  void add(const Fd& dir);
  /// Tells whether something may have changed. It also returns when a stop is requested.
  bool wait(Duration at_most);

 private:
  Fd inotify_;
  std::set<int> watches_;
  std::set<int> earlier_;
  bool blind_ = false;
};

}  // namespace hosthook
