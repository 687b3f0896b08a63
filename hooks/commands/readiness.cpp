#include "commands/readiness.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "commands/faults.hpp"
#include "host/local.hpp"
#include "host/staged_file.hpp"

namespace hosthook {
namespace {

constexpr std::string_view kReadyAnswer = "ready\n";

std::string answer_for(const std::vector<std::string>& faults) {
  constexpr std::size_t kMostShown = 3;  // An Event holds about a kilobyte.
  if (faults.empty()) return std::string{kReadyAnswer};
  std::string answer;
  for (std::size_t index = 0; index < std::min(faults.size(), kMostShown); ++index)
    answer += fmt::format("not ready: {}\n", printable(faults[index]));
  if (faults.size() > kMostShown) answer += fmt::format("The log has {} more.\n", faults.size() - kMostShown);
  return answer;
}

/// A probe reads either the earlier answer or this one, and never half of one.
Result<> replace_answer(const std::string& file, const std::string& answer) {
  const std::string name = file.substr(file.rfind('/') + 1);
  const auto dir = std::make_shared<const Dir>(TRY(Dir::open_root(local::beside(file, "."))));
  TRY(dir->remove_file(name + ".tmp"));
  StagedFile staged = TRY(StagedFile::create(dir, name + ".tmp", name, {}));
  TRY(staged.file().write(answer));
  return staged.publish(true);
}

}  // namespace

Readiness::Readiness(RunOptions options, std::string file)
    : options_{std::move(options)}, file_{std::move(file)} {
  publish({});
}

void Readiness::update(const Payload& payload, const std::string& fingerprint) {
  if (fingerprint == fingerprint_ && (published_ == kReadyAnswer || !next_check_.passed())) return;
  fingerprint_ = fingerprint;
  next_check_ = Deadline{std::chrono::minutes{1}};
  const auto [faults, remarks] = find_faults(options_, payload);
  std::set<std::string> texts{remarks.begin(), remarks.end()};
  for (const std::string& fault : faults) texts.insert("not ready: " + fault);
  for (const std::string& text : texts) {
    if (!logged_.contains(text)) log::warn(text);
  }
  logged_ = std::move(texts);
  if (faults.empty() && published_ != kReadyAnswer && published_ != "") log::info("ready");
  publish(answer_for(faults));
}

void Readiness::publish(const std::string& answer) {
  if (published_ == answer) return;
  const auto replaced = file_.empty() ? Result<>{} : replace_answer(file_, answer);
  if (!replaced) log::error(replaced.error());
  published_ = replaced ? std::optional{answer} : std::nullopt;
}

Report ready(const std::string& ready_file) {
  Report report{.command = "ready"};
  if (ready_file.empty()) {
    report.error = {.code = Errc::BadInput,
                    .what = "cannot ask the watcher",
                    .cause = "--ready-file is missing",
                    .remedy = "give the file that install --watch was given"};
    return report;
  }
  // The kubelet asks as soon as the watcher starts, and would then wait a whole period before it asks again.
  std::string answer;
  for (const Deadline patience{std::chrono::seconds{5}};; patience.sleep(Duration{50})) {
    answer = local::read(ready_file, limits::kMiB).value_or("");
    if (!answer.empty() || patience.passed()) break;
  }
  report.body = Listing{.text = answer.empty() ? "not ready: the watcher has not answered yet\n" : answer,
                        .has_gaps = answer != kReadyAnswer};
  return report;
}

}  // namespace hosthook
