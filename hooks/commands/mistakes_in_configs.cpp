#include <algorithm>
#include <cctype>
#include <map>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "cni/config.hpp"
#include "commands/mistakes.hpp"

namespace hosthook {
namespace {

constexpr std::string_view kTemplateOpens = "{{";
constexpr const char* kUnrendered = "it has a {{ }} that no template engine has filled in";

bool has_template(std::string_view text) {
  const std::size_t opens = text.find(kTemplateOpens);
  return opens != std::string_view::npos && text.find("}}", opens) != std::string_view::npos;
}

std::string without_json_strings(std::string_view text) {
  std::string rest;
  for (std::size_t at = 0; at < text.size();) {
    rest += text[at];
    at = text[at] == '"' ? skip_json_string(text, at) : at + 1;
  }
  return rest;
}

/// libcni loads a config with any name, but sets up no pod with it.
bool is_network_name(const std::string& name) {
  const auto is_alphanumeric = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
  const auto is_allowed = [&](char c) { return is_alphanumeric(c) || c == '_' || c == '.' || c == '-'; };
  return !name.empty() && is_alphanumeric(name.front()) && std::ranges::all_of(name, is_allowed);
}

/// True for a JSON object that makes no attempt at being a CNI config. Runtimes read keys in any case.
bool is_other_json(const std::string& text) {
  const Json json = cni::parse_config(text).value_or(Json{});
  if (!json.is_object()) return false;
  for (const auto& [key, value] : json.items()) {
    for (const char* own : {"type", "plugins", "cniVersion"}) {
      if (boost::iequals(key, own)) return false;
    }
  }
  return true;
}

bool has_variable_in_a_key(const Json& json) {
  if (!json.is_structured()) return false;
  bool found = false;
  for (const auto& [key, value] : json.items())
    found = found || key.find("${") != std::string::npos || has_variable_in_a_key(value);
  return found;
}

class ConfigReview {
 public:
  using Weight = Mistake::Weight;

  ConfigReview(const Payload& payload, const Surroundings& around) : around_{&around} {
    for (const PayloadPath& file : paths_in(payload)) {
      files_.emplace(file.path, file);
      const std::optional<Prerequisite>& when = file.rule->when;
      if (when && around.is_bin_dir(file.path.parent())) waiting_plugins_[file.path.name()] = *when;
    }
  }

  std::vector<Mistake> run() && {
    for (const auto& [path, file] : files_) {
      if (!cni::is_config_name(path.name())) continue;
      if (around_->is_net_dir(path.parent())) review_config(file);
      if (const std::string* text = file.text()) review_waiting(file, *text);
    }
    return std::move(mistakes_);
  }

 private:
  void note(const PayloadPath& file, Weight weight, const std::string& what) {
    mistakes_.push_back(Mistake::at(file.rule->where.line, weight, file.path.str() + ' ' + what));
  }

  /// The file of the recipe's that a path leads to. Null if it leads elsewhere.
  [[nodiscard]] const PayloadPath* followed(HostPath path) const {
    for (int hops = 0; hops < limits::kSymlinkHops && files_.contains(path); ++hops) {
      const PayloadPath& file = files_.at(path);
      if (file.item->image->content.kind != FileType::Symlink) return &file;
      path = path.parent().follow(file.item->image->content.target);
    }
    return nullptr;
  }

  /// Null if there is none to judge.
  const std::string* text_of(const PayloadPath& config) {
    const PayloadPath* file = followed(config.path);
    if (file != nullptr && file->rule->source == FileRule::Source::Kubeconfig) {
      note(config, Weight::Fatal,
           "is a kubeconfig, but runtimes take a file with such a name for a CNI config");
      return nullptr;
    }
    const std::string* text = file != nullptr ? file->text() : nullptr;
    if (text == nullptr && config.item->image->content.kind == FileType::Symlink)
      note(config, Weight::Unchecked, "is a symlink, and the config that it leads to was not read");
    if (text == nullptr || cni::beyond_our_limits(*text)) return nullptr;  // Not broken (rule 15).

    const std::string bare = without_json_strings(*text);
    if (!around_->has_stand_ins || has_template(bare) || bare.find(kStandInOpens) == std::string::npos)
      return text;
    note(config, Weight::Unchecked, "may or may not be valid JSON, since it has a variable that is not set");
    return nullptr;
  }

  /// Tells whether a runtime can load the file by itself. `weight` is that of one which it cannot.
  bool review_text(const PayloadPath& file, const std::string& text, Weight weight) {
    const std::string name = file.path.name();
    if (const auto defect = cni::defect(name, text)) {
      note(file, weight,
           "is a config that no runtime loads: " +
               (has_template(without_json_strings(text)) ? kUnrendered : *defect));
      return false;
    }
    if (std::ranges::any_of(cni::types_in(name, text), has_template)) {
      note(file, weight, fmt::format("names no plugin: {}", kUnrendered));
    } else if (has_template(text)) {
      note(file, Weight::Doubtful, fmt::format("may not work: {}", kUnrendered));
    }
    return true;
  }

  [[nodiscard]] bool follows_a_loadable_config(const HostPath& config) const {
    const auto is_one = [&](const auto& item) {
      const HostPath& path = item.first;
      const PayloadPath* file = followed(path);
      const std::string* text = file != nullptr ? file->text() : nullptr;
      return path.parent() == config.parent() && path.name() < config.name() && text != nullptr &&
             is_loadable_config(path.name(), *text);
    };
    return std::ranges::any_of(files_, is_one) || around_->has_config_before(config);
  }

  void review_config(const PayloadPath& config) {
    const std::string* text = text_of(config);
    if (text == nullptr) return;
    // A product may keep its settings there, and no runtime gets that far.
    const bool is_harmless = is_other_json(*text) && follows_a_loadable_config(config.path);
    const Weight weight = is_harmless ? Weight::Doubtful : Weight::Fatal;
    if (!review_text(config, *text, weight)) return;
    const std::string network = cni::needs_of(*text).network;
    if (!is_network_name(network) && network.find('{') == std::string::npos) {
      note(
          config, Weight::Doubtful,
          "would fail every pod: its 'name' must be a letter or digit, then letters, digits or any of _ . -");
    }
    const std::string parts = cni::parts_dir(config.path.name(), *text);
    const bool has_parts = !parts.empty() && review_parts(config.path.parent() / parts);
    if (!has_parts && cni::types_in(config.path.name(), *text).empty())
      note(config, weight, "is a config that no runtime loads: it has no 'plugins' list");
  }

  /// A config waits with the plugins that it calls, and a file can wait for only one thing.
  void review_waiting(const PayloadPath& config, const std::string& text) {
    std::optional<Prerequisite> when = config.rule->when;
    for (const std::string& name : cni::needs_of(text).certain) {
      const auto plugin = waiting_plugins_.find(name);
      if (plugin == waiting_plugins_.end()) continue;
      if (when && when != plugin->second)
        note(config, Weight::Fatal,
             fmt::format("calls the plugin {}, whose 'when' differs from that of this config or of another "
                         "plugin in it; give them all the same 'when'",
                         name));
      when = plugin->second;
    }
  }

  /// Tells whether there may be any. Older runtimes pass over these files, so their mistakes are not fatal.
  bool review_parts(const HostPath& dir) {
    bool found = around_->has_parts(dir) || (files_.contains(dir) && files_.at(dir).item->unlisted);
    for (const auto& [path, file] : files_) {
      if (!cni::is_part_name(path.str()) || path.parent() != dir) continue;
      found = true;
      if (const std::string* text = text_of(file)) review_text(file, *text, Weight::Doubtful);
    }
    return found;
  }

  const Surroundings* around_;
  std::map<HostPath, PayloadPath> files_;
  std::map<std::string, Prerequisite> waiting_plugins_;
  std::vector<Mistake> mistakes_;
};

}  // namespace

bool is_loadable_config(const std::string& name, const std::string& text) {
  return cni::is_config_name(name) && !cni::defect(name, text) && !cni::types_in(name, text).empty();
}

std::vector<Mistake> mistakes_in_configs(const Payload& payload, const Surroundings& around) {
  std::vector<Mistake> mistakes = ConfigReview{payload, around}.run();
  for (const ChainEntry& entry : payload.recipe.chain) {
    if (has_template(entry.json))
      mistakes.push_back({.where = "chain",
                          .what = fmt::format("the entry for {} may not work: {}", entry.type, kUnrendered)});
    if (has_variable_in_a_key(Json::parse(entry.json)))
      mistakes.push_back(
          {.where = "chain",
           .what = fmt::format("the entry for {} may not work: a variable in a key is not filled in",
                               entry.type)});
  }
  return mistakes;
}

}  // namespace hosthook
