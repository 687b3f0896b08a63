#include <algorithm>
#include <charconv>
#include <map>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "base/path.hpp"
#include "base/yaml.hpp"
#include "inject/document.hpp"

namespace hosthook::inject {
namespace {

using Type = Node::Type;

bool is_merge(const Node& key) { return key.text == "<<" && key.tag == "?"; }

/// Every member of a map, the ones that win first: a repeated key's last, then those that it merges.
void list_members(const Node& map, std::vector<Node::Member>& members) {
  if (map.type != Type::Map) return;
  std::vector<const Node*> merged;
  for (std::size_t end = map.children.size(); end >= 2; end -= 2) {
    const Node& key = map.children[end - 2]->resolved();
    const Node& value = map.children[end - 1]->resolved();
    if (!is_merge(key)) {
      members.push_back({.map = &map, .key = &key, .value = &value});
    } else if (value.type == Type::List) {
      merged.insert(merged.end(), value.children.begin(), value.children.end());
    } else {
      merged.push_back(&value);
    }
  }
  for (const Node* other : merged) list_members(other->resolved(), members);
}

const Node* item_of(const Node& list, const std::string& number) {
  std::size_t index = list.children.size();
  std::from_chars(number.data(), number.data() + number.size(), index);
  return index < list.children.size() ? &list.children[index]->resolved() : nullptr;
}

/// A plain scalar stays plain, since only its reader knows its type. One that needs quotes here is a string.
std::string scalar_text(const Node& scalar) {
  const std::string& text = scalar.text;
  const bool safe =
      text.find_first_of(",[]{}?\n") == std::string::npos && !text.starts_with(':') && text != "-";
  if (scalar.tag == "?" && safe) return text;
  return (scalar.tag == "?" || scalar.tag == "!" ? "" : "!<" + scalar.tag + "> ") + as_yaml(text);
}

}  // namespace

Node::Member Node::find(std::string_view key) const {
  std::vector<Member> members;
  list_members(resolved(), members);
  const auto found = std::ranges::find_if(members, [&](const Member& each) { return each.key->text == key; });
  return found != members.end() ? *found : Member{};
}

const Node& Node::at(std::string_view path) const {
  static const Node nothing;
  const Node* node = &resolved();
  for (const std::string& step : split_path(path)) {
    node = node->type == Type::List ? item_of(*node, step) : node->find(step).value;
    if (node == nullptr) return nothing;
  }
  return *node;
}

Json Node::json() const {
  if (type == Type::Alias) return resolved().json();
  if (type == Type::Null) return nullptr;
  if (type == Type::Scalar)
    return yaml_to_json({.type = Yaml::Type::Scalar, .text = text, .quoted = tag != "?"});
  if (type == Type::List) {
    Json list = Json::array();
    for (const Node* item : children) list.push_back(item->json());
    return list;
  }
  std::vector<Member> members;
  list_members(*this, members);
  std::map<std::string, const Node*> sorted;
  for (const Member& each : members)
    sorted.emplace(each.key->type == Type::Scalar ? each.key->text : each.key->one_line(), each.value);
  Json map = Json::object();
  for (const auto& [key, value] : sorted) map.get_ref<Json::object_t&>().emplace_back(key, value->json());
  return map;
}

std::string Node::one_line() const {
  if (type == Type::Alias) return resolved().one_line();
  if (type == Type::Null) return "null";
  if (type == Type::Scalar) return scalar_text(*this);
  std::string line;
  for (std::size_t index = 0; index < children.size(); ++index) {
    if (index > 0) line += type == Type::Map && index % 2 == 1 ? ": " : ", ";
    line += children[index]->one_line();
  }
  return type == Type::Map ? '{' + line + '}' : '[' + line + ']';
}

std::string as_yaml(const Json& value) {
  std::string text = dump_json(value);
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x7f; })) return text;
  // YAML takes these for line ends or forbids them, unless they are escaped.
  const auto escape = [&](const std::string& character) {
    const std::string escaped = Json(character).dump(-1, ' ', true);
    boost::replace_all(text, character, escaped.substr(1, escaped.size() - 2));
  };
  for (const char* character : {"\x7f", "\u2028", "\u2029", "\ufeff", "\ufffe", "\uffff"}) escape(character);
  for (int control = 0x80; control < 0xa0; ++control) escape({'\xc2', static_cast<char>(control)});
  return text;
}

}  // namespace hosthook::inject
