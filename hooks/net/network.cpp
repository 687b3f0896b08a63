#include "net/network.hpp"

#include <linux/netfilter/ipset/ip_set.h>
#include <net/if.h>

#include <algorithm>
#include <cerrno>

#include "net/sources.hpp"

namespace hosthook::net {
namespace {

bool is_claimed(const Part& part, const NetworkClaim& claim) {
  return part.object.kind == claim.kind && std::ranges::all_of(claim.fields, [&](const auto& wanted) {
           const auto [first, last] = part.fields.equal_range(wanted.first);
           return std::any_of(first, last,
                              [&](const auto& field) { return claim_matches(wanted.second, field.second); });
         });
}

Result<std::vector<Part>> list_bpf_pins(const Root& root) {
  std::vector<Part> pins;
  for (const char* text : {"/sys/fs/bpf", "/sys/fs/bpf/tc/globals"}) {
    const HostPath dir = HostPath::literal(text);
    for (const std::string& name : TRY(root.list(dir)))
      pins.push_back(
          {.object = {.kind = claim_kinds::kBpfPin, .name = (dir / name).str()}, .fields = {{"name", name}}});
  }
  return pins;
}

Result<> remove_from_kernel(const netlink::Request& request) {
  auto sent = netlink::send(request);
  const int number = sent ? 0 : sent.error().os_errno;
  if (number == ENOENT || number == ENODEV || number == ESRCH) return {};
  if (number != IPSET_ERR_BUSY) return sent;
  return fail(Errc::Obstructed, {}, "a rule that is not the product's still uses it",
              "remove that rule, then run again");
}

/// `claims` tell only whether a stopped Open vSwitch matters.
Network observe_kinds(const Root& root, const std::set<std::string>& kinds,
                      const std::vector<NetworkClaim>& claims, const std::vector<std::string>& addresses) {
  Network network;
  const auto add = [&](std::vector<std::string> given, const auto& list) {
    std::erase_if(given, [&](const auto& kind) { return !kinds.contains(kind); });
    if (given.empty()) return;
    Result<std::vector<Part>> parts = list();
    if (parts) std::ranges::move(*parts, std::back_inserter(network.parts));
    for (const std::string& kind : given) {
      if (!parts) network.unknown.emplace(kind, parts.error());
    }
  };
  add({claim_kinds::kChain, claim_kinds::kFirewallRule}, [&] { return list_firewall(root); });
  add({claim_kinds::kNftTable}, list_nft_tables);
  add({claim_kinds::kIpset}, list_ipsets);
  add({claim_kinds::kRoutingRule, claim_kinds::kRoute, claim_kinds::kOvsBridge, claim_kinds::kLink}, [&] {
    const auto bridges = list_ovs_bridges(root, claims);
    if (!bridges) add({claim_kinds::kOvsBridge}, [&] { return Failure{bridges.error()}; });
    return list_routing(bridges.value_or(std::vector<SeenBridge>{}), addresses);
  });
  add({claim_kinds::kBpfPin}, [&] { return list_bpf_pins(root); });
  return network;
}

}  // namespace

bool is_named_by(const Part& part, const std::vector<NetworkClaim>& claims) {
  return std::ranges::any_of(claims, [&](const NetworkClaim& claim) { return is_claimed(part, claim); });
}

std::vector<const Part*> Network::claimed_by(const std::vector<NetworkClaim>& claims,
                                             const std::set<Object>& spared) const {
  const auto named = [&](const Part& part) {
    return !spared.contains(part.object) && is_named_by(part, claims);
  };
  std::set<std::tuple<std::string, std::string, std::string>> chains;
  for (const Part& part : parts) {
    const auto* spot = std::get_if<FirewallSpot>(&part.handle);
    if (part.object.kind == claim_kinds::kChain && named(part))
      chains.emplace(spot->program, spot->table, spot->chain);
  }

  std::vector<const Part*> claimed;
  for (const Part& part : parts) {
    const auto* spot = std::get_if<FirewallSpot>(&part.handle);
    const auto goes = [&](const std::string& chain) {
      return chains.contains({spot->program, spot->table, chain});
    };
    // The rules inside a chain go with it, and need no mention.
    if (part.object.kind == claim_kinds::kFirewallRule
            ? !goes(spot->chain) && (goes(spot->target) || named(part))
            : named(part))
      claimed.push_back(&part);
  }
  return claimed;
}

void Network::add_dependent_rules(std::vector<const Part*>& going, const std::vector<NetworkClaim>& claims,
                                  const std::set<Object>& spared) const {
  std::set<Object> leaving;
  for (const Part* part : going) {
    if (part->vital.empty() && is_named_by(*part, claims)) leaving.insert(part->object);
  }
  std::set<std::tuple<std::string, std::string, std::string>> own_chains;
  for (const Part& part : parts) {
    const auto* spot = std::get_if<FirewallSpot>(&part.handle);
    if (part.object.kind == claim_kinds::kChain) own_chains.emplace(spot->program, spot->table, spot->chain);
  }
  std::set<const Part*> all{going.begin(), going.end()};  // By address, which is the order of `parts`.
  for (const Part& part : parts) {
    const auto* spot = std::get_if<FirewallSpot>(&part.handle);
    if (spot == nullptr || !spot->needs_one || spared.contains(part.object)) continue;
    if (spot->blocks_some && std::ranges::count(spot->refers_to, claim_kinds::kIpset, &Object::kind) == 0)
      continue;
    const bool of_a_chain = own_chains.contains({spot->program, spot->table, spot->chain}) ||
                            own_chains.contains({spot->program, spot->table, spot->target});
    if (!of_a_chain && std::ranges::includes(leaving, spot->refers_to)) all.insert(&part);
  }
  going.assign(all.begin(), all.end());
}

bool refers_to_any(const Part& part, const std::vector<NetworkClaim>& claims) {
  const auto* spot = std::get_if<FirewallSpot>(&part.handle);
  return spot != nullptr && std::ranges::any_of(spot->refers_to, [&](const Object& object) {
           return std::ranges::any_of(claims, [&](const NetworkClaim& claim) {
             return claim.kind == object.kind && claim_matches(claim.fields.at("name"), object.name);
           });
         });
}

Network observe(const Root& root, const std::vector<NetworkClaim>& claims,
                const std::vector<std::string>& addresses) {
  std::set<std::string> kinds;
  for (const NetworkClaim& claim : claims) kinds.insert(claim.kind);
  return observe_kinds(root, kinds, claims, addresses);
}

Network observe_everything(const Root& root, const std::vector<std::string>& addresses) {
  std::set<std::string> kinds;
  for (const ClaimForm& form : claim_forms()) kinds.emplace(form.kind);
  return observe_kinds(root, kinds, {}, addresses);
}

Result<> remove(const Root& root, const std::vector<Part>& parts) {
  const auto& [object, fields, vital, handle] = parts.front();
  Result<> removed;
  if (const auto* request = std::get_if<netlink::Request>(&handle)) {
    removed = remove_from_kernel(*request);
    // A tunnel module's own first device survives its deletion, and no error says so.
    if (removed && object.kind == claim_kinds::kLink && ::if_nametoindex(object.name.c_str()) != 0)
      removed = fail(Errc::Obstructed, {}, "it is there again, or the kernel keeps it",
                     "stop what makes it, or reboot");
  } else if (const auto* bridge = std::get_if<OvsBridge>(&handle)) {
    removed = remove_bridge(root, *bridge);
  } else {
    removed = remove_from_firewall(root, parts);
  }
  if (!removed) removed.error().what = "cannot remove the " + object.kind + ' ' + object.name;
  return removed;
}

}  // namespace hosthook::net
