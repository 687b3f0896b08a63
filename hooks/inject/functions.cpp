#include "inject/functions.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "base/path.hpp"
#include "inject/document.hpp"

namespace hosthook::inject {
namespace {

using Arguments = const std::vector<Json>&;

long number(const Json& value) { return value.get<long>(); }

Json print(Arguments all) {
  std::string text;
  for (const Json& each : all) text += text_of(each);
  return text;
}

Json dict(Arguments all) {
  Json map = Json::object();
  for (std::size_t index = 0; index < all.size(); index += 2) map[text_of(all[index])] = all.at(index + 1);
  return map;
}

Json concat(Arguments all) {
  Json joined = Json::array();
  for (const Json& list : all) joined.insert(joined.end(), list.begin(), list.end());
  return joined;
}

bool has(const Json& item, const Json& list) { return std::ranges::count(list, item) != 0; }

Json uniq(Arguments all) {
  Json distinct = Json::array();
  for (const Json& item : all.at(0)) {
    if (!has(item, distinct)) distinct.push_back(item);
  }
  return distinct;
}

Json nindent(Arguments all) {
  const std::string margin = '\n' + std::string(all.at(0).get<std::size_t>(), ' ');
  return margin + boost::replace_all_copy(text_of(all.at(1)), "\n", margin);
}

}  // namespace

Json call(const std::string& name, Arguments arguments) {
  static const std::map<std::string_view, Json (*)(Arguments)> functions{
      {"and", [](Arguments a) -> Json { return std::ranges::all_of(a, is_true); }},
      {"append", [](Arguments a) -> Json { return concat({a.at(0), Json::array({a.at(1)})}); }},
      {"clean", [](Arguments a) -> Json { return HostPath{}.follow(text_of(a.at(0))).str(); }},
      {"concat", concat},
      {"default", [](Arguments a) -> Json { return is_true(a.at(1)) ? a.at(1) : a.at(0); }},
      {"dict", dict},
      {"div", [](Arguments a) -> Json { return number(a.at(0)) / number(a.at(1)); }},
      {"eq", [](Arguments a) -> Json { return a.at(0) == a.at(1); }},
      {"fromJson", [](Arguments a) -> Json { return Json::parse(text_of(a.at(0))); }},
      {"has", [](Arguments a) -> Json { return has(a.at(0), a.at(1)); }},
      {"hasPrefix", [](Arguments a) -> Json { return text_of(a.at(1)).starts_with(text_of(a.at(0))); }},
      {"int", [](Arguments a) -> Json { return number(a.at(0)); }},
      {"isAbs", [](Arguments a) -> Json { return text_of(a.at(0)).starts_with('/'); }},
      {"list", [](Arguments a) -> Json { return a; }},
      {"mul", [](Arguments a) -> Json { return number(a.at(0)) * number(a.at(1)); }},
      {"nindent", nindent},
      {"not", [](Arguments a) -> Json { return !is_true(a.at(0)); }},
      {"or", [](Arguments a) -> Json { return std::ranges::any_of(a, is_true); }},
      {"print", print},
      {"replace",
       [](Arguments a) -> Json {
         return boost::replace_all_copy(text_of(a.at(2)), text_of(a.at(0)), text_of(a.at(1)));
       }},
      {"toJson", [](Arguments a) -> Json { return as_yaml(a.at(0)); }},
      {"uniq", uniq}};
  const auto function = functions.find(name);
  if (function == functions.end())
    throw std::logic_error{"a template calls " + name + ", which inject lacks"};
  return function->second(arguments);
}

bool is_true(const Json& value) {
  return !value.empty() && value != false && value != 0 && !(value.is_string() && text_of(value).empty());
}

std::string text_of(const Json& value) {
  if (value.is_null()) return {};
  return value.is_string() ? value.get<std::string>() : dump_json(value);
}

}  // namespace hosthook::inject
