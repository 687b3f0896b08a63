#include "pkgdb/release.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "pkgdb/words.hpp"

namespace hosthook::pkgdb {
namespace {

void add_exact_dependencies(std::string_view field, Release& release) {
  for (const std::string_view item : split(field, ',')) {
    const auto words = words_of(item, " ()");
    if (words.size() == 3 && words[1] == "=" && item.find('|') == std::string_view::npos)
      release.exact[std::string{words[0].substr(0, words[0].find(':'))}] = words[2];
  }
}

void set_field(Paragraph& paragraph, std::string_view key, std::string_view value) {
  if (key == "Package") paragraph.package = value;
  if (key == "Architecture") paragraph.architecture = value;
  if (key == "Version") paragraph.release.version = value.substr(value.starts_with("0:") ? 2 : 0);
  if (key == "Depends" || key == "Pre-Depends") add_exact_dependencies(value, paragraph.release);
  if (key != "Status") return;
  if (const auto words = words_of(value); words.size() == 3) {
    paragraph.selection = words[0];
    paragraph.state = words[2];
    paragraph.release.whole =
        words[1] == "ok" && (words[2] == "installed" || words[2].starts_with("triggers"));
    const bool leaving = words[0] == "deinstall" || words[0] == "purge";
    paragraph.release.torn = !leaving && (words[1] != "ok" || words[2] == "half-installed");
  }
}

/// The package that a requirement such as `kubelet(x86-64)` is for. Empty for `config(kubelet)` and the like.
std::string_view package_of(std::string_view capability) {
  const std::size_t bracket = capability.find('(');
  const bool plain = bracket == std::string_view::npos;
  return plain || capability.ends_with("-64)") || capability.ends_with("-32)") ? capability.substr(0, bracket)
                                                                               : "";
}

}  // namespace

std::vector<Paragraph> parse_paragraphs(std::string_view text) {
  std::vector<Paragraph> paragraphs(1);
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t colon = line.find(':');
    if (line.empty()) paragraphs.emplace_back();
    if (colon != std::string_view::npos)
      set_field(paragraphs.back(), line.substr(0, colon), trimmed(line.substr(colon + 1)));
  }
  std::erase_if(paragraphs, [](const Paragraph& each) { return each.package.empty(); });
  return paragraphs;
}

Releases parse_rpm_listing(std::string_view text) {
  Releases releases;
  Release* current = nullptr;
  for (const std::string_view line : split(text, '\n')) {
    const auto words = words_of(line);
    if (words.size() == 6 && words[0] == "package:") {
      current = nullptr;
      if (words[5] == "src" || words[1] == "gpg-pubkey") continue;  // rpm lists imported keys as packages.
      const std::string epoch = words[2] == "0" ? "" : fmt::format("{}:", words[2]);
      const std::string version = fmt::format("{}{}-{}", epoch, words[3], words[4]);
      // One version may be listed for several architectures and repositories.
      auto& known = releases[std::string{words[1]}];
      if (std::ranges::count(known, version, &Release::version) == 0)
        current = &known.emplace_back(Release{.version = version});
    } else if (current != nullptr && words.size() == 3 && words[1] == "=" && !package_of(words[0]).empty()) {
      current->exact[std::string{package_of(words[0])}] = words[2];
    }
  }
  return releases;
}

}  // namespace hosthook::pkgdb
