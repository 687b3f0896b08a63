#include "commands/check.hpp"

#include <algorithm>
#include <cerrno>
#include <map>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "cni/config.hpp"
#include "commands/mistakes.hpp"
#include "host/executable.hpp"
#include "host/local.hpp"

namespace hosthook {
namespace {

/// Judges a recipe as if it were for a node with the usual directories.
class RecipeCheck {
 public:
  using Weight = Mistake::Weight;

  std::string name;
  std::vector<Mistake> mistakes;

  Result<> run(const std::string& source) {
    const std::string text = TRY(read_recipe(source));
    const Recipe recipe = TRY(parse_recipe(text, source, variables()));
    name = recipe.name;
    const Payload payload = TRY(load_what_is_here(recipe));

    // Every distribution's net dir ends in one of these ways.
    const auto is_net_dir = [](const HostPath& dir) {
      return dir.str().ends_with("/cni/net.d") || dir.str().ends_with("/args/cni-network");
    };
    add(mistakes_in_configs(payload, {.is_bin_dir = [&](const HostPath& dir) { return dir == bin_dir_; },
                                      .is_net_dir = is_net_dir,
                                      .has_parts = [](const HostPath& /*dir*/) { return false; },
                                      .has_config_before = [](const HostPath& /*config*/) { return false; },
                                      .has_stand_ins = !unset_.empty()}));
    add(mistakes_in_patterns(recipe));

    // An install finds the rest while it plans.
    const std::vector<PayloadPath> files = paths_in(payload);
    check_places(recipe, files);
    std::set<std::string> called;
    for (const ChainEntry& entry : recipe.chain) called.insert(entry.type);
    for (const PayloadPath& file : files) {
      if (cni::is_config_name(file.path.name()) && is_net_dir(file.path.parent()))
        called.merge(check_config(file));
    }
    check_plugins(recipe, files, called);
    return {};
  }

 private:
  void add(std::vector<Mistake> more) { std::ranges::move(more, std::back_inserter(mistakes)); }
  void note(int line, Weight weight, std::string what) {
    mistakes.push_back(Mistake::at(line, weight, std::move(what)));
  }

  Variables variables() {
    const auto on_unset = [this](const std::string& variable, int line) {
      if (unset_.insert(variable).second)
        note(line, Weight::Unchecked, fmt::format("the environment variable {} is not set here", variable));
    };
    return {.bin_dir = bin_dir_,
            .net_dir = net_dir_,
            .kubelet_dir = HostPath::literal(kDefaultKubeletDir),
            .environment = local::environment,
            .on_unset = on_unset};
  }

  /// A kubeconfig is made in a pod, and a source may exist only in an image.
  Result<Payload> load_what_is_here(const Recipe& recipe) {
    Recipe at_hand = recipe;
    std::vector<std::size_t> unread;
    for (std::size_t index = 0; index < at_hand.files.size(); ++index) {
      FileRule& rule = at_hand.files[index];
      if (rule.source != FileRule::Source::Kubeconfig && !lacks_its_source(rule, recipe.origin)) continue;
      rule.source = FileRule::Source::Content;
      unread.push_back(index);
    }
    Payload payload = TRY(payload_of(std::move(at_hand)));
    payload.recipe = recipe;
    for (const std::size_t index : unread) payload.items[index].front().unlisted = true;
    return payload;
  }

  bool lacks_its_source(const FileRule& rule, const std::string& origin) {
    if (rule.source != FileRule::Source::From) return false;
    const std::string path = local::beside(origin, rule.value);
    const auto opened = local::open_regular(path);
    const int number = opened ? 0 : opened.error().os_errno;
    if (number != ENOENT && number != ENOTDIR && number != EACCES) return false;
    note(rule.where.line, Weight::Unchecked,
         fmt::format("{}, the source of {}, cannot be read here: {}", path, rule.where.path.str(),
                     opened.error().cause));
    return true;
  }

  void check_place(const HostPath& path, int line, bool may_be_a_directory) {
    const HostPath state = HostPath::literal(kDefaultStateDir);
    if (state.contains(path)) note(line, Weight::Fatal, path.str() + " is in the state directory");
    if (!may_be_a_directory && (path.contains(bin_dir_) || path.contains(net_dir_) || path.contains(state)))
      note(line, Weight::Fatal, path.str() + " has to stay a directory");
  }

  void check_places(const Recipe& recipe, const std::vector<PayloadPath>& files) {
    std::map<HostPath, int> lines_of_files;
    for (const auto& [path, rule, item] : files) {
      const bool may_be_a_directory = item->image->content.kind == FileType::Directory ||
                                      (item->unlisted && rule->source == FileRule::Source::From);
      check_place(path, rule->where.line, may_be_a_directory);
      if (!may_be_a_directory) lines_of_files.emplace(path, rule->where.line);
    }
    std::set<HostPath> seen;
    for (const auto& [path, rule, item] : files) {
      for (HostPath at = seen.insert(path).second ? path.parent() : path; !at.is_root(); at = at.parent()) {
        if (lines_of_files.contains(at))
          note(rule->where.line, Weight::Fatal,
               fmt::format("{} is at or below the file of line {}", path.str(), lines_of_files.at(at)));
      }
    }
    for (const GeneratedRule& rule : recipe.generated) check_place(rule.where.path, rule.where.line, false);
    for (const SocketRule& rule : recipe.sockets) check_place(rule.where.path, rule.where.line, false);
  }

  /// Returns the plugins that it calls.
  std::set<std::string> check_config(const PayloadPath& config) {
    const auto refuse = [&](const std::string& why) {
      note(config.rule->where.line, Weight::Fatal, fmt::format("{} {}", config.path.str(), why));
    };
    if (std::holds_alternative<LocalSource>(config.item->image->source))
      refuse(fmt::format("is larger than {} MiB, so hosthook could not read it back",
                         limits::kConfigBytes / limits::kMiB));
    const std::string* text = config.text();
    if (text == nullptr) return {};
    if (const auto why = cni::beyond_our_limits(*text)) refuse("cannot be installed: " + *why);
    if (const auto why = cni::defect_since_1_1(config.path.name(), *text))
      refuse("is not loaded by a runtime that knows CNI 1.1: " + *why);
    return cni::needs_of(*text).certain;
  }

  void check_plugins(const Recipe& recipe, const std::vector<PayloadPath>& files,
                     const std::set<std::string>& called) {
    std::set<std::string> placed;
    for (const PayloadPath& file : files) {
      if (file.path.parent() != bin_dir_ || !called.contains(file.path.name())) continue;
      placed.insert(file.path.name());
      if (const auto defect = defect_as_a_plugin(file))
        note(file.rule->where.line, Weight::Fatal, fmt::format("the plugin {} {}", file.path.str(), *defect));
    }
    for (const std::string& plugin : called) {
      if (placed.contains(plugin)) continue;
      const bool is_chained = std::ranges::count(recipe.chain, plugin, &ChainEntry::type) != 0;
      mistakes.push_back(
          {.weight = Weight::Unchecked,
           .where = is_chained ? "chain" : "files",
           .what = fmt::format("the recipe places no plugin {}, so {} until the node has one", plugin,
                               is_chained ? "its entry will wait" : "the config that calls it will fail")});
    }
  }

  /// A source's bytes are not judged, since they may be for another architecture than this machine's.
  static std::optional<std::string> defect_as_a_plugin(const PayloadPath& file) {
    const Content& content = file.item->image->content;
    if (content.kind != FileType::File || (file.item->unlisted && !file.rule->mode)) return std::nullopt;
    if ((content.mode & 0111U) == 0) return R"(is not executable; give it the mode "0755")";
    const std::string* text = file.text();
    if (text == nullptr || text->starts_with(kStandInOpens)) return std::nullopt;
    return read_program_head(*text, text->size()).defect;
  }

  HostPath bin_dir_ = HostPath::literal(kDefaultBinDir);
  HostPath net_dir_ = HostPath::literal(kDefaultNetDir);
  std::set<std::string> unset_;
};

}  // namespace

Report check_recipe(const std::string& source) {
  RecipeCheck check;
  const Result<> read = check.run(source);
  Report report{.command = "check", .name = check.name, .note = "no mistakes"};
  std::vector<std::string> refused;
  for (const Mistake& mistake : check.mistakes) {
    const bool unchecked = mistake.weight == Mistake::Weight::Unchecked;
    if (!unchecked) refused.push_back(mistake.text());
    report.lines.push_back({.verdict = unchecked ? Verdict::Skipped : Verdict::Blocked,
                            .reason = (unchecked ? "not checked: " : "") + mistake.what,
                            .object = Object{.kind = "recipe", .name = mistake.where}});
  }
  if (!read) {
    report.error = read.error();
  } else if (!refused.empty()) {
    report.error = {.code = Errc::BadInput,
                    .what = fmt::format("the recipe {} has {}", source, counted(refused.size(), "mistake")),
                    .cause = refused.front(),
                    .remedy = "correct the recipe, then run again"};
  }
  return report;
}

}  // namespace hosthook
