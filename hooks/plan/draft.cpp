#include "plan/draft.hpp"

namespace hosthook {
namespace {

Ledger ledger_with(Ledger ledger, const Manifest& manifest) {
  ledger.insert_or_assign(manifest.name, manifest);
  return ledger;
}

}  // namespace

Draft::Draft(const Survey& seen, std::string installation, Goal purpose, Ledger ledger, bool hide_entries)
    : Forecast{seen}, name{std::move(installation)}, goal{purpose}, ahead{std::move(ledger)}, after{ahead} {
  if (hide_entries) view = View{seen, ahead};
}

BareDraft::BareDraft(const Survey& seen, const Manifest& mine, Goal purpose)
    : Draft{seen, mine.name, purpose, ledger_with(seen.stored.ledger, mine), true} {
  bin_dir = mine_ahead().bin_dir.path;
}

FinalDraft::FinalDraft(BareDraft&& bare) : Draft{std::move(bare)} { view = view.unmasked(); }

void Draft::say(Verdict verdict, const Place& place, std::string reason) {
  lines.push_back({.verdict = verdict, .place = place, .reason = std::move(reason)});
}

}  // namespace hosthook
