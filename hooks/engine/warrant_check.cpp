#include "engine/warrant_check.hpp"

namespace hosthook {
namespace {

Result<bool> is_as_expected(const Dir& dir, const std::string& name, const Expected& expected) {
  const auto now = TRY(dir.stat(name));
  if (!now) return false;
  if (now->stamp == expected.stamp && now->mount == dir.mount()) return true;
  // Removing another hard link to it changes the stamp too, so the bytes decide.
  const auto again = TRY(dir.inspect(name));
  return again && again->file.content == expected.content;
}

}  // namespace

Result<> WarrantCheck::allows(const Dir& dir, const Place& place, const Warrant& warrant,
                              const Expected& expected) {
  if (warrant.ground() == Warrant::Ground::OurOwnName) return check_name(place);
  if (warrant.ground() == Warrant::Ground::NothingThere)
    return TRY(dir.stat(place.path.name())) ? changed_meanwhile(place.path.str()) : Result<>{};
  if (!warrant.copy().empty()) TRY(check_copy(place, warrant.copy()));
  return TRY(is_as_expected(dir, place.path.name(), expected)) ? Result<>{}
                                                               : changed_meanwhile(place.path.str());
}

Result<> WarrantCheck::check_name(const Place& place) const {
  if (state_.top.path.contains(place.path) || place.path.name().starts_with(state_.temp_prefix())) return {};
  return fail(Errc::System, "cannot replace or remove " + place.path.str(),
              "hosthook took it for a record or temp file of its own, and it is neither",
              "report this fault");
}

Result<> WarrantCheck::check_copy(const Place& place, const std::string& hash) {
  if (!folders_) folders_ = TRY(folders_of_copies());
  for (const Place& folder : *folders_) {
    // One folder that cannot be read says nothing of the others.
    const auto copy =
        root_->open(folder)
            .and_then([&](const std::optional<Dir>& dir) { return dir ? dir->inspect(hash) : std::nullopt; })
            .value_or(std::nullopt);
    if (copy && copy->file.content.sha256 == hash) return {};
  }
  return fail(Errc::System, "cannot replace or remove " + place.path.str(),
              "its copy in " + state_.top.given.str() + " is missing or damaged",
              "check the disk; if hosthook restore lists a damaged copy of it, discard that and run again");
}

Result<std::vector<Place>> WarrantCheck::folders_of_copies() const {
  std::vector folders{state_.backups()};
  for (const std::string& id : TRY(root_->list(state_.set_aside().path))) {
    const Place folder = state_.set_aside() / id;
    if (root_->kind_of(folder.path / StateLayout::kRecordName) == FileType::File) folders.push_back(folder);
  }
  return folders;
}

}  // namespace hosthook
