#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <stdexcept>
#include <string>

namespace hosthook::test {

/// A directory that stands for a host. Paths are host paths.
class TempRoot {
 public:
  TempRoot() : top_{(std::filesystem::temp_directory_path() / "hosthook-XXXXXX").string()} {
    if (::mkdtemp(top_.data()) == nullptr) throw std::runtime_error{"cannot make " + top_};
  }
  TempRoot(const TempRoot&) = delete;
  TempRoot& operator=(const TempRoot&) = delete;
  ~TempRoot() {
    std::error_code ignored;
    std::filesystem::remove_all(top_, ignored);
  }

  [[nodiscard]] std::string at(const std::string& path) const { return top_ + path; }
  [[nodiscard]] bool exists(const std::string& path) const { return std::filesystem::exists(at(path)); }
  void remove(const std::string& path) const { std::filesystem::remove(at(path)); }

  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path{at(path)}.parent_path());
    remove(path);
    std::ofstream{at(path)} << text;
  }

  /// Empty if there is no such file.
  [[nodiscard]] std::string read(const std::string& path) const {
    std::ifstream file{at(path)};
    return {std::istreambuf_iterator{file}, {}};
  }

  /// The text of every file below `dir`.
  [[nodiscard]] std::map<std::string, std::string> files(const std::string& dir) const {
    std::map<std::string, std::string> found;
    if (!exists(dir)) return found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator{at(dir)}) {
      const std::string path = entry.path().string().substr(top_.size());
      if (!entry.is_directory()) found[path] = read(path);
    }
    return found;
  }

 private:
  std::string top_;
};

}  // namespace hosthook::test
