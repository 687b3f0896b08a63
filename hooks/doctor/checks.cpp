// The examination, and the checks for leftover files and for hosthook's own installations.

#include "doctor/checks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cni/plugins.hpp"
#include "doctor/in_use.hpp"
#include "kinds/generated/plan.hpp"
#include "plan/inspection.hpp"

namespace hosthook::doctor {
namespace {

std::string way_to_repair(const Manifest& manifest) {
  if (manifest.package) return "reinstall " + describe(*manifest.package);
  return fmt::format("{} {} again", manifest.pins ? "pin" : "install", manifest.name);
}

/// True for a file that the runtime or one of its configs reads, or that a symlink beside it leads to.
bool is_in_use(const Survey& survey, const Place& file) {
  if (survey.dirs.config_template == file.path) return true;
  return std::ranges::any_of(survey.disk.texts, [&](const auto& item) {
    const auto& [path, text] = item;
    const Seen& seen = survey.disk.at(path);
    const bool links_to_it =
        seen.is(FileType::Symlink) && path.parent().follow(seen.file.content.target) == file.path;
    return survey.is_config(path) &&
           (links_to_it || cni::needs_of(text.value_or("")).paths.contains(file.given));
  });
}

void check_package(Examination& exam, const std::string& name, const Package& package) {
  const Result<bool>& installed = exam.evidence->packages.at(name);
  if (!installed) {
    exam.draft.warnings.push_back(fmt::format("cannot tell whether {} is installed: {}: {}",
                                              describe(package), installed.error().what,
                                              installed.error().cause));
  } else if (!*installed) {
    exam.report(Verdict::Stale, exam.evidence->survey.dirs.state.manifest(name),
                fmt::format("{} installed {}, and is no longer there", describe(package), name),
                {.effect = "its files stay on the node", .fix = "run hosthook uninstall " + name});
  }
}

}  // namespace

void Examination::repairable(Verdict repaired, const Place& place, std::string evidence_text,
                             Finding finding) {
  finding.fix.insert(0, "doctor --fix ");
  finding.repair = Repair::Automatic;
  report(evidence->request.fix ? repaired : Verdict::Stale, place, std::move(evidence_text),
         std::move(finding));
}

void Examination::report(Verdict verdict, const Place& place, std::string evidence_text, Finding finding) {
  finding.check = check;
  findings.push_back({.verdict = verdict,
                      .place = place,
                      .reason = std::move(evidence_text),
                      .finding = std::move(finding)});
}

void Examination::unknown(const Place& place, const std::string& cause) {
  report(Verdict::Unknown, place, cause,
         {.effect = "unknown", .fix = "make it readable, then run again", .harm = Harm::Unknown});
}

void Examination::set_aside(const Place& place, const std::string& reason) {
  draft.edit({.place = place, .warrant = draft.set_aside(place, draft.view.image(place), reason)});
}

std::vector<std::pair<std::string, RenamedConfig>> renamed_by_the_departed(const Examination& exam) {
  const Survey& survey = exam.evidence->survey;
  const auto was_here = [&](const GeneratedRule& rule) {
    return std::ranges::any_of(survey.disk.texts, [&](const auto& text) {
      return survey.is_config(text.first) && names_config(rule, Place::at(text.first));
    });
  };
  std::vector<std::pair<std::string, RenamedConfig>> found;
  for (const Recipe& product : exam.evidence->products) {
    for (const Rename& rename : product.renames) {
      // A suffix that people use too counts only beside the product's own config.
      if (exam.evidence->agents.running.contains(product.name) ||
          (rename.only_if_no_config && std::ranges::none_of(product.generated, was_here)))
        continue;
      for (RenamedConfig& config : renamed_configs(exam.draft, survey.dirs.net, rename.suffix))
        found.emplace_back(product.name, std::move(config));
    }
  }
  // Such a product renames every config, also one that the node never used.
  std::erase_if(found, [&](const auto& renamed) {
    const RenamedConfig& config = renamed.second;
    Config revived = Config::at(exam.draft, config.now);
    revived.place = config.former;
    return revived.is_sample();
  });
  return found;
}

void check_renamed(Examination& exam) {
  // Beside a config that stays, one that was renamed long ago harms nothing, and reviving it might.
  const Place& net_dir = exam.draft.survey->dirs.net;
  if (!exam.draft.configs_after(net_dir).map(&std::vector<Place>::empty).value_or(false)) return;
  for (const auto& [product, config] : renamed_by_the_departed(exam)) {
    const std::string evidence = fmt::format("{0} renamed this config, and {0} no longer runs", product);
    Finding finding{.effect = "the runtime has no config, so new pods cannot start", .harm = Harm::NoPods};
    if (!config.obstacle.empty()) {
      finding.fix = "it cannot be renamed back: " + config.obstacle;
      exam.report(Verdict::Stale, config.now, evidence, std::move(finding));
      continue;
    }
    rename_back(exam.draft, config);
    finding.fix = "gives it back the name " + config.former.path.name();
    exam.repairable(Verdict::SetAside, config.now, evidence, std::move(finding));
  }
}

void check_temp_files(Examination& exam) {
  const Survey& survey = exam.evidence->survey;
  for (const std::string& name :
       survey.disk.listings.at(survey.dirs.net.path).value_or(std::vector<std::string>{})) {
    const Place place = survey.dirs.net / name;
    if (!cni::is_temp_name(name) || !survey.disk.at(place.path).is(FileType::File)) continue;
    if (is_in_use(survey, place)) continue;
    // A running installer may be about to rename it.
    const bool young = utc_time(survey.disk.at(place.path).stamp.changed.seconds + 60) > survey.now;
    if ((young && !exam.evidence->agents.running.empty()) ||
        recorded_owner(exam.draft, survey.stored.ledger, place, {}))
      continue;
    const std::string evidence = "a temp file of a config that was never put in place";
    exam.set_aside(place, evidence);
    exam.repairable(Verdict::SetAside, place, evidence, {.effect = "none", .fix = "sets it aside"});
  }
  for (const Place& place : survey.temp_files()) {
    exam.repairable(Verdict::Removed, place, "a temp file of an interrupted run of hosthook",
                    {.effect = "none", .fix = "removes it"});
  }
}

void check_caches(Examination& exam) {
  for (const Place& place : exam.evidence->damaged_caches) {
    if (!exam.draft.view.at(place.path).is(FileType::File)) continue;
    const std::string evidence = "a CNI cache file that is empty or not JSON";
    exam.set_aside(place, evidence);
    exam.repairable(Verdict::SetAside, place, evidence,
                    {.effect = "its pod may never finish terminating", .fix = "sets it aside"});
  }
}

void check_sockets(Examination& exam) {
  const Survey& survey = exam.evidence->survey;
  for (const auto& [path, socket] : survey.sockets) {
    if (!socket.state) exam.unknown(socket.place, socket.state.error().cause);
    if (socket.state != Liveness::Dead) continue;
    exam.draft.dead_sockets[path] = socket.place;
    exam.repairable(
        Verdict::Removed, socket.place, "a socket that refused two connections",
        {.effect = "the kubelet or its clients keep trying to connect to it, which delays other plugins",
         .fix = "removes it"});
  }
}

void check_installations(Examination& exam) {
  const Survey& survey = exam.evidence->survey;
  for (const auto& [id, error] : survey.stored.unreadable_set_aside)
    exam.report(Verdict::Unknown, survey.dirs.state.set_aside() / id, error.cause,
                {.effect = "none on pods; the files in that folder cannot be restored", .fix = error.remedy});
  Inspection inspection{survey};
  inspection.checks_called_plugins = false;
  for (const auto& [name, manifest] : survey.stored.ledger) {
    const Place record = survey.dirs.state.manifest(name);
    if (manifest.phase == Phase::Uninstalling) {
      exam.report(Verdict::Held, record, "its uninstall is not finished, and has left files or network state",
                  {.effect = "none",
                   .fix = "doctor --fix removes the files once nothing needs them; to remove links, routes "
                          "and rules too, run hosthook uninstall " +
                          name,
                   .repair = Repair::Automatic});
      continue;
    }
    if (manifest.package) check_package(exam, name, *manifest.package);
    const Finding drift{
        .effect = manifest.pins ? "the node's packages may not fit each other" : "pods that need it may fail",
        .fix = fmt::format("{}, or run hosthook uninstall {}", way_to_repair(manifest), name)};
    if (manifest.phase == Phase::Installing)
      exam.report(Verdict::Missing, record, "its install was interrupted", drift);
    for (const Line& line : inspection.inspect(manifest).lines) {
      if (!needs_attention(line.verdict)) continue;
      exam.report(line.verdict, line.place, name + ": " + line.reason, drift);
      exam.findings.back().object = line.object;
    }
  }
}

}  // namespace hosthook::doctor
