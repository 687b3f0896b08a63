// Chains and rules, through the host's own iptables-save and iptables-restore.

#include <arpa/inet.h>  // Before the kernel's headers, which would declare its types again.
#include <linux/netfilter.h>

#include <cerrno>
#include <optional>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "base/limits.hpp"
#include "host/local.hpp"
#include "host/process.hpp"
#include "net/sources.hpp"

namespace hosthook::net {
namespace {

struct Statement {
  std::string_view text;
  std::vector<std::string> words;
};

/// Takes the next line off `rest`. A quoted word, such as someone's comment, may hold anything, newlines too.
Statement next_statement(std::string_view& rest) {
  Statement statement;
  bool quoted = false;
  bool between = true;
  std::size_t at = 0;
  for (const bool remark = rest.starts_with('#'); at < rest.size() && (quoted || rest[at] != '\n'); ++at) {
    if (remark || (rest[at] == ' ' && !quoted)) {
      between = true;
      continue;
    }
    if (std::exchange(between, false)) statement.words.emplace_back();
    if (rest[at] == '"') {
      quoted = !quoted;
      continue;
    }
    if (quoted && rest[at] == '\\' && at + 1 < rest.size()) ++at;
    statement.words.back() += rest[at];
  }
  statement.text = rest.substr(0, at);
  rest.remove_prefix(std::min(at + 1, rest.size()));
  return statement;
}

/// Names are saved unquoted. One with a quote in it would run on into the lines below, and hide them.
bool has_plain_name(const Statement& statement) {
  const std::string_view text = statement.text.substr(statement.text.starts_with("-A ") ? 3 : 1);
  const std::string_view name = text.substr(0, text.find(' '));
  return !name.empty() && name.find_first_of("\t\"") == std::string_view::npos;
}

void note_references(const std::vector<std::string>& words, FirewallSpot& spot) {
  for (std::size_t at = 2; at + 1 < words.size(); ++at) {
    const std::string& flag = words[at];
    const bool of_a_link = flag == "-i" || flag == "-o" || flag == "--physdev-in" || flag == "--physdev-out";
    const bool matches = of_a_link || flag == "--match-set";
    if (matches && words[at - 1] != "!") spot.needs_one = true;
    if (matches || flag == "--add-set" || flag == "--del-set" || flag == "--map-set") {
      spot.refers_to.insert(
          {.kind = of_a_link ? claim_kinds::kLink : claim_kinds::kIpset, .name = words[++at]});
    } else if (flag == "--comment") {
      ++at;
    } else if (flag == "-s" || flag == "-d" || flag == "-p") {
      spot.blocks_some = spot.target == "DROP" || spot.target == "REJECT";
    }
  }
}

Part rule_of(const Statement& statement, FirewallSpot spot) {
  const std::vector<std::string>& words = statement.words;
  Part rule;
  spot.chain = words[1];
  spot.rule = statement.text.substr(std::string_view{"-A "}.size());
  // What follows the target is its own options, whose values may look like anything.
  for (std::size_t at = 2; at + 1 < words.size() && spot.target.empty(); ++at) {
    if (words[at] == "--comment") {
      rule.fields.emplace("comment", words[++at]);
    } else if (words[at] == "-j" || words[at] == "-g") {
      spot.target = words[at + 1];
    }
  }
  note_references(words, spot);
  rule.object = {.kind = claim_kinds::kFirewallRule,
                 .name = fmt::format("{} {} {}", spot.program, spot.table, spot.rule)};
  rule.handle = std::move(spot);
  return rule;
}

Result<std::string> run(const Root& root, const FirewallSpot& spot, process::Call call) {
  call.words.front().insert(0, spot.program);
  const Root own = TRY(Root::open("/"));
  const auto [status, out, err] =
      TRY(process::run(spot.ours ? own : root, call, Deadline{std::chrono::minutes{1}}));
  if (status == 0) return out;
  return fail(Errc::System, "cannot list the firewall",
              fmt::format("{} exited with {}: {}", call.words.front(), status,
                          err.empty() ? "it gave no reason" : boost::trim_copy(err)));
}

/// Before iptables 1.8 there was only the legacy back end, under the plain name.
Result<FirewallSpot> find_back_end(const Root& root, const std::string& family, bool legacy) {
  const Root own = TRY(Root::open("/"));
  const std::string program = family + (legacy ? "-legacy" : "-nft");
  for (const Root* where : {&root, &own}) {
    const auto has = [&](const std::string& name) {
      return process::find_program(*where, name + "-save").value_or(std::nullopt).has_value();
    };
    if (has(program)) return FirewallSpot{.program = program, .ours = where == &own};
    if (legacy && has(family) && !has(family + "-nft"))
      return FirewallSpot{.program = family, .ours = where == &own};
  }
  return fail(Errc::System, "cannot list the firewall",
              fmt::format("the node has rules, but no {}-save", program),
              "install iptables on the node, or reboot it");
}

Result<bool> has_legacy_tables(const char* list) {
  const auto names = local::read(list, limits::kMiB);
  if (!names && names.error().os_errno == ENOENT) return false;
  return names.map([](const std::string& text) { return !text.empty(); });
}

}  // namespace

Result<std::vector<Part>> parse_firewall(std::string_view dump, const FirewallSpot& source) {
  const auto unreadable = [&](std::string cause) {
    return fail(Errc::System, fmt::format("cannot read what {}-save printed", source.program),
                std::move(cause));
  };
  std::vector<Part> parts;
  FirewallSpot spot = source;
  while (!dump.empty()) {
    const Statement statement = next_statement(dump);
    const auto& [text, words] = statement;
    if (text.starts_with("# Table `")) return unreadable(std::string{text.substr(2)});  // "is incompatible".
    if (words.empty()) continue;
    if (!has_plain_name(statement)) return unreadable(fmt::format("'{:.80}' has no plain name", text));
    const bool in_table = !spot.table.empty();
    if (!in_table && text.starts_with('*')) {
      spot.table = words[0].substr(1);
    } else if (in_table && text == "COMMIT") {
      spot.table.clear();
    } else if (in_table && text.starts_with("-A ") && words.size() >= 2) {
      parts.push_back(rule_of(statement, spot));
    } else if (!in_table || !text.starts_with(':') || words.size() < 2) {
      return unreadable(fmt::format("'{:.80}' is not a table, chain or rule", text));
    } else if (words[1] == "-") {  // A built-in chain has a policy there.
      FirewallSpot chain = spot;
      chain.chain = words[0].substr(1);
      parts.push_back({.object = {.kind = claim_kinds::kChain,
                                  .name = fmt::format("{} {} {}", spot.program, spot.table, chain.chain)},
                       .fields = {{"name", chain.chain}},
                       .handle = chain});
    }
  }
  if (!spot.table.empty()) return unreadable("it was cut off");
  return parts;
}

std::optional<Part> firewall_part_named(const Object& object) {
  const bool is_chain = object.kind == claim_kinds::kChain;
  const std::string& name = object.name;
  const std::size_t table = name.find(' ') + 1;
  const std::size_t rest = name.find(' ', table) + 1;
  if ((!is_chain && object.kind != claim_kinds::kFirewallRule) || table == 0 || rest == 0)
    return std::nullopt;
  const std::string statement = is_chain ? ':' + name.substr(rest) + " -" : "-A " + name.substr(rest);
  auto parts =
      parse_firewall(fmt::format("*{}\n{}\nCOMMIT\n", name.substr(table, rest - 1 - table), statement),
                     {.program = name.substr(0, table - 1)});
  if (!parts || parts->size() != 1 || parts->front().object != object) return std::nullopt;
  return std::move(parts->front());
}

Result<std::vector<Part>> list_firewall(const Root& root) {
  std::vector<Part> parts;
  // A back end is asked only if it has tables, since asking would load it.
  const auto add = [&](const char* family, bool legacy, Result<bool> in_use) -> Result<> {
    if (!TRY(std::move(in_use))) return {};
    const FirewallSpot source = TRY(find_back_end(root, family, legacy));
    const std::string dump = TRY(run(root, source, {.words = {"-save"}}));
    std::ranges::move(TRY(parse_firewall(dump, source)), std::back_inserter(parts));
    return {};
  };
  TRY(add("iptables", false, has_iptables_nft(NFPROTO_IPV4)));
  TRY(add("ip6tables", false, has_iptables_nft(NFPROTO_IPV6)));
  TRY(add("iptables", true, has_legacy_tables("/proc/self/net/ip_tables_names")));
  TRY(add("ip6tables", true, has_legacy_tables("/proc/self/net/ip6_tables_names")));
  return parts;
}

Result<> remove_from_firewall(const Root& root, const std::vector<Part>& parts) {
  std::string rules;
  std::string flushes;
  std::string deletions;
  for (const Part& part : parts) {
    const auto& spot = std::get<FirewallSpot>(part.handle);
    // iptables-restore goes by lines, whatever the quotes say, and would take the rest for a command.
    if (spot.rule.find('\n') != std::string::npos)
      return fail(Errc::Obstructed, {}, "a rule has a newline in it", "remove that rule by hand");
    if (!spot.rule.empty()) {
      rules += fmt::format("-D {}\n", spot.rule);
    } else {
      flushes += fmt::format("-F {}\n", spot.chain);
      deletions += fmt::format("-X {}\n", spot.chain);
    }
  }
  const auto& first = std::get<FirewallSpot>(parts.front().handle);
  const std::string input = fmt::format("*{}\n{}{}{}COMMIT\n", first.table, rules, flushes, deletions);
  TRY(run(root, first, {.words = {"-restore", "--noflush", "--wait"}, .input = input}));
  return {};
}

}  // namespace hosthook::net
