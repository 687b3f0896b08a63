#include "net/rtnetlink.hpp"

#include <arpa/inet.h>
#include <linux/fib_rules.h>
#include <linux/rtnetlink.h>

#include <array>

#include <fmt/format.h>

namespace hosthook::net {
namespace {

using netlink::Attributes;

netlink::Request request(std::uint16_t type, std::string payload) {
  return {.protocol = NETLINK_ROUTE, .messages = {{.type = type, .payload = std::move(payload)}}};
}

/// Calls `visit` with each object's header, attributes and bytes. Every header begins with the family.
template <class Header, class Visit>
Result<> each(std::uint16_t type, Visit visit) {
  for (const std::string& reply :
       TRY(netlink::dump(NETLINK_ROUTE, {.type = type, .payload = netlink::bytes_of(Header{})}))) {
    const auto family = netlink::read<std::uint8_t>(reply);
    if (type == RTM_GETLINK || family == AF_INET || family == AF_INET6)
      visit(netlink::read<Header>(reply), Attributes{reply, sizeof(Header)}, reply);
  }
  return {};
}

std::string address_text(std::string_view bytes) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const auto address = netlink::read<in6_addr>(bytes);
  if (!bytes.empty())
    ::inet_ntop(bytes.size() == sizeof address ? AF_INET6 : AF_INET, &address, text.data(), text.size());
  return text.data();
}

std::string prefix_text(unsigned family, std::string_view bytes, unsigned length) {
  if (bytes.empty()) return family == AF_INET ? "0.0.0.0/0" : "::/0";
  return fmt::format("{}/{}", address_text(bytes), length);
}

Link link_of(const ifinfomsg& header, const Attributes& link) {
  const bool crosses = link.has(IFLA_LINK_NETNSID);
  return {.name = link.text(IFLA_IFNAME),
          .type = Attributes{link.bytes(IFLA_LINKINFO), 0}.text(IFLA_INFO_KIND),
          .master = static_cast<int>(link.number(IFLA_MASTER)),
          .lower = crosses ? 0 : static_cast<int>(link.number(IFLA_LINK)),
          .crosses = crosses,
          .removal = request(RTM_DELLINK, netlink::bytes_of(ifinfomsg{.ifi_index = header.ifi_index}))};
}

Route route_of(const rtmsg& header, const Attributes& given, const std::map<int, Link>& links) {
  const bool unicast = header.rtm_type == RTN_UNICAST;
  const std::string destination = prefix_text(header.rtm_family, given.bytes(RTA_DST), header.rtm_dst_len);
  Route route{.text = destination,
              .destination = destination,
              .table = given.number(RTA_TABLE),
              .protocol = header.rtm_protocol,
              .is_default = unicast && header.rtm_dst_len <= 1,
              .on_link = !given.has(RTA_GATEWAY) && !given.has(RTA_VIA) && !given.has(RTA_MULTIPATH),
              .source = address_text(given.bytes(RTA_PREFSRC))};
  if (unicast && given.has(RTA_OIF)) route.links.push_back(static_cast<int>(given.number(RTA_OIF)));
  for (std::string_view hops = given.bytes(RTA_MULTIPATH); hops.size() >= sizeof(rtnexthop);) {
    const auto hop = netlink::read<rtnexthop>(hops);
    route.links.push_back(hop.rtnh_ifindex);
    hops.remove_prefix(std::clamp<std::size_t>(hop.rtnh_len, sizeof hop, hops.size()));
  }
  if (given.has(RTA_GATEWAY)) route.text += " via " + address_text(given.bytes(RTA_GATEWAY));
  for (const int index : route.links) {
    if (links.contains(index)) route.text += " dev " + links.at(index).name;
  }
  if (route.table != RT_TABLE_MAIN) route.text += fmt::format(" table {}", route.table);
  return route;
}

RoutingRule rule_of(const fib_rule_hdr& header, const Attributes& given) {
  const bool narrow = header.src_len != 0 || header.dst_len != 0 || given.has(FRA_FWMARK) ||
                      given.has(FRA_IIFNAME) || given.has(FRA_OIFNAME);
  RoutingRule rule{.table = given.number(FRA_TABLE),
                   .priority = given.number(FRA_PRIORITY),
                   .mark = given.number(FRA_FWMARK),
                   .selective = narrow && (header.flags & FIB_RULE_INVERT) == 0,
                   .source = address_text(given.bytes(FRA_SRC))};
  rule.text = fmt::format(
      "{}: from {}{}{} lookup {}", rule.priority,
      prefix_text(header.family, given.bytes(FRA_SRC), header.src_len),
      header.dst_len != 0 ? " to " + prefix_text(header.family, given.bytes(FRA_DST), header.dst_len) : "",
      rule.mark != 0 ? fmt::format(" fwmark {:#x}", rule.mark) : "", rule.table);
  return rule;
}

}  // namespace

// A route or a rule is deleted by sending back the message that described it.
Result<Routing> read_routing() {
  Routing routing;
  TRY(each<ifinfomsg>(RTM_GETLINK, [&](const auto& header, const Attributes& link, const auto& /*bytes*/) {
    routing.links[header.ifi_index] = link_of(header, link);
  }));
  TRY(each<ifaddrmsg>(RTM_GETADDR, [&](const auto& header, const Attributes& address, const auto& /*bytes*/) {
    const auto link = routing.links.find(static_cast<int>(header.ifa_index));
    if (link == routing.links.end() || header.ifa_scope != RT_SCOPE_UNIVERSE) return;
    const std::string_view bytes = address.bytes(address.has(IFA_LOCAL) ? IFA_LOCAL : IFA_ADDRESS);
    link->second.addresses.push_back({.text = address_text(bytes),
                                      .length = header.ifa_prefixlen,
                                      .alone = header.ifa_prefixlen == 8 * bytes.size()});
  }));
  TRY(each<rtmsg>(RTM_GETROUTE, [&](const auto& header, const Attributes& route, const std::string& bytes) {
    routing.routes.emplace_back(route_of(header, route, routing.links)).removal =
        request(RTM_DELROUTE, bytes);
  }));
  TRY(each<fib_rule_hdr>(
      RTM_GETRULE, [&](const auto& header, const Attributes& rule, const std::string& bytes) {
        routing.rules.emplace_back(rule_of(header, rule)).removal = request(RTM_DELRULE, bytes);
      }));
  return routing;
}

}  // namespace hosthook::net
