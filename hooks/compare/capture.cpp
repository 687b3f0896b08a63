#include "compare/capture.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace hosthook::compare {

Result<NodeState> capture(const Node& node, const std::set<HostPath>& paths) {
  NodeState state{.taken = utc_now(),
                  .bin_dir = node.dirs.bin.given,
                  .net_dir = node.dirs.net.given,
                  .kubelet_dir = node.dirs.kubelet.given,
                  .paths = paths,
                  .has_network = node.host_network};
  TRY(capture_files(node, state));
  if (!state.has_network) return state;
  capture_network(node, state);
  capture_sysctls(state);
  return state;
}

std::string storable(const std::string& name) { return is_utf8(name) ? name : printable(name); }

}  // namespace hosthook::compare
