#include "host/executable.hpp"

#include <elf.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fmt/format.h>

#include "host/local.hpp"

namespace hosthook {
namespace {

/// Enough for a program's headers and the name of its loader.
constexpr std::size_t kHeadBytes = 4096;

/// The machine that we are built for, and the 32-bit one whose programs it may also run.
#ifdef __aarch64__
constexpr Elf64_Half kOwnMachine = EM_AARCH64;
constexpr Elf64_Half kNarrowMachine = EM_ARM;
#else
constexpr Elf64_Half kOwnMachine = EM_X86_64;
constexpr Elf64_Half kNarrowMachine = EM_386;
#endif

bool fits(std::uint64_t offset, std::uint64_t length, std::uint64_t size) {
  return offset <= size && length <= size - offset;
}

template <class Record>
std::optional<Record> record_at(std::string_view bytes, std::uint64_t offset) {
  if (!fits(offset, sizeof(Record), bytes.size())) return std::nullopt;
  Record record{};
  std::memcpy(&record, &bytes[offset], sizeof record);
  return record;
}

ProgramHead read_elf_head(std::string_view head, std::uint64_t size) {
  const auto cut_short = [&] {
    return ProgramHead{.defect = fmt::format("is cut short, at {} bytes", size)};
  };
  const auto header = record_at<Elf64_Ehdr>(head, 0);
  if (!header) return cut_short();
  if (header->e_machine == kNarrowMachine) return {};
  if (header->e_machine != kOwnMachine) return {.defect = "is built for another architecture"};
  if (!fits(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), size)) return cut_short();
  ProgramHead found;
  for (std::size_t index = 0; index < header->e_phnum; ++index) {
    const auto segment = record_at<Elf64_Phdr>(head, header->e_phoff + (index * sizeof(Elf64_Phdr)));
    if (!segment) break;
    if (segment->p_type == PT_LOAD && segment->p_filesz != 0 &&
        !fits(segment->p_offset, segment->p_filesz, size))
      return cut_short();
    if (segment->p_type != PT_INTERP || !fits(segment->p_offset, segment->p_filesz, head.size())) continue;
    const std::string_view name = head.substr(segment->p_offset, segment->p_filesz);
    found.interpreter = name.substr(0, name.find('\0'));
  }
  return found;
}

ProgramHead read_script_head(std::string_view head) {
  std::string_view line = head.substr(0, head.find('\n')).substr(2);
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const std::string_view interpreter = line.substr(0, line.find_first_of(" \t"));
  if (line.ends_with('\r')) return {.defect = "is a script with Windows line endings (CRLF)"};
  if (interpreter.empty()) return {.defect = "is a script that names no interpreter"};
  return {.interpreter = std::string{interpreter}};
}

/// `on_its_mount` is the file, or its directory.
Result<std::optional<std::string>> judge_program(const Root& root, unsigned mode, const Fd& on_its_mount,
                                                 const ProgramHead& head) {
  if ((mode & 0111U) == 0) return fmt::format("is not executable, as its mode is {:04o}", mode);
  if (on_its_mount.is_on_a_noexec_mount()) return "is on a filesystem that is mounted noexec";
  const auto& [defect, interpreter] = head;
  // A root that has no shell may be only a part of a system, and the interpreter may lie outside that part.
  if (defect || !interpreter.starts_with('/') || !TRY(root.kind_of(HostPath::literal("/bin/sh"))))
    return defect;
  if (TRY(root.kind_of(HostPath{}.follow(interpreter)))) return std::nullopt;
  return fmt::format("needs {} to run it, and that is missing", interpreter);
}

}  // namespace

ProgramHead read_program_head(std::string_view head, std::uint64_t size) {
  if (head.empty()) return {.defect = "is empty"};
  if (head.starts_with(ELFMAG)) return read_elf_head(head, size);
  if (head.starts_with("#!")) return read_script_head(head);
  return {.defect = std::string{kUnknownFormat}};
}

Result<std::string> head_of(const Source& source) {
  if (const auto* text = std::get_if<std::string>(&source)) return text->substr(0, kHeadBytes);
  return TRY(local::open_regular(std::get<LocalSource>(source).path)).read_head(kHeadBytes);
}

Result<std::optional<std::string>> why_it_cannot_run(const Root& root, const HostPath& path) {
  const std::optional<Fd> file = TRY(root.open_file(path));
  if (!file) return os_error(ENOENT, "cannot read " + path.str());
  const Stat info = TRY(file->stat());
  const std::string head = TRY(file->read_head(kHeadBytes));
  return judge_program(root, info.mode, *file, read_program_head(head, info.stamp.size));
}

Result<std::optional<std::string>> why_it_would_not_run(const Root& root, const HostPath& path,
                                                        const Image& image) {
  const Resolved parent = TRY(root.resolve(path.parent()));
  const std::optional<Dir> dir = TRY(root.open(Place::at(parent.deepest)));
  if (!dir) return os_error(ENOENT, "cannot open " + parent.deepest.str());
  const std::string head = TRY(head_of(image.source));
  const auto* text = std::get_if<std::string>(&image.source);
  const std::uint64_t size = text != nullptr ? text->size() : std::get<LocalSource>(image.source).stamp.size;
  return judge_program(root, image.content.mode, dir->handle(), read_program_head(head, size));
}

}  // namespace hosthook
