#include "engine/state_lock.hpp"

#include <algorithm>
#include <cerrno>

#include <fmt/format.h>

#include "base/log.hpp"
#include "host/disks.hpp"

namespace hosthook {
namespace {

/// Each empty directory in `STATE` with this prefix marks one parent, by its depth, as made for `STATE`.
std::string parent_marker(const HostPath& parent) {
  return fmt::format("made-parent-{}", parent.names_below({}).size());
}

/// Makes the missing directories down to `state`, and adds the parents among them to `made`.
/// A run that is tidying up may remove one meanwhile; the caller then tries again.
Result<> make_path(const Root& root, const HostPath& state, std::vector<HostPath>& made) {
  HostPath path = TRY(root.resolve(state)).deepest;
  for (const std::string& name : state.names_below(path)) {
    const auto parent = TRY(root.open(Place::at(path)));
    if (!parent) return {};
    path = path / name;
    const auto created = parent->make_directory(name, path == state ? 0700 : 0755);
    if (!created) return created.error().os_errno == ENOENT ? Result<>{} : Failure{created.error()};
    if (*created && path != state) made.push_back(path);
    TRY(parent->sync());
    const auto found = TRY(parent->stat(name));
    if (found && found->kind != FileType::Directory) {
      return fail(Errc::BadInput, "cannot keep state in " + state.str(),
                  fmt::format("{} is {}", path.str(), describe(found->kind)), "give another --state-dir");
    }
  }
  return {};
}

/// With its disk away, `STATE` is unknown and not empty (rule 14).
Result<> check_disk(const Root& root, const Place& state) {
  const auto sign = TRY(sign_of_missing_disk(root, state.given));
  if (!sign) return {};
  return fail(
      Errc::Obstructed, "cannot read the records in " + state.given.str() + "; nothing was changed", *sign,
      "mount that disk; if it is gone for good, create the directory " + (state.path / "manifests").str());
}

/// Tells whether the directory is gone.
Result<bool> remove_if_empty(const Root& root, const HostPath& path) {
  const auto parent = TRY(root.open(Place::at(path.parent())));
  if (!parent || !TRY(parent->stat(path.name()))) return true;
  const auto removed = parent->remove_directory(path.name());
  if (removed) return true;
  const int number = removed.error().os_errno;
  if (number == ENOTEMPTY || number == EEXIST || number == EBUSY || number == EROFS) return false;
  return Failure{removed.error()};
}

}  // namespace

Result<StateLock> StateLock::acquire(const Root& root, const StateLayout& layout, Mode mode,
                                     const Deadline& deadline) {
  StateLock lock{layout, mode};
  const HostPath& state = layout.top.path;
  TRY(check_disk(root, layout.top));
  std::vector<HostPath> made;
  const Deadline quiet{std::chrono::seconds{1}};
  bool told = false;
  for (Duration pause{1};; pause = std::min(pause * 2, Duration{50})) {
    if (mode == Mode::Create) TRY(make_path(root, state, made));
    lock.dir_ = TRY(root.open(Place::at(state)));
    if (!lock.dir_ && mode != Mode::Create) return lock;
    if (lock.dir_ && TRY(lock.dir_->try_lock(mode != Mode::Read))) {
      // The last holder may have removed this directory, and another run may have made a new one.
      const auto current = TRY(root.open(Place::at(state)));
      if (current && current->is(*lock.dir_)) {
        for (const HostPath& parent : made) TRY(current->make_directory(parent_marker(parent), 0700));
        return lock;
      }
    }
    if (deadline.passed()) {
      return fail(Errc::Timeout, "cannot lock " + state.str() + "; nothing was changed",
                  "another run of hosthook held the lock until the timeout",
                  "wait for that run to end, or give a longer --timeout");
    }
    if (quiet.passed() && !std::exchange(told, true))
      log::info("waiting for another run to release " + state.str());
    deadline.sleep(pause);
  }
}

Result<> StateLock::tidy(const Root& root) const {
  if (!dir_) return {};
  const HostPath& state = dir_->path();
  for (const Place& folder : {layout_.manifests(), layout_.backups(), layout_.set_aside()})
    TRY(remove_if_empty(root, folder.path));

  const auto names = TRY(dir_->list());
  std::vector<HostPath> made;
  for (HostPath parent = state.parent(); !parent.is_root(); parent = parent.parent()) {
    if (std::ranges::binary_search(names, parent_marker(parent))) made.push_back(parent);
  }
  // A symlink that was left leading nowhere would look like a disk that is not mounted.
  const HostPath& given = layout_.top.given;
  const bool is_linked = TRY(root.resolve(given.parent())).path / given.name() != state;
  if (names.size() > made.size() || is_linked || dir_->read_only() || TRY(root.is_mount_point(state)))
    return {};
  for (const HostPath& parent : made) TRY(dir_->remove_directory(parent_marker(parent)));
  made.insert(made.begin(), state);
  for (const HostPath& path : made) {
    if (!TRY(remove_if_empty(root, path))) break;
  }
  return {};
}

}  // namespace hosthook
