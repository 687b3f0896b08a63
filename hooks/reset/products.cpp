// What was installed, with a record or without.

#include <algorithm>

#include <fmt/format.h>

#include "commands/command_line.hpp"
#include "observe/locator.hpp"
#include "observe/surveyor.hpp"
#include "recipe/built_in.hpp"
#include "reset/steps.hpp"

namespace hosthook::reset {
namespace {

struct Traces {
  std::vector<Place> files;
  std::vector<Line> unreadable;
  bool conclusive = false;  ///< Its config is among them, or its own binary.
};

Result<Traces> find_traces(const Node& node, const Recipe& product) {
  const Wanted wanted = TRY(locate_only<GeneratedKind>(product, node));
  const Survey seen = TRY(survey(node, {}, {}, wanted));
  const auto bears = [&](const HostPath& path, const Signature& signature) {
    const auto text = seen.disk.texts.find(path);
    return text != seen.disk.texts.end() && text->second && cni::bears(*text->second, signature);
  };
  Traces traces;
  for (const auto& [path, pattern] : wanted.generated) {
    const bool binary = std::ranges::count(node.dirs.searched, path.parent(), &Place::path) != 0;
    for (const Place& match : TRY(Result<Matches>{seen.disk.matches.at(path)}).paths) {
      const auto text = seen.disk.texts.find(match.path);
      auto doubt = seen.doubt(product.name, match);
      if (!pattern.signature.empty() && text != seen.disk.texts.end() && !text->second)
        doubt = text->second.error().cause;
      if (doubt) {
        traces.unreadable.push_back({.verdict = Verdict::Unknown,
                                     .place = match,
                                     .reason = fmt::format("it may be {}'s: {}", product.name, *doubt)});
      }
      if (!seen.disk.at(match.path).movable()) continue;
      if (!pattern.signature.empty() && !bears(match.path, pattern.signature)) continue;
      traces.files.push_back(match);
      traces.conclusive = traces.conclusive || binary || !pattern.signature.empty();
    }
  }
  for (const ChainEntry& entry : product.chain) {
    for (const auto& [path, text] : seen.disk.texts)
      traces.conclusive =
          traces.conclusive || (seen.is_config(path) && bears(path, {.plugins = {entry.type}}));
  }
  return traces;
}

}  // namespace

std::string only_reported(const Pass& pass, const std::string& product) {
  return fmt::format("it looks like {0}'s, but no config or binary of {0} was here; to remove it: {1}",
                     product, command_line(pass.options.node, {"uninstall", product, "--adopt"}));
}

Result<Outset> observe_outset(const Driver& driver) {
  const Node& node = *driver.node;
  Outset outset;
  TRY(driver.read_ledger());  // A damaged manifest stops the run before anything changes (rule 10).
  for (const Recipe& product : built_in_recipes(variables_of(node.dirs))) {
    if (TRY(find_traces(node, product)).conclusive) outset.products.insert(product.name);
  }
  const Survey seen = TRY(survey(node, {}, Focus{}, {}));
  for (const auto& [path, text] : seen.disk.texts) {
    if (text && seen.is_config(path)) outset.bridges.merge(cni::needs_of(*text).bridges);
  }
  for (CachedConfig& cache : read_results(node)) {
    if (cache.needs) outset.bridges.merge(cache.needs->bridges);
  }
  return outset;
}

Result<> remove_installations(Pass& pass) {
  for (const auto& [name, manifest] : TRY(pass.driver().read_ledger())) pass.uninstall(name);
  return {};
}

Result<> remove_products(Pass& pass) {
  for (const Recipe& product : built_in_recipes(variables_of(pass.node->dirs))) {
    if (!pass.outset->products.contains(product.name)) {
      const Traces traces = TRY(find_traces(*pass.node, product));
      std::ranges::copy(traces.unreadable, std::back_inserter(pass.report.lines));
      for (const Place& file : traces.files)
        pass.report.lines.push_back(
            {.verdict = Verdict::Stale, .place = file, .reason = only_reported(pass, product.name)});
      continue;
    }
    // Its network goes under the same record as its files, which are the only evidence for it (rule 1).
    pass.uninstall(product.name, TRY(load_payload(product.name, *pass.node, true)));
  }
  return {};
}

Result<> finish_uninstalls(Pass& pass) {
  if (pass.options.dry_run || (!pass.wants("installations") && !pass.wants("products"))) return {};
  for (const auto& [name, manifest] : TRY(pass.driver().read_ledger())) {
    if (manifest.phase == Phase::Uninstalling &&
        (pass.wants("installations") || pass.outset->products.contains(name)))
      pass.uninstall(name);
  }
  return {};
}

}  // namespace hosthook::reset
