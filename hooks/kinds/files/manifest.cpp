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
  write_content(json, entry.placed);
  if (!entry.earlier.empty()) json["earlier"] = write_list(entry.earlier, write_content);
  if (entry.original) {
    write_file_state(json["original"], entry.original->file);
    write_flag(json["original"], "adopted", entry.original->adopted);
  }
  if (entry.placed_by) json["placedBy"] = write_timestamp(*entry.placed_by);
  write_flag(json, "plugin", entry.plugin);
  write_flag(json, "kubeconfig", entry.kubeconfig);
  write_flag(json, "generated", entry.generated);
  write_flag(json, "held", entry.held);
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
}

void write_found(Json& json, const FoundEntry& entry) { write_content(json, entry.content); }
void read_found(const Json& json, FoundEntry& entry) { entry.content = read_placeable(json); }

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

void FilesKind::write(const Record& record, RecordWriter& writer) {
  write_entries(writer, "found", record.found, write_found);
  write_entries(writer, "directories", record.directories, write_directory);
  write_entries(writer, "files", record.files, write_file);
}

void FilesKind::read(const Json& json, Record& record) {
  read_entries(json.at("found"), record.found, read_found);
  read_entries(json.at("directories"), record.directories, read_directory);
  read_entries(json.at("files"), record.files, read_file);
}

std::vector<Place> FilesKind::places(const Record& record) {
  return places_in(record.files, record.found, record.directories);
}

void FilesKind::move_base(Record& record, const HostPath& from, const HostPath& to) {
  move_entries(record.files, from, to);
  move_entries(record.found, from, to);
  move_entries(record.directories, from, to);
}

void FilesKind::withdraw_adoption(Record& record) {
  std::erase_if(record.directories, [](const auto& item) { return item.second.adopted; });
}

}  // namespace hosthook
