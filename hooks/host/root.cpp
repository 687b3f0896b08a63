#include "host/root.hpp"

#include <cerrno>
#include <deque>

#include "base/limits.hpp"

namespace hosthook {

Result<Root> Root::open(const std::string& path) {
  auto top = Dir::open_root(path);
  if (!top) {
    return fail(Errc::BadInput, "cannot use '" + path + "' as the root", top.error().cause,
                "give --root the directory where the host's / is");
  }
  return Root{*std::move(top)};
}

Result<Resolved> Root::resolve(const HostPath& path) const {
  std::vector<Dir> trail;
  std::deque<std::string> ahead;
  const auto prepend = [&](std::string_view text) {
    const auto names = split_path(text);
    ahead.insert(ahead.begin(), names.begin(), names.end());
  };
  const auto here = [&]() -> const Dir& { return trail.empty() ? top_ : trail.back(); };

  prepend(path.str());
  for (int hops = 0; !ahead.empty();) {
    const std::string name = ahead.front();
    if (name == "..") {
      ahead.pop_front();
      if (!trail.empty()) trail.pop_back();
      continue;
    }
    const auto found = TRY(here().stat(name));
    if (found && found->kind == FileType::Symlink) {
      if (++hops > limits::kSymlinkHops) return os_error(ELOOP, "cannot resolve " + path.str());
      const std::string target = TRY(here().read_link(name));
      if (target.starts_with('/')) trail.clear();
      ahead.pop_front();
      prepend(target);
      continue;
    }
    auto next = TRY(here().child(name));
    if (!next) break;
    ahead.pop_front();
    trail.push_back(*std::move(next));
  }

  Resolved resolved{.path = here().path(), .deepest = here().path()};
  for (const std::string& name : ahead) {
    if (name == "..") return os_error(ENOENT, "cannot resolve " + path.str());
    resolved.path = resolved.path / name;
  }
  return resolved;
}

Result<std::optional<Dir>> Root::open(const Place& dir) const {
  Dir here = TRY(top_.reopen());
  for (const std::string& name : dir.path.names_below({})) {
    auto next = TRY(here.child(name));
    if (!next) return std::nullopt;
    if (dir.base.contains(here.path()) && next->mount() != here.mount())
      return mount_in_the_way(next->path());
    here = *std::move(next);
  }
  return std::optional{std::move(here)};
}

Result<std::optional<Fd>> Root::open_file(const HostPath& path) const {
  const Resolved resolved = TRY(resolve(path));
  if (resolved.is_directory()) return std::nullopt;
  const auto dir = TRY(open(Place::at(resolved.path.parent())));
  if (!dir) return std::nullopt;
  const auto found = TRY(dir->stat(resolved.path.name()));
  if (!found || found->kind != FileType::File) return std::nullopt;
  return std::optional{TRY(dir->open_file(resolved.path.name()))};
}

Result<std::optional<std::string>> Root::read(const HostPath& path, std::size_t max_bytes) const {
  const std::optional<Fd> file = TRY(open_file(path));
  if (!file) return std::nullopt;
  return std::optional{TRY(file->read_all(max_bytes))};
}

Result<std::optional<FileType>> Root::kind_of(const HostPath& path) const {
  const Resolved resolved = TRY(resolve(path));
  if (resolved.is_directory()) return FileType::Directory;
  const auto dir = TRY(open(Place::at(resolved.path.parent())));
  const auto found = dir ? TRY(dir->stat(resolved.path.name())) : std::nullopt;
  return found ? std::optional{found->kind} : std::nullopt;
}

Result<std::vector<std::string>> Root::list(const HostPath& dir) const {
  const Resolved resolved = TRY(resolve(dir));
  const auto opened = TRY(open(Place::at(resolved.path)));
  return opened ? opened->list() : std::vector<std::string>{};
}

Result<std::uint64_t> Root::mount_of(const HostPath& path) const {
  const Resolved resolved = TRY(resolve(path));
  const auto dir = TRY(open(Place::at(resolved.deepest)));
  return dir ? dir->mount() : top_.mount();
}

Result<bool> Root::is_mounted_in(const HostPath& path) const { return TRY(mount_of(path)) != top_.mount(); }

Result<bool> Root::is_mount_point(const HostPath& dir) const {
  const std::uint64_t above = TRY(mount_of(dir.parent()));
  return TRY(mount_of(dir)) != above;
}

bool Root::is_own() const {
  const auto own = Dir::open_root("/");
  return own && own->is(top_);
}

Result<std::shared_ptr<const Dir>> DirCursor::open(const Place& dir) {
  if (dir_ && dir.path == place_.path && dir.base == place_.base) return dir_;
  auto opened = TRY(root_->open(dir));
  dir_ = opened ? std::make_shared<const Dir>(*std::move(opened)) : nullptr;
  place_ = dir;
  return dir_;
}

}  // namespace hosthook
