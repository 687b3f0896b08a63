#include "cri/wire.hpp"
#include "targets.hpp"

namespace hosthook::fuzz {

bool cri(const std::string& input) {
  const auto message = cri::unframe(input);
  check(!message || cri::frame(*message) == input, "only one whole frame is a reply");
  check(cri::unframe(cri::frame(input)) == input, "any message survives its frame");

  // Few mutations keep a frame whole, so the readers also get what follows a broken header.
  const std::string body = input.substr(std::min(input.size(), cri::frame("").size()));
  static_cast<void>(cri::read_runtime_name(body));
  static_cast<void>(cri::read_network_fault(body));
  static_cast<void>(cri::read_host_network(body));
  if (const auto settings = cri::read_cni_settings(body).value_or(std::nullopt))
    check(settings->net_dir.starts_with('/') && !settings->bin_dirs.empty(),
          "the runtime's directories are whole");
  for (const auto& sandbox : cri::read_sandboxes(body).value_or(std::vector<cri::Sandbox>{}))
    check(!sandbox.id.empty(), "a sandbox has an id, since an empty one would match them all");
  for (const auto& container : cri::read_containers(body).value_or(std::vector<cri::Container>{}))
    check(!container.id.empty(), "a container has an id, since an empty one would match them all");
  return message.has_value();
}

}  // namespace hosthook::fuzz
