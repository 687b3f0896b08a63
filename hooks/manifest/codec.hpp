#pragma once

#include <stdexcept>
#include <string>

#include <nlohmann/json.hpp>

#include "base/file_state.hpp"
#include "base/json.hpp"
#include "base/path.hpp"

/// The JSON forms that manifests and set-aside records have in common.
/// Readers throw, and `read_record` turns that into an error.
namespace hosthook::codec {

struct Damaged : std::runtime_error {
  using std::runtime_error::runtime_error;
};
void require(bool condition, const std::string& otherwise);

/// A string, or `{"base64": ...}` for bytes that are not UTF-8.
Json write_bytes(const std::string& bytes);
std::string read_bytes(const Json& json);
HostPath read_path(const Json& json);
std::string read_sha256(const Json& json);
std::uint64_t read_number(const Json& json, std::uint64_t most);
Json write_timestamp(const Timestamp& time);
Timestamp read_timestamp(const Json& json);
const Json::array_t& read_list(const Json& json);
/// Empty if the object has no such key.
const Json::array_t& read_optional_list(const Json& object, const char* key);

template <class Range, class Write>
Json write_list(const Range& items, Write write) {
  Json list = Json::array();
  for (const auto& item : items) write(list.emplace_back(Json::object()), item);
  return list;
}

// These add members to an object, and read them from one.
void write_place(Json& object, const Place& place);
Place read_place(const Json& object);
void write_content(Json& object, const Content& content);
Content read_content(const Json& object);
void write_times(Json& object, const std::optional<Times>& times);
std::optional<Times> read_times(const Json& object);
void write_birth(Json& object, const Birth& birth);
Birth read_birth(const Json& object);
void write_file_state(Json& object, const FileState& file);
FileState read_file_state(const Json& object);
void write_flag(Json& object, const char* key, bool value);

Json write_disks(const std::map<HostPath, HostPath>& disks);
std::map<HostPath, HostPath> read_disks(const Json::array_t& list);

Result<> check_version(const Json& json, int newest);
Failure damaged(const std::string& why);

template <class Reader>
auto read_record(std::string_view text, int newest, Reader reader) -> Result<decltype(reader(Json{}))> {
  const auto json = parse_json(text);
  if (!json) return damaged(json.error().cause);
  TRY(check_version(*json, newest));
  try {
    return reader(*json);
  } catch (const Json::exception& error) {
    const std::string message = error.what();
    return damaged(message.substr(message.find(' ') + 1));  // Past the library's "[json.exception...]".
  } catch (const Damaged& error) {
    return damaged(error.what());
  }
}

}  // namespace hosthook::codec
