#include "doctor/diagnosis.hpp"

#include <algorithm>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "cni/plugin_list.hpp"
#include "cni/plugins.hpp"
#include "kinds/generated/plan.hpp"

namespace hosthook::doctor {
namespace {

/// A list whose first plugin is sound loses only its dead entries.
void look_at_entries(const Evidence& evidence, Diagnosis& config) {
  const std::string name = config.place.path.name();
  auto list = cni::PluginList::parse(config.text);
  if (!list || !cni::is_list_name(name) || !config.fault) return;
  std::set<std::string> dead;
  Fault all;
  for (std::size_t index = list->size(); index-- > 1;) {
    const ChainEntry& entry = list->at(index);
    const auto fault = fault_of_entry(evidence, entry.json);
    if (fault && fault->evidence == config.fault->evidence) config.fault = fault;
    if (!fault || !fault->is_fatal()) continue;
    dead.insert(entry.type);
    all = {.evidence = fault->evidence + (all.evidence.empty() ? "" : "; ") + all.evidence,
           .of_binary = all.of_binary || fault->of_binary};
    list->remove(index);
  }
  if (dead.empty()) return;
  const auto rest = fault_of(evidence, name, list->text());
  if (rest && rest->is_fatal()) return;
  config.fault = std::move(all);
  config.cure = Cure::Unchain;
  config.dead_entries = std::move(dead);
  config.cured_name = name;
  config.cured_text = list->text();
  config.faulty_once_cured = rest.has_value();
}

void judge_what_it_needs(const Evidence& evidence, Diagnosis& config) {
  config.fault = fault_of(evidence, config.place.path.name(), config.text);
  if (config.fault && config.fault->certain) look_at_entries(evidence, config);
}

/// True for what may well be a good config with a slip of the pen: it is whole, and its plugins are there.
bool looks_like_a_slip(const Evidence& evidence, const Config& config) {
  const auto is_at_hand = [&](const std::string& plugin) {
    const auto fault = plugin_fault(evidence, config.needs, plugin);
    return !fault || !fault->is_fatal();
  };
  const std::set<std::string>& plugins =
      config.needs.certain.empty() ? config.needs.plugins : config.needs.certain;
  return boost::trim_right_copy(config.text).ends_with('}') && !plugins.empty() &&
         std::ranges::all_of(plugins, is_at_hand);
}

/// For a config that no runtime loads. It is given up only if it would be of no use even when mended.
void judge_defect(const Examination& exam, Diagnosis& config, const std::string& defect) {
  Fault& fault = config.fault.emplace(Fault{.evidence = defect});
  const std::string name = config.place.path.name();
  Diagnosis mended = config;
  if (mended.text.starts_with(cni::kByteOrderMark)) mended.text.erase(0, cni::kByteOrderMark.size());
  const bool renamed = cni::defect(name, mended.text) && exam.draft.survey->is_config(config.place.path);
  if (renamed) mended.place = config.place.parent() / cni::name_of_the_other_form(name);
  if (cni::defect(mended.place.path.name(), mended.text) ||
      cni::types_in(mended.place.path.name(), mended.text).empty()) {
    if (looks_like_a_slip(*exam.evidence, config))
      fault.remedy = "correct the file by hand, or move it away if it is not wanted";
    return;
  }
  if (renamed && !exam.draft.view.at(mended.place.path).absent()) return;  // It has a successor already.
  judge_what_it_needs(*exam.evidence, mended);
  if (mended.fault && mended.fault->is_fatal() && mended.cure == Cure::SetAside) {
    fault = {.evidence = defect + "; besides, " + mended.fault->evidence,
             .of_binary = mended.fault->of_binary};
    return;
  }
  config.cure = Cure::Mend;
  config.cured_name = mended.place.path.name();
  config.cured_text = mended.text;
  config.faulty_once_cured = mended.fault.has_value();
}

/// Whether curing a config would take something from a product, or change a file that it keeps writing.
bool is_at_stake(const Recipe& product, const Diagnosis& config) {
  const auto is_its_own = [&](const std::string& type) { return is_plugin_of(product, type); };
  // Another product's dead entry is not for the config's owner to mend.
  if (config.cure == Cure::Unchain) return std::ranges::any_of(config.dead_entries, is_its_own);
  const auto names_it = [&](const GeneratedRule& rule) { return names_config(rule, config.place); };
  // A product that chains itself moves on to whichever config is next.
  const bool calls_it = config.cure == Cure::SetAside && product.chain.empty() &&
                        std::ranges::any_of(cni::types_in(config.place.path.name(), config.text), is_its_own);
  return calls_it || std::ranges::any_of(product.generated, names_it);
}

std::optional<std::string> running_owner(const Evidence& evidence, const Diagnosis& config) {
  for (const Recipe& product : evidence.products) {
    if (evidence.agents.running.contains(product.name) && is_at_stake(product, config)) return product.name;
  }
  return std::nullopt;
}

std::string obstacle_to_fixing(const Examination& exam, const Diagnosis& config, const Fault& fault) {
  const Survey& survey = exam.evidence->survey;
  if (const auto owner =
          recorded_owner(exam.draft, survey.stored.ledger, config.place, config.dead_entries)) {
    return fmt::format(
        "it belongs to the installation {0}; install that again, from a recipe that has all it calls, or run "
        "hosthook uninstall {0}",
        *owner);
  }
  if (fault.of_binary && survey.dirs.bin_is_a_guess)
    return "the bin dir is only a guess, since nothing says where this node's plugins are; give "
           "--cni-bin-dir, and --fix will repair this";
  if (!fault.remedy.empty()) return fault.remedy;
  if (const auto owner = running_owner(*exam.evidence, config))
    return fmt::format("restart or remove {0} first; {0} is running here, and relies on this config", *owner);
  const Seen& seen = survey.disk.at(config.place.path);
  // A run that only looks may have been given a read-only view of the node, as a worker is.
  const bool read_only = seen.read_only && exam.evidence->request.fix;
  if (!seen.movable() || read_only || (config.cure != Cure::SetAside && !seen.is(FileType::File)))
    return "it is mounted, read-only or a symlink, so mend it by hand";
  return {};
}

/// Of one file by itself. `chained` says that it is a part that follows other plugins.
Diagnosis diagnose_file(const Examination& exam, const Place& place, bool chained) {
  Diagnosis config{Config::at(exam.draft, place)};
  const auto text = exam.draft.text_after(place.path);
  const auto beyond_us = text && !*text ? text->error().cause : cni::beyond_our_limits(config.text);
  const auto defect = text ? cni::defect(place.path.name(), config.text) : "it leads to no regular file";
  config.parses = !beyond_us && !defect;
  if (beyond_us) {
    config.fault = {.evidence = *beyond_us, .certain = false};
  } else if (defect) {
    judge_defect(exam, config, *defect);
  } else if (chained) {
    config.fault = fault_of_entry(*exam.evidence, config.text);
  } else {
    judge_what_it_needs(*exam.evidence, config);
  }
  config.is_recorded =
      recorded_owner(exam.draft, exam.evidence->survey.stored.ledger, place, config.dead_entries).has_value();
  if (config.fault && config.fault->certain)
    config.obstacle = obstacle_to_fixing(exam, config, *config.fault);
  return config;
}

/// A part is like a chained entry, unless it is the network's first plugin. Its fault is then the config's
/// own.
void diagnose_parts(const Examination& exam, Diagnosis& config, const std::vector<Place>& parts,
                    bool only_parts) {
  for (const Place& file : parts) {
    const bool first_plugin = only_parts && &file == &parts.front();
    Diagnosis part = diagnose_file(exam, file, !first_plugin);
    if (!part.fault) continue;
    if (first_plugin && part.cure != Cure::Mend) {
      config.fault = part.fault;
      config.fault->evidence =
          fmt::format("its first plugin is in {}, and {}", file.given.str(), part.fault->evidence);
      config.obstacle = part.obstacle.empty() ? obstacle_to_fixing(exam, config, *part.fault) : part.obstacle;
      return;
    }
    if (!part.parses && part.obstacle.empty() && !exam.evidence->survey.dirs.loads_parts)
      part.obstacle =
          "containerd 1.7 and older do not load this file, so it may have another use; if not, move it away "
          "by hand";
    config.faulty_parts.push_back(std::move(part));
  }
}

}  // namespace

bool Diagnosis::will_work() const {
  const auto does_no_harm = [](const Diagnosis& part) {
    return part.will_be_cured() && !part.faulty_once_cured;
  };
  const bool sound = !fault || (will_be_cured() && cure != Cure::SetAside && !faulty_once_cured);
  return sound && !only_loopback && std::ranges::all_of(faulty_parts, does_no_harm);
}

Diagnosis diagnose(const Examination& exam, const Place& place) {
  Diagnosis config = diagnose_file(exam, place, false);
  config.only_loopback = is_only_loopback(exam.draft, place);
  if (!config.parses || (config.fault && config.cure == Cure::SetAside)) return config;
  const auto parts = parts_of(exam.draft, place);
  if (!parts) {
    config.fault = Fault::unreadable(parts.error());
    return config;
  }
  const std::size_t plugins = plugins_run_for(exam.draft, place).size();
  if (plugins == 0) {
    config.fault = {.evidence = "it has no plugins, in it or in a directory of its name"};
    config.obstacle = obstacle_to_fixing(exam, config, *config.fault);
  }
  diagnose_parts(exam, config, *parts, plugins == parts->size());
  if (const auto defect = defect_for_newer_runtimes(exam.draft, place); defect && !config.fault) {
    config.fault = {.evidence = *defect + ", which a runtime that knows CNI 1.1 refuses"};
    config.obstacle = "an older runtime, such as containerd 1.7, still loads it, so mend it by hand";
  }
  return config;
}

}  // namespace hosthook::doctor
