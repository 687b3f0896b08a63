#pragma once

#include <map>
#include <set>
#include <string>
#include <variant>

#include "base/object.hpp"
#include "base/path.hpp"
#include "host/netlink.hpp"

namespace hosthook::net {

/// Where a chain, or a rule in one, is.
struct FirewallSpot {
  std::string program;  ///< Such as `ip6tables-nft`, before `-save` and `-restore`.
  bool ours = false;    ///< The host lacks it, so it is the one in our own root.
  std::string table;
  std::string chain;
  std::string rule;            ///< As saved, after its chain. Empty for the chain itself.
  std::string target;          ///< What the rule jumps or goes to.
  std::set<Object> refers_to;  ///< The links and sets that the rule names.
  bool needs_one = false;      ///< It matches only the packets of one of those, and not all the others.
  bool blocks_some =
      false;  ///< It drops or rejects packets by their address or protocol, as a site's policy does.
};

struct OvsBridge {
  HostPath socket;
  std::string uuid;
};

/// How to remove a part. One that is only reported has no handle.
using Handle = std::variant<std::monostate, netlink::Request, FirewallSpot, OvsBridge>;

/// One piece of the node's network state.
struct Part {
  Object object;
  std::multimap<std::string, std::string> fields;  ///< For claims and snapshots. A link counts its `ports`.
  std::string vital;                               ///< Why it may never go (rule 12), if so.
  Handle handle;

  /// Its first value of that name, or nothing.
  [[nodiscard]] std::string field(const char* name) const {
    const auto found = fields.find(name);
    return found != fields.end() ? found->second : "";
  }
};

}  // namespace hosthook::net
