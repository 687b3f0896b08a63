#include "base/path.hpp"

#include <algorithm>
#include <climits>
#include <stdexcept>

namespace hosthook {

bool is_file_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view{"/\0", 2}) == std::string_view::npos;
}

std::vector<std::string> split_path(std::string_view text) {
  std::vector<std::string> names;
  while (!text.empty()) {
    const std::string_view name = text.substr(0, text.find('/'));
    if (!name.empty() && name != ".") names.emplace_back(name);
    text.remove_prefix(std::min(text.size(), name.size() + 1));
  }
  return names;
}

bool name_matches(std::string_view pattern, std::string_view name) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  while ((star = pattern.find('*')) != std::string_view::npos) {
    const std::size_t found = name.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  return name.ends_with(pattern);
}

Result<HostPath> HostPath::parse(std::string_view text) {
  const auto refuse = [&](const char* why) {
    return fail(Errc::BadInput, "cannot use the path '" + std::string{text.substr(0, NAME_MAX)} + "'", why);
  };
  if (!text.starts_with('/')) return refuse("it is relative");
  if (text.size() >= PATH_MAX) return refuse("it is longer than 4095 bytes");
  HostPath path;
  for (const std::string& name : split_path(text)) {
    if (name == "..") return refuse("it contains '..'");
    if (!is_file_name(name)) return refuse("it contains a NUL byte");
    if (name.size() > NAME_MAX) return refuse("a name in it is longer than 255 bytes");
    path = path / name;
  }
  return path;
}

const std::string& HostPath::root_text() {
  static const std::string text = "/";
  return text;
}

HostPath HostPath::literal(std::string_view text) {
  auto path = parse(text);
  if (!path) throw std::invalid_argument{path.error().what};
  return *std::move(path);
}

HostPath HostPath::operator/(std::string_view name) const {
  if (!is_file_name(name)) throw std::invalid_argument{"not a file name: " + std::string{name}};
  std::string joined = is_root() ? str() : str() + '/';
  return HostPath{std::move(joined.append(name))};
}

HostPath HostPath::follow(std::string_view target) const {
  HostPath path = target.starts_with('/') ? HostPath{} : *this;
  for (const std::string& name : split_path(target.substr(0, target.find('\0')))) {
    path = name == ".." ? path.parent() : path / name;
  }
  return path;
}

HostPath HostPath::parent() const {
  return HostPath{str().substr(0, std::max<std::size_t>(str().rfind('/'), 1))};
}

std::string HostPath::name() const { return str().substr(str().rfind('/') + 1); }

bool HostPath::contains(const HostPath& other) const {
  return other.str().starts_with(str()) &&
         (is_root() || other.str().size() == str().size() || other.str()[str().size()] == '/');
}

std::vector<std::string> HostPath::names_below(const HostPath& ancestor) const {
  if (!ancestor.contains(*this)) throw std::invalid_argument{str() + " is not inside " + ancestor.str()};
  return split_path(std::string_view{str()}.substr(ancestor.str().size()));
}

HostPath HostPath::moved(const HostPath& from, const HostPath& to) const {
  if (!from.contains(*this)) return *this;
  HostPath path = to;
  for (const std::string& name : names_below(from)) path = path / name;
  return path;
}

Place Place::operator/(std::string_view name) const {
  const HostPath below = path / name;
  return {.given = given == path ? below : given / name, .base = base, .path = below};
}

Place Place::parent() const {
  if (path == base) return at(path.parent());
  return {.given = given.parent(), .base = base, .path = path.parent()};
}

Place Place::top() const {
  Place place = *this;
  while (place.path != place.base) place = place.parent();
  return place;
}

bool fits_pattern(const Place& pattern, const HostPath& path) {
  return pattern.base.contains(path) && std::ranges::equal(pattern.path.names_below(pattern.base),
                                                           path.names_below(pattern.base), name_matches);
}

}  // namespace hosthook
