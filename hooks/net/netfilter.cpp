// nft tables and ipsets, asked of the kernel itself, since few nodes have the programs for them.

#include <arpa/inet.h>
#include <linux/netfilter.h>
#include <linux/netfilter/ipset/ip_set.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netlink.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include <fmt/format.h>

#include "net/sources.hpp"

namespace hosthook::net {
namespace {

using netlink::attribute;
using netlink::bytes_of;

netlink::Message message(unsigned subsystem, unsigned command, std::uint8_t family,
                         const std::string& attributes) {
  return {.type = static_cast<std::uint16_t>((subsystem << 8U) | command),
          .payload = bytes_of(nfgenmsg{.nfgen_family = family}) + attributes};
}

/// A kernel that was built without the subsystem has none of its objects.
Result<std::vector<std::string>> dump(const netlink::Message& question) {
  auto replies = netlink::dump(NETLINK_NETFILTER, question);
  const int number = replies ? 0 : replies.error().os_errno;
  if (number == EPROTONOSUPPORT || number == EINVAL || number == EOPNOTSUPP) return {};
  return replies;
}

struct Table {
  std::uint8_t family;
  std::string name;

  [[nodiscard]] bool is_of_iptables() const {
    constexpr std::array kNames{"filter", "nat", "mangle", "raw", "security"};
    return std::ranges::count(kNames, name) != 0;
  }
};

Result<std::vector<Table>> tables() {
  std::vector<Table> all;
  for (const std::string& reply :
       TRY(dump(message(NFNL_SUBSYS_NFTABLES, NFT_MSG_GETTABLE, NFPROTO_UNSPEC, "")))) {
    all.push_back({.family = netlink::read<nfgenmsg>(reply).nfgen_family,
                   .name = netlink::Attributes{reply, sizeof(nfgenmsg)}.text(NFTA_TABLE_NAME)});
  }
  return all;
}

netlink::Request removal_of(const Table& table) {
  const auto mark = [](std::uint16_t type) {
    return netlink::Message{.type = type,
                            .payload = bytes_of(nfgenmsg{.res_id = htons(NFNL_SUBSYS_NFTABLES)}),
                            .acknowledged = false};
  };
  return {.protocol = NETLINK_NETFILTER,
          .messages = {mark(NFNL_MSG_BATCH_BEGIN),
                       message(NFNL_SUBSYS_NFTABLES, NFT_MSG_DELTABLE, table.family,
                               attribute(NFTA_TABLE_NAME, table.name + '\0')),
                       mark(NFNL_MSG_BATCH_END)}};
}

netlink::Message ipset_message(unsigned command, const std::string& attributes) {
  const std::string protocol = attribute(IPSET_ATTR_PROTOCOL, bytes_of(std::uint8_t{IPSET_PROTOCOL_MIN}));
  return message(NFNL_SUBSYS_IPSET, command, NFPROTO_IPV4, protocol + attributes);
}

}  // namespace

Result<bool> has_iptables_nft(std::uint8_t family) {
  return std::ranges::any_of(
      TRY(tables()), [&](const Table& table) { return table.family == family && table.is_of_iptables(); });
}

Result<std::vector<Part>> list_nft_tables() {
  std::map<int, std::string> families{{NFPROTO_INET, "inet"},     {NFPROTO_IPV4, "ip"},
                                      {NFPROTO_IPV6, "ip6"},      {NFPROTO_ARP, "arp"},
                                      {NFPROTO_BRIDGE, "bridge"}, {NFPROTO_NETDEV, "netdev"}};
  std::vector<Part> parts;
  for (const Table& table : TRY(tables())) {
    parts.push_back(
        {.object = {.kind = claim_kinds::kNftTable, .name = families[table.family] + ' ' + table.name},
         .fields = {{"name", table.name}},
         .vital = table.is_of_iptables() ? "it holds everyone's firewall rules" : "",
         .handle = removal_of(table)});
  }
  return parts;
}

Result<std::vector<Part>> list_ipsets() {
  const std::string headers_only =
      attribute(IPSET_ATTR_FLAGS | NLA_F_NET_BYTEORDER, bytes_of(htonl(IPSET_FLAG_LIST_HEADER)));
  std::vector<Part> parts;
  for (const std::string& reply : TRY(dump(ipset_message(IPSET_CMD_LIST, headers_only)))) {
    const netlink::Attributes set{reply, sizeof(nfgenmsg)};
    const std::string name = set.text(IPSET_ATTR_SETNAME);
    const netlink::Request removal{
        .protocol = NETLINK_NETFILTER,
        .messages = {ipset_message(IPSET_CMD_DESTROY, attribute(IPSET_ATTR_SETNAME, name + '\0'))}};
    // A set cannot go while a list of sets holds it.
    parts.insert(set.text(IPSET_ATTR_TYPENAME) == "list:set" ? parts.begin() : parts.end(),
                 {.object = {.kind = claim_kinds::kIpset, .name = name},
                  .fields = {{"name", name}},
                  .handle = removal});
  }
  return parts;
}

}  // namespace hosthook::net
