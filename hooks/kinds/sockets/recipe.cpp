#include "kinds/sockets/sockets.hpp"
#include "recipe/reading.hpp"

namespace hosthook {
namespace {

Result<SocketRule> parse_socket(const Yaml& entry, const Variables& variables) {
  TRY(expect_map(entry, "a socket", {"path"}));
  return path_of(entry, variables).map([](const RecipePath& where) { return SocketRule{.where = where}; });
}

}  // namespace

Result<> SocketsKind::parse(const Yaml& value, const Variables& variables, Rules& rules) {
  return parse_list(value, variables, parse_socket, kByPath, rules.sockets);
}

}  // namespace hosthook
