#include "inject/template.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "inject/functions.hpp"

namespace hosthook::inject {
namespace {

using Block = Templates::Block;
using Words = std::span<const std::string>;

constexpr std::string_view kSpace = " \t\r\n";

void skip_space(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
}

/// Takes the words of an action, and its closing braces.
std::vector<std::string> take_action(std::string_view& text) {
  std::vector<std::string> words;
  for (skip_space(text); !text.starts_with("}}") && !text.starts_with("-}}"); skip_space(text)) {
    if (text.empty()) throw std::logic_error{"a template's action does not end"};
    std::size_t length = std::max<std::size_t>(text.find_first_of(" \t\r\n()|,}"), 1);
    if (text.starts_with('"')) length = skip_json_string(text, 0);
    if (text.starts_with("/*")) {
      length = text.find("*/") + 2;
    } else {
      words.emplace_back(text.substr(0, length));
    }
    text = text.substr(length);
  }
  const bool trims = text.starts_with('-');
  text.remove_prefix(trims ? 3 : 2);
  if (trims) skip_space(text);
  return words;
}

/// Takes blocks up to an `end`, or to the end of the text.
std::vector<Block> take_blocks(std::string_view& text) {
  std::vector<Block> blocks;
  for (std::size_t open = 0; (open = text.find("{{")) != std::string_view::npos;) {
    const bool trims = text.substr(open).starts_with("{{-");
    const std::string_view before = text.substr(0, open);
    blocks.push_back(
        {.text = std::string{trims ? before.substr(0, before.find_last_not_of(kSpace) + 1) : before}});
    text.remove_prefix(open + (trims ? 3 : 2));
    Block action{.words = take_action(text)};
    const std::string first = action.words.empty() ? "" : action.words.front();
    if (first == "end") return blocks;
    if (first == "define" || first == "if" || first == "with" || first == "range")
      action.body = take_blocks(text);
    blocks.push_back(std::move(action));
  }
  blocks.push_back({.text = std::string{std::exchange(text, {})}});
  return blocks;
}

/// One run of one template.
class Run {
 public:
  Run(const Templates& templates, const Json& dot) : templates_{&templates}, variables_{{"$", dot}} {}

  std::string output;

  void run(const std::vector<Block>& blocks, const Json& dot) {
    const std::size_t outer = variables_.size();
    for (const Block& block : blocks) {
      output += block.text;
      if (!block.words.empty() && block.words.front() != "define") act(block, dot);
    }
    variables_.resize(outer);
  }

 private:
  void act(const Block& block, const Json& dot) {
    Words words = block.words;
    const std::string& first = words.front();
    if (first == "range") return loop(block, dot);
    if (first == "if" || first == "with") {
      const Json value = pipeline(words = words.subspan(1), dot);
      if (is_true(value)) run(block.body, first == "if" ? dot : value);
    } else if (words.size() > 2 && (words[1] == ":=" || words[1] == "=")) {
      const Json value = pipeline(words = words.subspan(2), dot);
      if (block.words[1] == ":=") variables_.emplace_back(first, nullptr);
      variable(first) = value;
    } else {
      output += text_of(pipeline(words, dot));
    }
  }

  /// `range LIST`, `range $item := LIST` or `range $key, $item := LIST`. A map's keys come sorted.
  void loop(const Block& block, const Json& dot) {
    const auto declares = std::ranges::find(block.words, ":=");
    const Words names{block.words.begin() + 1,
                      declares != block.words.end() ? declares : block.words.begin() + 1};
    Words words = Words{block.words}.subspan(names.empty() ? 1 : names.size() + 2);
    const Json all = pipeline(words, dot);
    std::map<Json, const Json*> items;
    for (auto item = all.begin(); item != all.end(); ++item)
      items.emplace(all.is_object() ? Json(item.key()) : Json(items.size()), &*item);
    for (const auto& [key, item] : items) {
      const std::size_t outer = variables_.size();
      if (names.size() > 1) variables_.emplace_back(names.front(), key);
      if (!names.empty()) variables_.emplace_back(names.back(), *item);
      run(block.body, *item);
      variables_.resize(outer);
    }
  }

  /// These three take their words off the front.
  Json pipeline(Words& words, const Json& dot) {
    Json value = command(words, dot, std::nullopt);
    while (!words.empty() && words.front() == "|") value = command(words = words.subspan(1), dot, value);
    return value;
  }

  Json command(Words& words, const Json& dot, const std::optional<Json>& piped) {
    const std::string& name = words.front();
    if (!is_function(name)) return operand(words, dot);
    std::vector<Json> arguments;
    for (words = words.subspan(1); !words.empty() && words.front() != "|" && words.front() != ")";)
      arguments.push_back(operand(words, dot));
    if (piped) arguments.push_back(*piped);
    if (name == "include") return templates_->render(text_of(arguments.at(0)), arguments.at(1));
    return call(name, arguments);
  }

  Json operand(Words& words, const Json& dot) {
    const std::string& word = words.front();
    words = words.subspan(1);
    if (word == "(") {
      Json value = pipeline(words, dot);
      words = words.subspan(1);
      return value;
    }
    if (!word.starts_with('.') && !word.starts_with('$')) return Json::parse(word);
    const std::size_t fields = std::min(word.find('.'), word.size());
    const Json& top = fields == 0 ? dot : variable(word.substr(0, fields));
    std::string pointer = word.substr(fields);
    std::ranges::replace(pointer, '.', '/');
    return pointer.size() > 1 ? json_at(top, pointer) : top;
  }

  static bool is_function(const std::string& word) {
    return word.front() >= 'a' && word.front() <= 'z' && word != "true" && word != "false";
  }

  Json& variable(const std::string& name) {
    const auto named = [&](const auto& each) { return each.first == name; };
    const auto innermost = std::ranges::find_if(variables_.rbegin(), variables_.rend(), named);
    if (innermost == variables_.rend()) throw std::logic_error{"a template does not declare " + name};
    return innermost->second;
  }

  const Templates* templates_;
  std::vector<std::pair<std::string, Json>> variables_;
};

}  // namespace

void Templates::add(const std::string& name, std::string_view text) {
  for (const Block& block : templates_[name] = take_blocks(text)) {
    if (!block.words.empty() && block.words.front() == "define")
      templates_[text_of(Json::parse(block.words.at(1)))] = block.body;
  }
}

std::string Templates::render(const std::string& name, const Json& dot) const {
  Run run{*this, dot};
  run.run(templates_.at(name), dot);
  return std::move(run.output);
}

}  // namespace hosthook::inject
