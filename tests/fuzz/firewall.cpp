#include "net/sources.hpp"
#include "targets.hpp"

namespace hosthook::fuzz {
namespace {

/// Anyone may write a rule's comment, and none may make that rule pass for a jump to a chain that we remove.
void check_as_comment(const std::string& comment) {
  std::string dump = "*nat\n-A INPUT -m comment --comment \"";
  for (const char c : comment)
    dump += c == '"' || c == '\\' || c == '\'' ? std::string{'\\', c} : std::string{c};
  const auto parts = net::parse_firewall(dump + "\" -j ACCEPT\nCOMMIT\n", {});
  check(parts && parts->size() == 1 && std::get<net::FirewallSpot>(parts->front().handle).target == "ACCEPT",
        "a comment stays a comment");
}

}  // namespace

bool firewall(const std::string& input) {
  check_as_comment(input);
  const auto parts = net::parse_firewall(input, {.program = "iptables"});
  if (!parts) return false;
  for (const net::Part& part : *parts) {
    const auto& spot = std::get<net::FirewallSpot>(part.handle);
    check(!spot.table.empty(), "each part is in a table");
    // These go back to iptables-restore, where -F or -X with no name would mean every chain.
    const auto is_word = [](const std::string& name) {
      return name.find_first_of(" \t\n\"") == std::string::npos;
    };
    check(!spot.chain.empty() && is_word(spot.chain) && is_word(spot.table), "a chain or table is one word");
    check(spot.rule.empty() || input.find("-A " + spot.rule) != std::string::npos,
          "a rule is kept as it was saved");
  }
  return true;
}

}  // namespace hosthook::fuzz
