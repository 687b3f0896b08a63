#include "engine/executor.hpp"

#include <algorithm>
#include <cerrno>
#include <map>
#include <stdexcept>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/log.hpp"
#include "engine/warrant_check.hpp"
#include "host/clock.hpp"
#include "host/local.hpp"
#include "host/mounts.hpp"
#include "host/process.hpp"
#include "host/socket.hpp"
#include "host/staged_file.hpp"
#include "net/network.hpp"

namespace hosthook {
namespace {

/// How many files are written before any is flushed. It bounds the open descriptors.
constexpr std::size_t kBatch = 128;

template <class... Kinds>
bool is_any_of(const Action& action) {
  return (std::holds_alternative<Kinds>(action) || ...);
}

const Place* file_removed_by(const Action& action) {
  if (const auto* file = std::get_if<Remove>(&action)) return &file->place;
  const auto* socket = std::get_if<RemoveDeadSocket>(&action);
  return socket != nullptr ? &socket->place : nullptr;
}

bool may_be_skipped(const Stage& stage, const Error& error) {
  const auto* put = std::get_if<Put>(&stage.front());
  return put != nullptr && put->only_if_room && (error.os_errno == ENOSPC || error.os_errno == EDQUOT);
}

class Executor {
 public:
  Executor(const Root& root, const StateLayout& state)
      : root_{&root},
        targets_{root},
        sources_{root},
        warrants_{root, state},
        temp_prefix_{state.temp_prefix()} {}

  std::set<Object> changed;
  std::map<Object, std::string> failures;
  Timestamp last_write;

  Result<> run(const Stage& stage) {
    Result<> outcome;
    for (const Action& action : stage) {
      auto result = std::visit([this](const auto& step) { return perform(step); }, action);
      if (result) continue;
      if (const Place* place = file_removed_by(action))
        failures[{.name = place->path.str()}] = result.error().cause;
      if (outcome) outcome = std::move(result);
      // One thing that will not go is no reason to leave the others.
      if (!is_any_of<Remove, RemoveDeadSocket, Unmount, TearDown>(action)) return outcome;
    }
    TRY(publish_staged());
    local::wait_in_parallel(unlinked_.size(), 4,
                            [&](std::size_t index) { const auto closing = std::move(unlinked_[index]); });
    unlinked_.clear();
    for (const auto& [path, place] : std::exchange(dirty_, {})) {
      if (const auto dir = TRY(targets_.open(place))) TRY(dir->sync());
    }
    return outcome;
  }

 private:
  Result<std::shared_ptr<const Dir>> parent_of(const Place& place) {
    auto dir = TRY(targets_.open(place.parent()));
    if (!dir) return changed_meanwhile(place.path.parent().str());
    return dir;
  }

  void note(std::string_view verb, const Place& place) {
    log::debug(fmt::format("{} {}", verb, place.path.str()));
    changed.insert({.name = place.path.str()});
    dirty_.try_emplace(place.path.parent(), place.parent());
  }

  static Result<> copy(const Fd& file, const Fd& source, const Stamp& hashed) {
    TRY(file.copy_from(source));
    if (TRY(source.stat()).stamp != hashed) return changed_meanwhile(source.label());
    return {};
  }

  static Result<> fill(const Fd& file, const std::string& bytes) { return file.write(bytes); }

  static Result<> fill(const Fd& file, const LocalSource& from) {
    const Fd source = TRY(local::open_regular(from.path));
    return copy(file, source, from.stamp);
  }

  Result<> fill(const Fd& file, const HostSource& from) {
    const auto dir = TRY(sources_.open(from.place.parent()));
    if (!dir) return changed_meanwhile(from.place.path.str());
    const auto source = dir->open_file(from.place.path.name());
    if (source) return copy(file, *source, from.stamp);
    return source.error().os_errno == ENOENT ? changed_meanwhile(from.place.path.str())
                                             : Failure{source.error()};
  }

  Result<> perform(const Put& put) {
    auto dir = TRY(parent_of(put.place));
    const auto& [content, source, attributes] = *put.image;
    const std::string temp_name = fmt::format("{}{}.tmp", temp_prefix_, staged_.size());
    StagedFile staged = TRY(StagedFile::create(std::move(dir), temp_name, put.place.path.name(), content));
    if (content.kind == FileType::File) {
      TRY(std::visit([&](const auto& from) { return this->fill(staged.file(), from); }, source));
    }
    TRY(staged.seal(content.mode, attributes));
    last_write = clock_now();
    staged_.emplace_back(&put, std::move(staged));
    return staged_.size() < kBatch ? Result<>{} : publish_staged();
  }

  Result<> publish_staged() {
    auto batch = std::exchange(staged_, {});
    for (auto& [put, file] : batch) TRY(file.flush());
    for (auto& [put, file] : batch) {
      TRY(warrants_.allows(file.dir(), put->place, put->warrant, put->expected));
      auto published = file.publish(put->warrant.ground() != Warrant::Ground::NothingThere);
      if (!published && published.error().os_errno == EEXIST) return changed_meanwhile(put->place.path.str());
      TRY(std::move(published));
      note("wrote", put->place);
    }
    return {};
  }

  Result<> perform(const Remove& remove) {
    const auto dir = TRY(parent_of(remove.place));
    TRY(warrants_.allows(*dir, remove.place, remove.warrant, remove.expected));
    if (remove.warrant.ground() == Warrant::Ground::NothingThere) return {};
    if (remove.expected.stamp.size >= limits::kMiB && unlinked_.size() < kBatch)
      unlinked_.push_back(dir->open_file(remove.place.path.name()));
    TRY(dir->remove_file(remove.place.path.name()));
    note("removed", remove.place);
    return {};
  }

  Result<> perform(const RemoveDeadSocket& socket) {
    const auto dir = TRY(parent_of(socket.place));
    if (TRY(probe_socket(*dir, socket.place.path.name())) != Liveness::Dead)
      return changed_meanwhile(socket.place.path.str());
    TRY(dir->remove_file(socket.place.path.name()));
    note("removed", socket.place);
    return {};
  }

  Result<> perform(const MakeDirectory& make) {
    const auto dir = TRY(parent_of(make.place));
    if (!TRY(dir->make_directory(make.place.path.name(), make.mode))) return {};
    note("created", make.place);
    if (!make.attributes) return {};
    const FileState state{.content = {.kind = FileType::Directory, .mode = make.mode},
                          .attributes = *make.attributes};
    return perform(SetDirectoryAttributes{.place = make.place, .state = state});
  }

  Result<> perform(const SetDirectoryAttributes& set) {
    const auto dir = TRY(targets_.open(set.place));
    if (!dir) return changed_meanwhile(set.place.path.str());
    dirty_.try_emplace(set.place.path, set.place);
    return dir->set_attributes(set.state);
  }

  Result<> perform(const RemoveDirectory& remove) {
    const auto dir = TRY(parent_of(remove.place));
    auto removed = dir->remove_directory(remove.place.path.name());
    if (!removed && removed.error().os_errno == ENOTEMPTY) return changed_meanwhile(remove.place.path.str());
    TRY(std::move(removed));
    note("removed", remove.place);
    return {};
  }

  Result<> perform(const SyncDirectory& sync) {
    dirty_.try_emplace(sync.place.path, sync.place);
    return {};
  }

  Result<> perform(const Reload& reload) {
    auto dir = TRY(targets_.open(reload.net_dir));
    if (!dir) return {};
    const std::string name = temp_prefix_ + "0.tmp";
    TRY(StagedFile::create(std::move(dir), name, name, {}));  // Never published, so it goes at once.
    return perform(SyncDirectory{.place = reload.net_dir});
  }

  Result<> perform(const RunProgram& run) {
    TRY(run_program(run, *root_));
    changed.insert(run.objects.begin(), run.objects.end());
    return {};
  }

  Result<> note_removal(const Object& object, Result<> removed) {
    log::debug(fmt::format("{} {} {}", removed ? "removed" : "could not remove", object.kind, object.name));
    if (removed) changed.insert(object);
    if (!removed) failures[object] = removed.error().cause;
    return removed;
  }

  Result<> perform(const RemovePods& remove) {
    const std::vector<cri::Sandbox>& sandboxes = remove.pods.sandboxes;
    const Deadline deadline{remove.timeout};
    std::vector<Result<>> results = remove.runtime.remove(sandboxes, remove.grace, deadline);
    for (std::size_t index = 0; index < sandboxes.size(); ++index)
      results[index] = note_removal(sandboxes[index].object(), results[index]);
    for (const cri::Container& stray : remove.pods.strays)
      results.push_back(note_removal(stray.object(), remove.runtime.remove(stray, deadline)));
    const auto failed = std::ranges::find(results, false, &Result<>::has_value);
    return failed != results.end() ? *failed : Result<>{};
  }

  Result<> perform(const Unmount& step) {
    return note_removal({.name = step.path.str()}, unmount(*root_, step.path, step.inside, step.timeout));
  }

  Result<> perform(const TearDown& step) {
    const auto removed = net::remove(*root_, step.parts);
    for (const net::Part& part : step.parts) std::ignore = note_removal(part.object, removed);
    return removed;
  }

  Result<> perform(const KindAction& action) {
    TRY(action.perform(*root_));
    log::debug(fmt::format("changed {} {}", action.object.kind, action.object.name));
    changed.insert(action.object);
    return {};
  }

  const Root* root_;
  DirCursor targets_;
  DirCursor sources_;
  WarrantCheck warrants_;
  std::string temp_prefix_;
  std::vector<std::pair<const Put*, StagedFile>> staged_;
  /// Freeing a large file's blocks is slow, and happens at its last close, where it can be done side by side.
  std::vector<Result<Fd>> unlinked_;
  std::map<HostPath, Place> dirty_;
};

}  // namespace

Result<std::string> run_program(const RunProgram& run, const Root& root) {
  const process::Call call{.words = run.words, .input = run.input, .environment = run.environment};
  const auto [status, out, err] = TRY(process::run(root, call, Deadline{run.timeout}));
  log::debug(fmt::format("{} printed: {}", run.words.front(), out));
  if (status != 0) {
    return fail(Errc::System, run.words.front() + " failed",
                fmt::format("it exited with {}: {}", status, boost::trim_copy(err.empty() ? out : err)));
  }
  if (const std::string said = boost::trim_copy(err); !said.empty())
    log::warn(fmt::format("{} succeeded, but said: {}", run.words.front(), said));
  return out + err;
}

Applied apply(const Plan& plan, const Root& root, const StateLock& lock) {
  if (!lock.exclusive()) throw std::logic_error{"a plan was applied under a shared lock"};
  Executor executor{root, lock.layout()};
  Result<> result;
  for (const Stage& stage : plan) {
    result = executor.run(stage);
    if (!result && may_be_skipped(stage, result.error())) result = {};
    if (!result) break;
  }
  // Later runs tell what came after a record by its time (rule 13).
  outlast(executor.last_write);
  return {.changed = std::move(executor.changed),
          .failures = std::move(executor.failures),
          .result = std::move(result)};
}

}  // namespace hosthook
