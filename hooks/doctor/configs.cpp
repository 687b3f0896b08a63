// The check of the configs: which of the faulty ones `--fix` may touch, given all the others, and what it
// does to them.

#include <algorithm>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "doctor/diagnosis.hpp"
#include "kinds/generated/plan_age.hpp"

namespace hosthook::doctor {
namespace {

using Diagnoses = std::vector<Diagnosis>;

constexpr const char* kRestoreOrInstall = "put the missing file back, or install a pod network";

/// Without a config that another hands its pods to, that one would be dead as well.
void keep_delegates(Diagnoses& configs) {
  for (Diagnosis& config : configs) {
    const auto wrapper = std::ranges::find_if(configs, [&](const Diagnosis& other) {
      return !other.will_be_set_aside() && other.hands_pods_to(config);
    });
    const bool loses_its_name = config.will_be_cured() && config.cured_name != config.place.path.name();
    if (wrapper == configs.end() || !loses_its_name) continue;
    config.obstacle =
        fmt::format("{} hands pods to it; mend it by hand, or have that config name another network",
                    wrapper->place.path.name());
  }
}

/// Whether `other` is the network that the node has, or would have, but for a cure of `config` that puts it
/// in front.
bool would_lose_the_node(const Evidence& evidence, const Diagnosis& other, const Diagnosis& config,
                         bool is_primary) {
  if (other.fault || other.only_loopback || other.is_sample() || other.place.path < config.place.path)
    return false;
  const bool crio_uses_it = evidence.survey.dirs.runtime == RuntimeKind::CriO && is_primary;
  // A config with a dead entry was the primary until that died, so its cure only gives the node back.
  if (config.cure == Cure::Unchain) return crio_uses_it && config.is_sample();
  return crio_uses_it || config.is_sample() ||
         (!config.needs.wraps && running_network_of(evidence, other) != nullptr);
}

void keep_the_network(const Evidence& evidence, Diagnoses& configs) {
  for (Diagnosis& config : configs) {
    if (!config.will_be_cured() || config.cure == Cure::SetAside) continue;
    const auto rival = std::ranges::find_if(configs, [&](const Diagnosis& other) {
      return would_lose_the_node(evidence, other, config, &other == &configs.front());
    });
    if (rival == configs.end()) continue;
    config.obstacle =
        fmt::format("move it away, or mend it by hand; once mended, it would take the place of {}",
                    rival->place.path.name());
  }
}

std::string since_a_sample_is_next(const Diagnosis& sample) {
  return fmt::format(
      "{}; without this config, {} would take over, which is a runtime's sample or Podman's, and "
      "reaches no other node",
      kRestoreOrInstall, sample.place.path.name());
}

/// True for a config that CRI-O passes over in favour of a sample.
bool has_given_way_to_a_sample(const Diagnoses& configs, const Diagnosis& config) {
  return configs.front().is_sample() && !config.is_sample() && config.place.path < configs.front().place.path;
}

/// The primary goes only if a real network takes over. Until then it may still let running pods be deleted,
/// and somebody may yet mend it.
void keep_the_last_hope(Diagnoses& configs, const NodeDirs& dirs, bool renamed_config_can_return) {
  const auto next = std::ranges::find_if_not(configs, &Diagnosis::will_be_set_aside);
  const bool none_is_left =
      std::all_of(next, configs.end(), [](const auto& each) { return each.only_loopback; });
  if (next == configs.begin() || (next == configs.end() && renamed_config_can_return)) return;
  // Of the configs that would go, one that parses is the most use.
  const auto keep_one = [&](const std::string& why, const auto& is_of_some_use) {
    auto kept = std::find_if(configs.begin(), next, [](const Diagnosis& each) { return each.parses; });
    if (kept == next) kept = std::find_if(configs.begin(), next, is_of_some_use);
    if (kept != next) kept->obstacle = why;
  };
  const std::string no_successor = fmt::format("{}; no working config would take over", kRestoreOrInstall);
  if (none_is_left) {
    keep_one(no_successor, [](const Diagnosis& each) { return !boost::trim_copy(each.text).empty(); });
  } else if (next->is_sample() && !configs.front().hands_pods_to(*next)) {
    keep_one(since_a_sample_is_next(*next), [](const Diagnosis& /*each*/) { return true; });
  } else if (!next->will_work() ||
             (!dirs.default_network.empty() && next->needs.network != dirs.default_network)) {
    // A runtime that is told its network waits for that one, and takes no other.
    keep_one(no_successor, [](const Diagnosis& /*each*/) { return false; });
  }
}

void keep_what_gave_way_to_a_sample(Diagnoses& configs) {
  for (Diagnosis& config : configs) {
    if (config.will_be_set_aside() && has_given_way_to_a_sample(configs, config))
      config.obstacle = fmt::format("{}; if {} is the network that you want, move this config away",
                                    kRestoreOrInstall, configs.front().place.path.name());
  }
}

/// The effect and the harm of a fault in the config at this place in the runtime's order.
Finding effect_of_a_fault(const Examination& exam, const Diagnoses& configs, std::size_t rank) {
  const auto stops_pods = [](const std::string& since) {
    return Finding{.effect = since + ", so new pods cannot start", .harm = Harm::NoPods};
  };
  const Diagnosis& config = configs[rank];
  const bool skipped = reason_to_skip(exam.draft, config.place).has_value();
  if (rank == 0)
    return stops_pods(skipped ? "the runtime skips it and has no other config"
                              : "it is the config that the runtime uses");
  if (configs.front().hands_pods_to(config))
    return stops_pods("the config that the runtime uses hands pods to it");
  if (skipped && has_given_way_to_a_sample(configs, config)) {
    return {.effect = fmt::format("the runtime skips it and uses {}, on which pods reach no other node",
                                  configs.front().place.path.name()),
            .harm = Harm::NoTraffic};
  }
  if (skipped) return {.effect = "the runtime skips it"};
  if (rank < exam.evidence->survey.dirs.configs_loaded)
    return stops_pods("max_conf_num makes pods join it too");
  return {.effect = "none now, but new pods would fail if the runtime came to use it"};
}

/// Drafts a config's new text and name. The original is set aside, so that `restore` can undo it.
void rewrite(FinalDraft& draft, const Diagnosis& config, const std::string& reason) {
  const Place& old_place = config.place;
  const Place new_place = old_place.parent() / config.cured_name;
  const Image original = draft.view.image(old_place);
  const Image image = edited(original, config.cured_text);
  if (new_place.path == old_place.path) {
    draft.edit({.place = old_place,
                .image = image,
                .warrant = draft.set_aside(old_place, original, reason, image.content.sha256)});
  } else {
    draft.edit({.place = new_place, .image = image, .warrant = Warrant::nothing_there()});
    draft.edit(
        {.place = old_place, .warrant = draft.set_aside(old_place, original, reason), .withdraws = true});
  }
  carry_age(draft, old_place.path, draft.view.at(old_place.path).file, new_place.path, image.content);
}

void treat(Examination& exam, const Diagnosis& config, Finding finding) {
  if (!config.fault) return;
  const Fault& fault = *config.fault;
  const Place& place = config.place;
  if (!fault.certain) return exam.unknown(place, fault.evidence);
  if (!config.obstacle.empty()) {
    finding.fix = config.obstacle;
    if (!config.is_recorded) finding.product = fault.product;
    if (!config.is_recorded && fault.can_do_without && !fault.is_fatal()) finding.repair = Repair::IfDeparted;
    return exam.report(Verdict::Stale, place, fault.evidence, std::move(finding));
  }
  if (config.cure == Cure::SetAside) {
    exam.set_aside(place, fault.evidence);
    finding.fix = "sets it aside";
    return exam.repairable(Verdict::SetAside, place, fault.evidence, std::move(finding));
  }
  rewrite(exam.draft, config, fault.evidence);
  if (config.cure == Cure::Unchain) {
    finding.fix = "removes just that entry, and sets the original aside";
    return exam.repairable(Verdict::Unchained, place, fault.evidence, std::move(finding));
  }
  const bool renamed = config.cured_name != place.path.name();
  finding.fix =
      renamed ? "renames it to " + config.cured_name : "removes that mark, and sets the original aside";
  exam.repairable(renamed ? Verdict::SetAside : Verdict::Updated, place, fault.evidence, std::move(finding));
  if (renamed)
    exam.draft.say(Verdict::Created, place.parent() / config.cured_name,
                   "the new name of " + place.path.name());
}

void warn_of_what_was_not_checked(Examination& exam) {
  for (const auto& [path, credential] : exam.evidence->kubeconfigs) {
    if (credential.state != Credential::Unproven) continue;
    exam.draft.warnings.push_back(
        fmt::format("the credential in {} was not checked: {}", path.str(), credential.detail));
  }
  std::ranges::copy(exam.evidence->agents.doubts, std::back_inserter(exam.draft.warnings));
}

}  // namespace

void check_configs(Examination& exam) {
  const NodeDirs& dirs = exam.evidence->survey.dirs;
  Diagnoses configs;
  for (const Config& config : configs_of(exam.draft)) configs.push_back(diagnose(exam, config.place));
  const auto can_return = [](const auto& renamed) { return renamed.second.obstacle.empty(); };
  keep_the_network(*exam.evidence, configs);
  keep_what_gave_way_to_a_sample(configs);
  keep_delegates(configs);
  keep_the_last_hope(configs, dirs,
                     exam.evidence->request.wants("renamed") &&
                         std::ranges::any_of(renamed_by_the_departed(exam), can_return));
  keep_delegates(configs);  // The last hope may have one.

  // Before any repair is drafted, since that would change what the runtime does.
  std::vector<Finding> effects;
  for (std::size_t rank = 0; rank < configs.size(); ++rank)
    effects.push_back(effect_of_a_fault(exam, configs, rank));
  std::set<HostPath> treated_parts;  // Two lists with one network name share theirs.
  for (std::size_t rank = 0; rank < configs.size(); ++rank) {
    const Diagnosis& config = configs[rank];
    treat(exam, config, effects[rank]);
    for (const Diagnosis& part : config.faulty_parts) {
      if (!treated_parts.insert(part.place.path).second) continue;
      treat(exam, part,
            {.effect = fmt::format("containerd since 2.1 and CRI-O load it with {}; {}",
                                   config.place.path.name(), effects[rank].effect),
             .harm = dirs.loads_parts ? effects[rank].harm : std::min(effects[rank].harm, Harm::Unknown)});
    }
  }
  std::set<std::string> called;
  for (const Diagnosis& config : configs) {
    called.insert(config.needs.certain.begin(), config.needs.certain.end());
    for (const std::string& plugin : plugins_run_for(exam.draft, config.place)) called.insert(plugin);
  }
  check_spare_plugins(exam, called);
  warn_of_what_was_not_checked(exam);
}

}  // namespace hosthook::doctor
