#include "cni/addressing.hpp"

#include <ranges>
#include <sstream>

#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "cni/config.hpp"

namespace hosthook::cni {
namespace {

std::string string_or(const Json& object, std::string_view key, const std::string& usual) {
  const std::string text = string_at(object, key);
  return text.empty() ? usual : text;
}

std::optional<AddressRange> range_of(const Json& range) {
  const auto subnet = Subnet::parse(string_at(range, "subnet"));
  if (!subnet) return std::nullopt;
  const auto given = [&](const char* key) { return IpAddress::parse(string_at(range, key)); };
  IpAddress last = subnet->last;
  if (last.is_v4) --last.number;  // That one is for broadcasts.
  const AddressRange found{.subnet = *subnet,
                           .first = given("rangeStart").value_or(subnet->first.next()),
                           .last = given("rangeEnd").value_or(last),
                           .gateway = given("gateway").value_or(subnet->first.next())};
  const bool valid =
      subnet->contains(found.first) && subnet->contains(found.last) && found.first <= found.last;
  return valid ? std::optional{found} : std::nullopt;
}

/// A set that has a range which we cannot read is left out, since we cannot tell when it is full.
std::vector<std::vector<AddressRange>> range_sets_of(const Json& ipam) {
  std::vector<std::vector<AddressRange>> sets;
  if (const auto single = range_of(ipam)) sets.push_back({*single});
  for (const Json& listed : json_at(ipam, "ranges")) {
    std::vector<AddressRange> set;
    for (const Json& item : listed) {
      if (const auto range = range_of(item)) set.push_back(*range);
    }
    if (!set.empty() && set.size() == listed.size()) sets.push_back(std::move(set));
  }
  return sets;
}

void add_addressing(std::vector<Addressing>& found, const Json& plugin, const std::string& network) {
  const bool flannel = string_at(plugin, "type") == "flannel";
  const Json& ipam = json_at(plugin, "ipam");
  if (string_or(ipam, "type", flannel ? "host-local" : "") != "host-local" || !is_file_name(network)) return;
  Addressing& addressing = found.emplace_back(Addressing{
      .lease_dir = HostPath{}.follow(string_or(ipam, "dataDir", "/var/lib/cni/networks")) / network});
  if (flannel) {
    addressing.subnet_file = HostPath{}.follow(string_or(plugin, "subnetFile", "/run/flannel/subnet.env"));
  } else {
    addressing.range_sets = range_sets_of(ipam);
  }
  // Flannel calls `bridge`, as a gateway, unless its delegate says otherwise.
  const Json& link = flannel ? json_at(plugin, "delegate") : plugin;
  const Json& gateway = json_at(link, "isGateway");
  const bool is_gateway =
      gateway == true || json_at(link, "isDefaultGateway") == true || (flannel && gateway.is_null());
  const bool has_vlan = json_at(link, "vlan").is_number() && json_at(link, "vlan") != 0;
  if (string_or(link, "type", "bridge") == "bridge" && is_gateway && !has_vlan)
    addressing.bridge = string_or(link, "bridge", "cni0");
  addressing.replaces_address = json_at(link, "forceAddress") == true;
}

void add_network(std::vector<Addressing>& found, const Json& config) {
  const std::string network = string_at(config, "name");
  const Json& listed = json_at(config, "plugins");
  for (const Json& plugin : listed.is_array() ? listed : Json::array({config})) {
    add_addressing(found, plugin, network);
    for (const Json& delegate : json_at(plugin, "delegates")) add_network(found, delegate);
  }
}

}  // namespace

IpAddress::Number AddressRange::capacity() const {
  const bool has_gateway = first <= gateway && gateway <= last;
  return last.number - first.number + (has_gateway ? 0 : 1);
}

std::optional<AddressRange> Addressing::needs_instead_of(
    const std::pair<IpAddress, unsigned>& address) const {
  std::optional<AddressRange> wanted;
  for (const AddressRange& range : range_sets | std::views::join) {
    if (replaces_address || address == std::pair{range.gateway, range.subnet.length}) return std::nullopt;
    if (!wanted && range.gateway.is_v4) wanted = range;
  }
  return wanted;
}

void Addressing::read_subnet_file(std::string_view text) {
  std::istringstream lines{std::string{text}};
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("FLANNEL_SUBNET=") && !line.starts_with("FLANNEL_IPV6_SUBNET=")) continue;
    const std::string subnet = boost::trim_copy(line.substr(line.find('=') + 1));
    if (const auto range = range_of({{"subnet", subnet}})) range_sets.push_back({*range});
  }
}

std::vector<Addressing> addressing_of(std::string_view config) {
  std::vector<Addressing> found;
  add_network(found, parse_config(config).value_or(Json{}));
  return found;
}

}  // namespace hosthook::cni
