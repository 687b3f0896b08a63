#include "cri/wire.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/path.hpp"

namespace hosthook::cri {
namespace {

constexpr std::size_t kFrameHeader = 5;

/// A message, read a field at a time by its number. Proto3 leaves out zeros, so an absent field is empty or
/// zero. It throws if the bytes are not a message.
class Fields {
 public:
  explicit Fields(std::string_view bytes) : bytes_{bytes} {}

  [[nodiscard]] std::vector<Fields> all(std::uint32_t number) const {
    std::vector<Fields> found;
    for (auto reader = open(); reader.next(number, protozero::pbf_wire_type::length_delimited);) {
      const auto view = reader.get_view();
      found.emplace_back(std::string_view{view.data(), view.size()});
    }
    return found;
  }
  [[nodiscard]] Fields operator[](std::uint32_t number) const {
    const auto found = all(number);
    return found.empty() ? Fields{""} : found.back();
  }
  [[nodiscard]] std::uint64_t integer(std::uint32_t number) const {
    std::uint64_t value = 0;
    for (auto reader = open(); reader.next(number, protozero::pbf_wire_type::varint);)
      value = reader.get_uint64();
    return value;
  }
  [[nodiscard]] std::string text() const { return std::string{bytes_}; }

  /// An empty id would mean "every one" to a filter, and "any prefix" to a lookup.
  [[nodiscard]] std::string id() const {
    if ((*this)[1].bytes_.empty()) throw protozero::invalid_length_exception{};
    return (*this)[1].text();
  }

 private:
  [[nodiscard]] protozero::pbf_reader open() const { return {bytes_.data(), bytes_.size()}; }
  std::string_view bytes_;
};

template <class Reader>
auto decode(std::string_view message, Reader reader) -> Result<decltype(reader(Fields{message}))> {
  try {
    return reader(Fields{message});
  } catch (const protozero::exception&) {
    return fail(Errc::System, {}, "its reply is not a CRI message");
  }
}

}  // namespace

std::string frame(std::string_view message) {
  const std::uint32_t size = htonl(static_cast<std::uint32_t>(message.size()));
  std::string bytes(kFrameHeader, '\0');
  std::memcpy(&bytes[1], &size, sizeof size);
  return bytes.append(message);
}

Result<std::string> unframe(std::string_view body) {
  std::uint32_t size = 0;
  if (body.size() >= kFrameHeader) std::memcpy(&size, &body[1], sizeof size);
  if (body.size() < kFrameHeader + ntohl(size)) return fail(Errc::Unavailable, {}, "its reply was cut off");
  if (body.front() != '\0' || body.size() > kFrameHeader + ntohl(size))
    return fail(Errc::System, {}, "its reply is not one plain gRPC message");
  return std::string{body.substr(kFrameHeader)};
}

std::string request_for(const std::string& id, long number) {
  std::string message;
  protozero::pbf_writer writer{message};
  writer.add_string(1, id);
  if (number != 0) writer.add_int64(2, number);
  return message;
}

std::string request_for_verbose_status() {
  std::string message;
  protozero::pbf_writer{message}.add_bool(1, true);
  return message;
}

Result<std::string> read_runtime_name(std::string_view version) {
  return decode(version, [](const Fields& reply) { return reply[2].text(); });
}

Result<std::string> read_network_fault(std::string_view status) {
  return decode(status, [](const Fields& reply) {
    for (const Fields& condition : reply[1].all(1)) {
      if (condition[1].text() != "NetworkReady" || condition.integer(2) != 0) continue;
      return "NetworkReady=false" + (condition[4].text().empty() ? "" : ": " + condition[4].text());
    }
    return std::string{};
  });
}

Result<std::optional<CniSettings>> read_cni_settings(std::string_view verbose_status) {
  return decode(verbose_status, [](const Fields& reply) -> std::optional<CniSettings> {
    std::map<std::string, Json> info;
    for (const Fields& entry : reply.all(2))
      info[entry[1].text()] = parse_json(entry[2].text()).value_or(Json{});
    const Json& cni = info["cniconfig"];
    CniSettings settings{.net_dir = string_at(cni, "PluginConfDir"),
                         .internal_loopback = json_at(info["config"], "/cni/useInternalLoopback") == true};
    for (const Json& dir : json_at(cni, "PluginDirs"))
      settings.bin_dirs.push_back(dir.is_string() ? dir : "");
    if (const Json& most = json_at(cni, "PluginMaxConfNum"); most.is_number_integer())
      settings.configs_loaded = most > 0 ? most.get<std::size_t>() : SIZE_MAX;
    const auto is_absolute = [](const std::string& dir) { return HostPath::parse(dir).has_value(); };
    const bool usable = !settings.bin_dirs.empty() && std::ranges::all_of(settings.bin_dirs, is_absolute) &&
                        is_absolute(settings.net_dir);
    return usable ? std::optional{settings} : std::nullopt;
  });
}

Result<std::vector<Sandbox>> read_sandboxes(std::string_view list) {
  return decode(list, [](const Fields& reply) {
    std::vector<Sandbox> sandboxes;
    for (const Fields& item : reply.all(1)) {
      const Fields metadata = item[2];
      sandboxes.push_back({.id = item.id(),
                           .pod = metadata[3].text() + '/' + metadata[1].text(),
                           .ready = item.integer(3) == 0});
    }
    return sandboxes;
  });
}

Result<std::vector<Container>> read_containers(std::string_view list) {
  constexpr std::uint64_t kRunning = 1;
  return decode(list, [&](const Fields& reply) {
    std::vector<Container> containers;
    for (const Fields& item : reply.all(1)) {
      containers.push_back({.id = item.id(),
                            .sandbox = item[2].text(),
                            .name = item[3][1].text(),
                            .running = item.integer(6) == kRunning});
    }
    return containers;
  });
}

Result<bool> read_host_network(std::string_view sandbox_status) {
  constexpr std::uint64_t kNode = 2;  // Of status.linux.namespaces.options.network.
  return decode(sandbox_status, [&](const Fields& reply) { return reply[1][6][1][2].integer(1) == kNode; });
}

}  // namespace hosthook::cri
