#include "commands/faults.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "host/executable.hpp"
#include "kinds/files/plan.hpp"
#include "observe/surveyor.hpp"
#include "plan/inspection.hpp"

namespace hosthook {
namespace {

class FaultFinder {
 public:
  FaultFinder(const Root& root, const Survey& survey, const Payload& payload)
      : root_{&root},
        survey_{&survey},
        payload_{&payload},
        manifest_{&survey.stored.ledger.at(payload.recipe.name)},
        inspection_{survey} {
    for (const auto& [path, text] : survey.disk.texts) {
      if (text && survey.is_config(path)) called_.merge(cni::needs_of(*text).certain);
    }
  }

  Faults find() {
    Faults found;
    std::set<HostPath> unusable;
    for (const auto& [path, entry] : manifest_->files) {
      const auto why = why_unusable(entry);
      if (!why) continue;
      found.faults.push_back(entry.place.given.str() + ' ' + *why);
      unusable.insert(path);
    }
    for (const Line& line : inspection_.inspect(*manifest_).lines) {
      if (!needs_attention(line.verdict) || (!line.object && unusable.contains(line.place.path))) continue;
      (is_fault(line) ? found.faults : found.remarks)
          .push_back(fmt::format("{} {}: {}", to_string(line.verdict), line.label(), line.reason));
    }
    return found;
  }

 private:
  [[nodiscard]] bool is_fault(const Line& line) const {
    const HostPath& path = line.place.path;
    const auto file = manifest_->files.find(path);
    const bool is_our_file = file != manifest_->files.end();
    switch (line.verdict) {
      case Verdict::Missing:
        // The product works without the backup of the file that ours displaced.
        return !is_our_file || !inspection_.bare.at(path).present() || has_its_backup(line);
      case Verdict::Unknown:
        // The product's own files, and those that an upgrade has dropped, need not be in sight.
        return is_our_file ? !file->second.held
                           : !manifest_->generated.contains(path) && !manifest_->directories.contains(path);
      case Verdict::Blocked:
      case Verdict::Expired:
        return true;
      default:
        return false;
    }
  }

  [[nodiscard]] bool has_its_backup(const Line& line) const {
    const auto& original = manifest_->files.at(line.place.path).original;
    return !original || original->adopted || inspection_.bare.bytes_of(line.place, original->file.content);
  }

  /// Worded to follow its path.
  [[nodiscard]] std::optional<std::string> why_unusable(const FileEntry& entry) const {
    const HostPath& path = entry.place.path;
    const Seen& seen = survey_->disk.at(path);
    if (entry.held || !seen.is(FileType::File)) return std::nullopt;
    const auto text = survey_->disk.texts.find(path);
    const bool intact = entry.is_ours(seen.file.content);
    // An install lets a product's settings have a config's name, where no runtime gets as far as them.
    if (!intact && survey_->is_config(path) && text != survey_->disk.texts.end() && text->second) {
      const auto defect = cni::defect(path.name(), *text->second);
      if (defect && !cni::beyond_our_limits(*text->second)) return "cannot be loaded: " + *defect;
    }
    if (!entry.plugin) return std::nullopt;
    const Source* source = source_of(entry);
    const std::string head = source != nullptr ? head_of(*source).value_or("") : "";
    const bool is_elf = head.starts_with("\177ELF");
    // A bin dir also holds licences and the like, with any mode.
    const bool is_program = (entry.placed.mode & 0111U) != 0 && (is_elf || head.starts_with("#!"));
    if (!is_program && !called_.contains(path.name())) return std::nullopt;
    if (auto why = why_it_cannot_run(*root_, path).value_or(std::nullopt)) return why;
    // Another product's build has another size, or is another file.
    const auto* file = source != nullptr ? std::get_if<LocalSource>(source) : nullptr;
    const bool corrupted = !intact && is_elf && file != nullptr && file->stamp.size == seen.stamp.size &&
                           is_changed_in_place(*survey_, inspection_.bare, survey_->stored.ledger, path);
    if (corrupted) return "is corrupted: some of its bytes have changed";
    return std::nullopt;
  }

  /// Null if the recipe no longer has these bytes.
  [[nodiscard]] const Source* source_of(const FileEntry& entry) const {
    for (const auto& items : payload_->items) {
      for (const Payload::Item& item : items) {
        if (item.image->content.same_bytes(entry.placed)) return &item.image->source;
      }
    }
    return nullptr;
  }

  const Root* root_;
  const Survey* survey_;
  const Payload* payload_;
  const Manifest* manifest_;
  Inspection inspection_;
  std::set<std::string> called_;  ///< By any config on the node.
};

}  // namespace

Faults find_faults(const RunOptions& options, const Payload& payload) {
  const std::string& name = payload.recipe.name;
  Faults found;
  const Report report = run_command(options, "watch", name, [&](Driver& driver) {
    return driver.converge(StateLock::Mode::Read, [&](StoredState stored) -> Result<Planned> {
      const auto manifest = stored.ledger.find(name);
      if (manifest == stored.ledger.end() || manifest->second.phase == Phase::Uninstalling) {
        found.faults = {name + " has been uninstalled from this node; restart the pod to install it again"};
        return Planned{};
      }
      const Survey seen = TRY(survey(*driver.node, std::move(stored), {.names = {name}}, {}));
      found = FaultFinder{driver.node->root, seen, payload}.find();
      return Planned{};
    });
  });
  if (report.error) found.faults.push_back(report.error->what + ": " + report.error->cause);
  return found;
}

}  // namespace hosthook
