#include "manifest/codec.hpp"

#include <fmt/format.h>

#include "base/sha256.hpp"
#include "base/text.hpp"

namespace hosthook::codec {
namespace {

std::string read_base64(const Json& json) {
  auto bytes = from_base64(json.get<std::string>());
  if (!bytes) throw Damaged{"a value is not base64"};
  return *std::move(bytes);
}

}  // namespace

void require(bool condition, const std::string& otherwise) {
  if (!condition) throw Damaged{otherwise};
}

Failure damaged(const std::string& why) {
  return fail(Errc::BadInput, {}, "it is damaged: " + why,
              "repair it or bring it back from a backup; moving it out of the state directory "
              "gives up the record, and leaves its files where they are");
}

Result<> check_version(const Json& json, int newest) {
  const auto version = json.find("version");
  if (version == json.end() || !version->is_number_unsigned() || *version == 0) {
    return damaged("it has no format version");
  }
  if (*version <= newest) return {};
  return fail(
      Errc::BadInput, {},
      fmt::format("it uses the newer format {}, and this build reads up to {}", version->dump(), newest),
      "run the release of hosthook that wrote it, or a newer one");
}

Json write_bytes(const std::string& bytes) {
  return is_utf8(bytes) ? Json(bytes) : Json{{"base64", to_base64(bytes)}};
}

std::string read_bytes(const Json& json) {
  std::string bytes = json.is_object() ? read_base64(json.at("base64")) : json.get<std::string>();
  require(bytes.find('\0') == std::string::npos, "a name contains a NUL byte");
  return bytes;
}

HostPath read_path(const Json& json) {
  auto path = HostPath::parse(read_bytes(json));
  if (!path) throw Damaged{path.error().what + ": " + path.error().cause};
  return *std::move(path);
}

std::string read_sha256(const Json& json) {
  auto hash = json.get<std::string>();
  require(is_sha256(hash), "a hash is not SHA-256");
  return hash;
}

std::uint64_t read_number(const Json& json, std::uint64_t most) {
  require(json.is_number_unsigned() && json.get<std::uint64_t>() <= most, "a number is out of range");
  return json.get<std::uint64_t>();
}

Json write_timestamp(const Timestamp& time) { return Json::array({time.seconds, time.nanoseconds}); }

Timestamp read_timestamp(const Json& json) {
  require(json.at(0).is_number_integer(), "a time is not a whole number");
  return {.seconds = json.at(0).get<std::int64_t>(),
          .nanoseconds = static_cast<std::uint32_t>(read_number(json.at(1), 999'999'999))};
}

const Json::array_t& read_list(const Json& json) {
  require(json.is_array(), "a list is not a list");
  return json.get_ref<const Json::array_t&>();
}

const Json::array_t& read_optional_list(const Json& object, const char* key) {
  static const Json::array_t none;
  return object.contains(key) ? read_list(object[key]) : none;
}

void write_place(Json& object, const Place& place) {
  object["path"] = write_bytes(place.given.str());
  object["resolved"] = write_bytes(place.path.str());
  object["base"] = write_bytes(place.base.str());
}

Place read_place(const Json& object) {
  Place place;
  place.given = read_path(object.at("path"));
  place.base = read_path(object.at("base"));
  place.path = read_path(object.at("resolved"));
  if (!place.base.contains(place.path) || place.base == place.path) {
    throw Damaged{place.path.str() + " is not inside its base"};
  }
  return place;
}

void write_content(Json& object, const Content& content) {
  if (content.kind == FileType::Symlink) {
    object["type"] = "symlink";
    object["target"] = write_bytes(content.target);
    return;
  }
  if (content.kind == FileType::File) {
    object["type"] = "file";
    object["sha256"] = content.sha256;
  } else {
    object["type"] = content.kind == FileType::Directory ? "directory" : "special";
  }
  object["mode"] = fmt::format("{:04o}", content.mode);
}

Content read_content(const Json& object) {
  const auto type = object.at("type").get<std::string>();
  Content content;
  if (type == "symlink") {
    content.kind = FileType::Symlink;
    content.target = read_bytes(object.at("target"));
    return content;
  }
  if (type == "file") {
    content.sha256 = read_sha256(object.at("sha256"));
  } else {
    require(type == "directory" || type == "special", "a type is unknown");
    content.kind = type == "directory" ? FileType::Directory : FileType::Special;
  }
  const auto mode = object.at("mode").get<std::string>();
  require(mode.size() == 4 && mode.find_first_not_of("01234567") == std::string::npos, "a mode is not octal");
  content.mode = static_cast<unsigned>(std::stoul(mode, nullptr, 8));
  return content;
}

void write_times(Json& object, const std::optional<Times>& times) {
  if (!times) return;
  object["atime"] = write_timestamp(times->accessed);
  object["mtime"] = write_timestamp(times->modified);
}

std::optional<Times> read_times(const Json& object) {
  if (!object.contains("mtime")) return std::nullopt;
  return Times{.accessed = read_timestamp(object.at("atime")),
               .modified = read_timestamp(object.at("mtime"))};
}

void write_birth(Json& object, const Birth& birth) {
  if (!birth.known()) return;
  object["inode"] = birth.inode;
  object["born"] = write_timestamp(birth.time);
}

Birth read_birth(const Json& object) {
  if (!object.contains("born")) return {};
  return {.inode = read_number(object.at("inode"), UINT64_MAX), .time = read_timestamp(object["born"])};
}

void write_file_state(Json& object, const FileState& file) {
  write_content(object, file.content);
  object["uid"] = file.attributes.uid;
  object["gid"] = file.attributes.gid;
  write_times(object, file.attributes.times);
  write_birth(object, file.birth);
  Json& xattrs = object["xattrs"] = Json::array();
  for (const auto& [name, value] : file.attributes.xattrs) {
    xattrs.push_back({{"name", write_bytes(name)}, {"base64", to_base64(value)}});
  }
}

FileState read_file_state(const Json& object) {
  FileState file;
  file.content = read_content(object);
  file.attributes.uid = static_cast<std::uint32_t>(read_number(object.at("uid"), UINT32_MAX));
  file.attributes.gid = static_cast<std::uint32_t>(read_number(object.at("gid"), UINT32_MAX));
  file.attributes.times = read_times(object);
  file.birth = read_birth(object);
  for (const Json& xattr : read_list(object.at("xattrs"))) {
    file.attributes.xattrs[read_bytes(xattr.at("name"))] = read_base64(xattr.at("base64"));
  }
  return file;
}

Json write_disks(const std::map<HostPath, HostPath>& disks) {
  return write_list(disks, [](Json& item, const auto& disk) {
    item = {{"resolved", write_bytes(disk.first.str())}, {"onDisk", write_bytes(disk.second.str())}};
  });
}

std::map<HostPath, HostPath> read_disks(const Json::array_t& list) {
  std::map<HostPath, HostPath> disks;
  for (const Json& disk : list) disks[read_path(disk.at("resolved"))] = read_path(disk.at("onDisk"));
  return disks;
}

void write_flag(Json& object, const char* key, bool value) {
  if (value) object[key] = true;
}

}  // namespace hosthook::codec
