#include <algorithm>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/ranges.h>

#include "kinds/sysctls/sysctls.hpp"
#include "recipe/reading.hpp"

namespace hosthook {
namespace {

constexpr std::size_t kLongestSysctlValue = 4000;

/// As in sysctl.d, the first dot or slash says which of the two separates the names. Between dots, a slash
/// stands for a dot. Variables are left whole, so that what is filled in stays one name.
std::vector<std::string> split_sysctl_key(std::string_view key) {
  std::vector<std::string> names(1);
  char separator = 0;
  bool in_variable = false;
  for (const char letter : key) {
    in_variable = letter != '}' && (in_variable || (letter == '{' && names.back().ends_with('$')));
    const bool is_special = !in_variable && (letter == '.' || letter == '/');
    if (is_special && separator == 0) separator = letter;
    if (is_special && letter == separator) {
      names.emplace_back();
    } else {
      names.back() += is_special ? '.' : letter;
    }
  }
  return names;
}

/// A link's keys are `net.FAMILY.conf.LINK.KEY`, so any further dot is part of a name such as `eth0.100`.
void join_link_name(std::vector<std::string>& names) {
  if (names.size() <= 5 || names[0] != "net" || (names[2] != "conf" && names[2] != "neigh")) return;
  names[3] = fmt::format("{}", fmt::join(names.begin() + 3, names.end() - 1, "."));
  names.erase(names.begin() + 4, names.end() - 1);
}

Result<HostPath> parse_sysctl_key(const Yaml& member, const Variables& variables) {
  std::vector<std::string> names = split_sysctl_key(member.key);
  for (std::string& name : names) name = TRY(variables.expand(name, member.line));
  const auto is_plain = [](const std::string& name) {
    return is_file_name(name) && is_utf8(name) && name.find_first_of("* \t\r\n") == std::string::npos;
  };
  if (names.size() < 2 || !std::ranges::all_of(names, is_plain)) {
    return error_at(member.line, fmt::format("'{}' is not the key of one sysctl", member.key),
                    "write it like net.ipv4.conf.all.rp_filter, with no wildcard");
  }
  join_link_name(names);
  // The kernel has two names for this one setting.
  if (names == std::vector<std::string>{"net", "ipv4", "conf", "all", "forwarding"})
    names = {"net", "ipv4", "ip_forward"};
  const auto path = HostPath::parse(fmt::format("{}/{}", sysctl::kTop, fmt::join(names, "/")));
  return path ? path : error_at(member.line, "this sysctl's key is unusable: " + path.error().cause);
}

Result<std::string> parse_sysctl_value(const Yaml& member, const Variables& variables) {
  const std::string text = TRY(text_of(member));
  std::string value = boost::trim_copy(TRY(variables.expand(text, member.line)));
  // The kernel would drop all that follows a newline.
  if (value.find('\n') == std::string::npos && value.find('\0') == std::string::npos &&
      value.size() <= kLongestSysctlValue)
    return value;
  return error_at(
      member.line,
      fmt::format("the value of {} must be one line of up to {} bytes", member.key, kLongestSysctlValue),
      "put spaces between its fields");
}

}  // namespace

Result<> SysctlsKind::parse(const Yaml& value, const Variables& variables, Rules& rules) {
  if (value.type == Yaml::Type::Null) return {};
  if (value.type != Yaml::Type::Map)
    return error_at(value.line, "'sysctls' must be a map", "write each like net.ipv4.ip_forward: \"1\"");
  for (const Yaml& member : value.items) {
    if (variables.paths_only && member.key.find("${") != std::string::npos) continue;
    const HostPath path = TRY(parse_sysctl_key(member, variables));
    const std::string wanted = variables.paths_only ? "" : TRY(parse_sysctl_value(member, variables));
    if (rules.sysctls.emplace(path, wanted).first->second != wanted)
      return error_at(member.line, fmt::format("the sysctl {} is repeated, with another value", member.key));
  }
  return {};
}

}  // namespace hosthook
