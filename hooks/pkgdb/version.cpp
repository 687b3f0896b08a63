#include "pkgdb/version.hpp"

#include <algorithm>
#include <tuple>

#include "pkgdb/words.hpp"

namespace hosthook::pkgdb {
namespace {

using Text = std::string_view;
using Order = std::weak_ordering;

bool is_letter(char each) { return (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z'); }

/// Takes the leading characters of one class off the text.
Text take_run(Text& text, bool (*belongs)(char)) {
  const Text run{text.begin(), std::ranges::find_if_not(text, belongs)};
  text.remove_prefix(run.size());
  return run;
}

/// Takes a number off each. They may be too long for any integer.
Order take_numbers(Text& left, Text& right) {
  const auto take = [](Text& text) {
    take_run(text, [](char each) { return each == '0'; });
    const Text digits = take_run(text, is_digit);
    return std::pair{digits.size(), digits};
  };
  return take(left) <=> take(right);
}

Order compare_deb(Text left, Text right) {
  // A tilde, then the end of the letters, then letters, then anything else.
  const auto weight = [](Text text) -> int {
    if (text.empty() || is_digit(text.front())) return 0;
    if (text.front() == '~') return -1;
    return static_cast<unsigned char>(text.front()) + (is_letter(text.front()) ? 0 : 256);
  };
  while (!left.empty() || !right.empty()) {
    if (weight(left) != weight(right)) return weight(left) <=> weight(right);
    if (weight(left) != 0) {
      left.remove_prefix(1);
      right.remove_prefix(1);
    } else if (const Order order = take_numbers(left, right); std::is_neq(order)) {
      return order;
    }
  }
  return Order::equivalent;
}

enum class Next : std::uint8_t { Tilde, End, Caret, Letters, Number };

/// Skips what only separates an rpm version's segments, and tells what comes then.
Next next_segment(Text& text) {
  take_run(text, [](char each) { return !is_digit(each) && !is_letter(each) && each != '~' && each != '^'; });
  if (text.empty()) return Next::End;
  if (text.front() == '~') return Next::Tilde;
  if (text.front() == '^') return Next::Caret;
  return is_digit(text.front()) ? Next::Number : Next::Letters;
}

Order compare_rpm(Text left, Text right) {
  for (;;) {
    const Next next = next_segment(left);
    Order order = next <=> next_segment(right);
    if (std::is_neq(order) || next == Next::End) return order;
    if (next == Next::Number) {
      order = take_numbers(left, right);
    } else if (next == Next::Letters) {
      order = take_run(left, is_letter) <=> take_run(right, is_letter);
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
    if (std::is_neq(order)) return order;
  }
}

Text without_revision(Text version) { return version.substr(0, version.rfind('-')); }

}  // namespace

Version::Version(std::string_view text) {
  if (const std::size_t colon = text.find(':'); colon != Text::npos) {
    epoch = text.substr(0, colon);
    text.remove_prefix(colon + 1);
  }
  upstream = without_revision(text);
  revision = text.substr(std::min(upstream.size() + 1, text.size()));
}

Order compare(Manager manager, std::string_view left, std::string_view right) {
  const auto compare_part = manager == Manager::Apt ? compare_deb : compare_rpm;
  const Version first{left};
  const Version second{right};
  for (const auto part : {&Version::epoch, &Version::upstream, &Version::revision}) {
    if (const Order order = compare_part(first.*part, second.*part); std::is_neq(order)) return order;
  }
  return Order::equivalent;
}

bool is_meant(std::string_view wanted, std::string_view version) {
  if (wanted.find(':') != Text::npos && Version{wanted}.epoch != Version{version}.epoch) return false;
  for (Text* text : {&wanted, &version}) text->remove_prefix(text->find(':') + 1);
  return wanted == version || wanted == without_revision(version);
}

bool meets(Manager manager, std::string_view required, std::string_view version) {
  const bool any_revision = manager != Manager::Apt && Version{required}.revision.empty();
  return std::is_eq(compare(manager, required, any_revision ? without_revision(version) : version));
}

}  // namespace hosthook::pkgdb
