// Stale configs: those that do not parse, or name a missing binary or kubeconfig, or a rejected credential.

#include <algorithm>

#include <fmt/format.h>

#include "cni/plugin_list.hpp"
#include "cni/plugins.hpp"
#include "doctor/checks.hpp"
#include "kinds/generated/plan.hpp"
#include "kinds/generated/plan_age.hpp"

namespace hosthook::doctor {
namespace {

struct Fault {
  std::string evidence;
  bool of_binary = false;
  bool certain = true;  ///< False if something could not be read.
};

std::optional<Fault> binary_fault(const Evidence& evidence, const cni::Needs& needs,
                                  const std::string& plugin) {
  Fault fault{.evidence = fmt::format("it calls {}, which is not in {}", plugin,
                                      evidence.survey.dirs.bin.given.str()),
              .of_binary = true};
  for (const HostPath& path : paths_for(plugin, needs, evidence.survey.dirs)) {
    if (const auto why = evidence.survey.missing_disk(path)) return Fault{.evidence = *why, .certain = false};
    const Result<bool>& found = evidence.binaries.at(path);
    if (found.value_or(false)) return std::nullopt;
    if (!found) fault = {.evidence = found.error().what + ": " + found.error().cause, .certain = false};
  }
  return fault;
}

/// Why a config, or one entry of a list, cannot work.
std::optional<Fault> fault_of(const Evidence& evidence, const std::string& text) {
  const cni::Needs needs = cni::needs_of(text);
  for (const std::string& kubeconfig : needs.kubeconfigs) {
    const HostPath path = evidence.survey.dirs.net.given.follow(kubeconfig);
    const auto& [state, detail] = evidence.kubeconfigs.at(path);
    if (!state) return Fault{.evidence = state.error().what + ": " + state.error().cause, .certain = false};
    if (*state == Credential::Missing)
      return Fault{.evidence = fmt::format("it names the kubeconfig {}, which is missing", path.str())};
    if (*state == Credential::Rejected)
      return Fault{.evidence = fmt::format("{} rejects the credential in {}", detail, path.str())};
  }
  for (const std::string& plugin : needs.certain) {
    if (auto fault = binary_fault(evidence, needs, plugin)) return fault;
  }
  return std::nullopt;
}

struct Diagnosis {
  Place place;
  std::string text;
  std::optional<Fault> fault;
  bool parses = false;
  /// If only chained entries are dead: their types, and the config without them.
  std::set<std::string> dead;
  std::string repaired;
  std::string obstacle;  ///< Why `--fix` leaves it.
  bool only_loopback = false;
  std::vector<Diagnosis> faulty_parts;  ///< Those that the network can do without.

  [[nodiscard]] bool will_be_set_aside() const {
    return fault && fault->certain && obstacle.empty() && dead.empty();
  }
  [[nodiscard]] bool can_take_over() const {
    return !only_loopback && (!fault || (!dead.empty() && obstacle.empty())) &&
           std::ranges::all_of(faulty_parts, &Diagnosis::will_be_set_aside);
  }
};

void find_dead_entries(const Evidence& evidence, Diagnosis& config) {
  auto list = cni::PluginList::parse(config.text);
  if (!list || !cni::is_list_name(config.place.path.str())) return;
  std::set<std::string> dead;
  Fault all;
  for (std::size_t index = list->size(); index-- > 1;) {
    const ChainEntry& entry = list->at(index);
    const auto fault = fault_of(evidence, entry.json);
    if (!fault || !fault->certain) continue;
    dead.insert(entry.type);
    all = {.evidence = fault->evidence + (all.evidence.empty() ? "" : "; ") + all.evidence,
           .of_binary = all.of_binary || fault->of_binary};
    list->remove(index);
  }
  if (dead.empty() || fault_of(evidence, list->text())) return;
  config.fault = std::move(all);
  config.dead = std::move(dead);
  config.repaired = list->text();
}

/// The product whose running writer keeps this config, or a dead entry of it.
std::optional<std::string> running_owner(const Evidence& evidence, const Diagnosis& config) {
  for (const Recipe& product : evidence.products) {
    if (!evidence.running.contains(product.name)) continue;
    const auto chains = [&](const ChainEntry& entry) { return config.dead.contains(entry.type); };
    // Another product's dead entry is not for the config's owner to mend, but its own or a reference plugin
    // is.
    const auto writes = [&](const GeneratedRule& rule) {
      const auto its_own = [&](const std::string& type) {
        return rule.signature.plugins.contains(type) || cni::plugin_facts().reference.contains(type);
      };
      return names_config(rule, config.place) &&
             (config.dead.empty() || std::ranges::any_of(config.dead, its_own));
    };
    if (std::ranges::any_of(product.chain, chains) || std::ranges::any_of(product.generated, writes))
      return product.name;
  }
  return std::nullopt;
}

std::string obstacle_to_fixing(const Examination& exam, const Diagnosis& config, const Fault& fault) {
  const Survey& survey = exam.evidence->survey;
  if (const auto owner = recorded_owner(exam.draft, survey.stored.ledger, config.place, config.dead)) {
    return fmt::format(
        "it belongs to the installation {0}; install that again, from a recipe that has all it calls, or run "
        "hosthook uninstall {0}",
        *owner);
  }
  if (const auto owner = running_owner(*exam.evidence, config)) {
    return fmt::format("{} is running here and writes it; restart or remove that first", *owner);
  }
  if (fault.of_binary && survey.dirs.bin_is_a_guess)
    return "the bin dir is only a guess; give --cni-bin-dir, and --fix will act";
  const Seen& seen = survey.disk.at(config.place.path);
  if (!seen.movable() || seen.read_only || (!config.dead.empty() && !seen.is(FileType::File))) {
    return "it is mounted, read-only or a symlink, so mend it by hand";
  }
  return {};
}

/// Of one file by itself.
Diagnosis diagnose_file(const Examination& exam, const Place& place) {
  Diagnosis config{.place = place};
  const auto text = exam.draft.text_after(place.path);
  if (text && !*text) {
    config.fault = {.evidence = text->error().cause, .certain = false};
    return config;
  }
  config.text = text.value_or("").value_or("");
  if (const auto why = cni::beyond_our_limits(config.text)) {
    config.fault = {.evidence = *why, .certain = false};
    return config;
  }
  const auto defect = text ? cni::defect(place.path.name(), config.text) : "it leads to no regular file";
  config.parses = !defect;
  config.fault = defect ? Fault{.evidence = *defect} : fault_of(*exam.evidence, config.text);
  if (!config.fault || !config.fault->certain) return config;
  if (config.parses) find_dead_entries(*exam.evidence, config);
  config.obstacle = obstacle_to_fixing(exam, config, config.fault.value_or(Fault{}));
  return config;
}

/// A part is like a chained entry, unless it is the network's first plugin. Its fault is then the config's
/// own.
Diagnosis diagnose(const Examination& exam, const Place& place) {
  Diagnosis config = diagnose_file(exam, place);
  const auto plugins = plugins_run_for(exam.draft, place);
  config.only_loopback = std::ranges::all_of(plugins, [](const std::string& type) {
    return cni::plugin_facts().called_for_every_pod.contains(type);
  });
  if (!config.parses || (config.fault && config.dead.empty())) return config;
  const auto parts = parts_of(exam.draft, place);
  if (!parts) {
    config.fault = {.evidence = parts.error().what + ": " + parts.error().cause, .certain = false};
    return config;
  }
  if (plugins.empty()) {
    config.fault = {.evidence = "it has no plugins, in it or in a directory of its name"};
    config.obstacle = obstacle_to_fixing(exam, config, *config.fault);
  }
  for (const Place& file : *parts) {
    Diagnosis part = diagnose_file(exam, file);
    if (!part.fault) continue;
    if (&file == &parts->front() && plugins.size() == parts->size()) {
      config.fault = part.fault;
      config.fault->evidence =
          fmt::format("its first plugin is in {}, and {}", file.given.str(), part.fault->evidence);
      config.obstacle = part.obstacle.empty() ? obstacle_to_fixing(exam, config, *part.fault) : part.obstacle;
      return config;
    }
    if (!part.parses && part.obstacle.empty() && !exam.evidence->survey.dirs.loads_parts)
      part.obstacle =
          "a runtime as old as containerd 1.7 does not load it, so it may have another use; move it by hand";
    config.faulty_parts.push_back(std::move(part));
  }
  if (const auto defect = defect_for_newer_runtimes(exam.draft, place); defect && !config.fault) {
    config.fault = {.evidence = *defect + ", which a runtime that knows CNI 1.1 refuses"};
    config.obstacle = "an older runtime, such as containerd 1.7, still loads it, so mend it by hand";
  }
  return config;
}

void treat(Examination& exam, const Diagnosis& config, const Fault& fault, const std::string& effect) {
  const Place& place = config.place;
  if (!fault.certain) return exam.unknown(place, fault.evidence);
  if (!config.obstacle.empty())
    return exam.report(Verdict::Stale, place, fault.evidence, effect, config.obstacle);
  if (config.dead.empty()) {
    exam.set_aside(place, fault.evidence);
    return exam.repairable(Verdict::SetAside, place, fault.evidence, effect, "sets it aside");
  }
  const Image original = exam.draft.view.image(place);
  const Image image = edited(original, config.repaired);
  exam.draft.edit({.place = place,
                   .image = image,
                   .warrant = exam.draft.set_aside(place, original, fault.evidence, image.content.sha256)});
  carry_age(exam.draft, place.path, exam.draft.view.at(place.path).file, place.path, image.content);
  exam.repairable(Verdict::Unchained, place, fault.evidence, effect,
                  "removes just that entry, and sets the original aside");
}

/// A primary that parses still lets running pods be deleted, so it goes only if another can take over.
void keep_the_last_hope(std::vector<Diagnosis>& configs, const NodeDirs& dirs,
                        bool renamed_config_can_return) {
  const auto next = std::ranges::find_if_not(configs, &Diagnosis::will_be_set_aside);
  // A runtime that is told its network waits for that one, and takes no other.
  const auto is_allowed = [&] {
    return dirs.default_network.empty() || cni::needs_of(next->text).network == dirs.default_network;
  };
  if (next != configs.end() ? next->can_take_over() && is_allowed() : renamed_config_can_return) return;
  const auto primary =
      std::find_if(configs.begin(), next, [](const Diagnosis& config) { return config.parses; });
  if (primary != next)
    primary->obstacle = "no working config would take over; restore what is missing, or install a network";
}

/// For the config at this place in the runtime's order.
std::string effect_of_a_fault(const Examination& exam, const Place& config, std::size_t rank) {
  if (reason_to_skip(exam.draft, config)) return "the runtime passes over it";
  if (rank == 0) return "it is the primary, so new pods cannot start";
  if (rank < exam.evidence->survey.dirs.configs_loaded)
    return "max_conf_num makes pods join it too, so new pods cannot start";
  return "none now, but new pods would fail if it came to be the primary";
}

}  // namespace

void check_configs(Examination& exam) {
  const NodeDirs& dirs = exam.evidence->survey.dirs;
  const auto places = configs_in_runtime_order(exam.draft, dirs.net);
  if (!places) return exam.unknown(dirs.net, places.error().cause);
  std::vector<Diagnosis> configs;
  for (const Place& place : *places) configs.push_back(diagnose(exam, place));
  const auto can_return = [](const auto& renamed) { return renamed.second.obstacle.empty(); };
  keep_the_last_hope(
      configs, dirs,
      exam.evidence->wants("renamed") && std::ranges::any_of(renamed_by_the_departed(exam), can_return));

  // Before any repair is drafted, since that would change what the runtime does.
  std::vector<std::string> effects;
  for (const Diagnosis& config : configs)
    effects.push_back(effect_of_a_fault(exam, config.place, effects.size()));
  std::set<HostPath> treated_parts;  // Two lists with one network name share theirs.
  for (std::size_t index = 0; index < configs.size(); ++index) {
    const Diagnosis& config = configs[index];
    if (config.fault) treat(exam, config, *config.fault, effects[index]);
    for (const Diagnosis& part : config.faulty_parts) {
      if (!treated_parts.insert(part.place.path).second) continue;
      treat(exam, part, part.fault.value_or(Fault{}),
            fmt::format("containerd since 2.1 and CRI-O load it with {}; {}", config.place.path.name(),
                        effects[index]));
    }
  }
  for (const auto& [path, credential] : exam.evidence->kubeconfigs) {
    if (credential.state != Credential::Unproven) continue;
    exam.draft.warnings.push_back(
        fmt::format("the credential in {} was not checked: {}", path.str(), credential.detail));
  }
}

}  // namespace hosthook::doctor
