#include <algorithm>

#include "kinds/files/files.hpp"
#include "manifest/entries.hpp"

namespace hosthook {
namespace {

using namespace codec;

Content read_placeable(const Json& json) {
  Content content = read_content(json);
  require(content.kind == FileType::File || content.kind == FileType::Symlink,
          "a file entry is not a file or symlink");
  return content;
}

void write_file(Json& json, const FileEntry& entry) {
  std::vector<Content> versions = entry.versions();
  const auto is_rewritten = [&](const Content& version) { return entry.rewritten.contains(version.sha256); };
  if (!std::ranges::all_of(versions, is_rewritten)) std::erase_if(versions, is_rewritten);
  write_content(json, versions.front());
  versions.erase(versions.begin());
  if (!versions.empty()) json["earlier"] = write_list(versions, write_content);
  if (entry.original) {
    write_file_state(json["original"], entry.original->file);
    write_flag(json["original"], "adopted", entry.original->adopted);
  }
  if (entry.placed_by) json["placedBy"] = write_timestamp(*entry.placed_by);
  write_flag(json, "plugin", entry.plugin);
  write_flag(json, "kubeconfig", entry.kubeconfig);
  write_flag(json, "generated", entry.generated);
  write_flag(json, "held", entry.held);
  write_flag(json, "ifAbsent", entry.if_absent);
}

void read_file(const Json& json, FileEntry& entry) {
  entry.placed = read_placeable(json);
  if (json.contains("earlier")) {
    for (const Json& version : read_list(json["earlier"])) entry.earlier.push_back(read_placeable(version));
  }
  if (json.contains("original")) {
    Original original;
    original.file = read_file_state(json["original"]);
    original.file.content = read_placeable(json["original"]);
    original.adopted = json["original"].value("adopted", false);
    entry.original = std::move(original);
  }
  if (json.contains("placedBy")) entry.placed_by = read_timestamp(json["placedBy"]);
  entry.plugin = json.value("plugin", false);
  entry.kubeconfig = json.value("kubeconfig", false);
  entry.generated = json.value("generated", false);
  entry.held = json.value("held", false);
  entry.if_absent = json.value("ifAbsent", false);
}

void write_found(Json& json, const FoundEntry& entry) {
  write_content(json, entry.content);
  write_flag(json, "ifAbsent", entry.if_absent);
}

void read_found(const Json& json, FoundEntry& entry) {
  entry.content = read_placeable(json);
  entry.if_absent = json.value("ifAbsent", false);
}

void write_waiting_file(Json& json, const WaitingEntry& entry) {
  const Prerequisite& when = entry.when;
  if (when.port != 0) {
    json["port"] = when.port;
  } else {
    json[when.socket ? "socket" : "file"] = write_bytes(when.path().str());
  }
}

void read_waiting_file(const Json& json, WaitingEntry& entry) {
  if (json.contains("socket")) {
    entry.when.socket = read_path(json["socket"]);
  } else if (json.contains("file")) {
    entry.when.file = read_path(json["file"]);
  } else {
    entry.when.port = static_cast<std::uint16_t>(read_number(json.at("port"), UINT16_MAX));
    require(entry.when.port != 0, "a file waits for port 0");
  }
}

void write_directory(Json& json, const DirectoryEntry& entry) { write_flag(json, "adopted", entry.adopted); }
void read_directory(const Json& json, DirectoryEntry& entry) { entry.adopted = json.value("adopted", false); }

}  // namespace

std::vector<Content> FileEntry::versions() const {
  std::vector all{placed};
  all.insert(all.end(), earlier.begin(), earlier.end());
  return all;
}

bool FileEntry::is_ours(const Content& seen) const {
  const auto matches = [&](const Content& version) { return version.same_bytes(seen); };
  return matches(placed) || std::ranges::any_of(earlier, matches);
}

std::string WaitingEntry::reason() const {
  return "it waits until " + when.name() + (when.file ? " exists" : " accepts connections");
}

void FilesKind::write(const Record& record, RecordWriter& writer) {
  write_entries(writer, "found", record.found, write_found);
  if (!record.waiting_files.empty())
    write_entries(writer, "waitingFiles", record.waiting_files, write_waiting_file);
  write_entries(writer, "directories", record.directories, write_directory);
  write_entries(writer, "files", record.files, write_file);
}

void FilesKind::read(const Json& json, Record& record) {
  read_entries(json.at("found"), record.found, read_found);
  if (json.contains("waitingFiles"))
    read_entries(json["waitingFiles"], record.waiting_files, read_waiting_file);
  read_entries(json.at("directories"), record.directories, read_directory);
  read_entries(json.at("files"), record.files, read_file);
}

std::vector<Place> FilesKind::places(const Record& record) {
  return places_in(record.files, record.found, record.waiting_files, record.directories);
}

void FilesKind::move_base(Record& record, const HostPath& from, const HostPath& to) {
  move_entries(record.files, from, to);
  move_entries(record.found, from, to);
  move_entries(record.waiting_files, from, to);
  move_entries(record.directories, from, to);
}

void FilesKind::withdraw_adoption(Record& record) {
  std::erase_if(record.directories, [](const auto& item) { return item.second.adopted; });
}

}  // namespace hosthook
