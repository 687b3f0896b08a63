#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cli/render.hpp"

namespace hosthook {
namespace {

/// One very long path should not push every reason off the screen.
constexpr std::size_t kWidestColumn = 64;
constexpr std::size_t kMostSeparateNodes = 10;
constexpr std::size_t kMostNamesInGroup = 5;

class Page {
 public:
  explicit Page(bool colour) : colour_{colour} {}

  std::string text;

  void line(std::string_view words) { text += printable(words) + '\n'; }

  void pods(const std::vector<std::string>& names, const char* fate) {
    if (!names.empty())
      line(fmt::format("{} {}: {}", counted(names.size(), "pod"), fate, fmt::join(names, ", ")));
  }

  void table(const std::vector<NodeRow>& rows) {
    if (rows.size() > kMostSeparateNodes) return grouped(rows);
    std::size_t width = 0;
    for (const NodeRow& row : rows) width = std::max(width, row.node.size());
    for (const NodeRow& row : rows) entry(row, row.node, width);
  }

  void table(const std::vector<Line>& lines, const char* indent = "  ") {
    std::size_t width = 0;
    for (const Line& row : lines) {
      const std::size_t size = printable(row.label()).size();
      if (size <= kWidestColumn) width = std::max(width, size);
    }
    for (const Line& row : lines) {
      const auto& [verdict, place, reason, finding, object, step] = row;
      std::string detail = reason;
      if (place.path != place.given)
        detail += fmt::format("{}(at {})", reason.empty() ? "" : " ", place.path.str());
      const std::string path = printable(row.label());
      text += indent + paint(to_string(verdict), needs_attention(verdict), is_change(verdict)) + "  ";
      text += detail.empty() ? path : fmt::format("{:<{}}  {}", path, width, printable(detail));
      text += '\n';
      if (!finding || !needs_attention(verdict)) continue;
      text += fmt::format("{0}{1:11}effect: {2}\n{0}{1:11}fix: {3}\n", indent, "", printable(finding->effect),
                          printable(finding->fix));
    }
  }

 private:
  void entry(const NodeRow& row, const std::string& label, std::size_t width) {
    text += fmt::format("  {}  {:<{}}  {}\n", paint(to_string(row.outcome), !row.settled(), true),
                        printable(label), width, printable(row.detail));
    if (row.probe) line(fmt::format("{:{}}{}", "", width + 15, row.probe->detail));
    for (const InstallationIdentity& each : row.installations) {
      line(fmt::format("      installed  {}, {}", each.name,
                       each.recipe_hash.empty() ? "with no recipe hash" : "recipe hash " + each.recipe_hash));
    }
    table(row.lines, "      ");
  }

  /// Nodes with the same result share an entry. The largest groups come first, so that the odd ones are in
  /// sight.
  void grouped(const std::vector<NodeRow>& rows) {
    std::map<std::string, std::vector<const NodeRow*>> by_result;
    for (const NodeRow& row : rows) {
      Page result{false};
      result.entry(row, "", 0);
      by_result[result.text].push_back(&row);
    }
    std::vector<std::vector<const NodeRow*>> groups;
    for (auto& [result, group] : by_result) groups.push_back(std::move(group));
    std::ranges::stable_sort(groups, std::greater{}, [](const auto& group) { return group.size(); });
    for (const auto& group : groups) {
      std::vector<std::string> names;
      names.reserve(group.size());
      for (const NodeRow* row : group) names.push_back(row->node);
      const std::string label = fmt::format("{} nodes ({})", group.size(), some_of(names, kMostNamesInGroup));
      entry(*group.front(), group.size() == 1 ? names.front() : label, 0);
    }
  }

  [[nodiscard]] std::string paint(std::string_view verdict, bool attention, bool change) const {
    std::string word = fmt::format("{:<9}", verdict);
    if (!colour_) return word;
    if (attention) return "\x1b[1;33m" + word + "\x1b[0m";
    return (change ? "\x1b[32m" : "\x1b[2m") + word + "\x1b[0m";
  }

  bool colour_;
};

std::string describe(const Primary& primary) {
  if (primary.config) {
    return "The runtime will use " + primary.config->str() +
           (primary.problem.empty() ? "" : ", but " + primary.problem);
  }
  if (!primary.problem.empty()) return "Which config the runtime will use is unknown: " + primary.problem;
  return "No config is in " + primary.net_dir.str() + ", so only host-network pods can start";
}

/// `doctor` shows every setting and `restore` none. Elsewhere only the CNI directories that were discovered
/// are news.
bool is_news(const Setting& setting, const ReportBody& body) {
  if (std::holds_alternative<DoctorBody>(body)) return true;
  return !std::holds_alternative<RestoreBody>(body) && setting.discovered && setting.name.starts_with("cni");
}

}  // namespace

std::string render_text(const Report& report, bool colour) {
  Page page{colour};
  if (const auto& answer = report.answer) {
    page.line(answer->text);
    if (!answer->command.empty()) page.line(fmt::format("{}: {}", answer->purpose, answer->command));
    page.line("");
  }
  for (const Setting& setting : report.settings) {
    if (is_news(setting, report.body))
      page.line(fmt::format("{:<12} {}  ({})", setting.name, setting.value, setting.source));
  }
  for (const InstallationStatus& installation : report.part<StatusBody>().installations) {
    page.line(fmt::format("{}: {}, updated {}", installation.identity.name, to_string(installation.phase),
                          installation.updated));
    page.table(installation.lines);
  }
  for (const StoredSet& set : report.part<RestoreBody>().sets) {
    page.line(fmt::format("{}: set aside for {} at {}", set.id, set.name, set.created));
    page.table(set.lines);
  }
  for (const std::string& step : report.part<ResetBody>().steps) {
    std::vector<Line> lines = report.lines;
    std::erase_if(lines, [&](const Line& line) { return line.step != step; });
    page.line(step + (lines.empty() ? ": nothing to do" : ":"));
    page.table(lines);
  }
  if (!std::holds_alternative<ResetBody>(report.body)) page.table(report.lines);
  page.table(report.part<ClusterBody>().nodes);
  for (const std::string& name : report.part<ClusterBody>().deleted_daemon_sets)
    page.line(fmt::format("The DaemonSet {} was deleted.", name));
  if (!report.leaves.empty()) page.line("What the recipe does not remove:");
  for (const std::string& sentence : report.leaves) page.line("  - " + sentence);
  for (const std::string& warning : report.warnings) page.line("Warning: " + warning);
  if (const auto& primary = report.primary) {
    page.line(describe(*primary));
    page.pods(primary->stranded, "cannot be stopped until the node has a CNI config again");
    page.pods(primary->restart, "must be restarted to leave the old network");
  }
  for (const auto& [purpose, command] : report.next) page.line(fmt::format("{}: {}", purpose, command));
  return std::move(page.text);
}

}  // namespace hosthook
