#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/chain_entry.hpp"
#include "base/result.hpp"

namespace hosthook::cni {

/// A `.conflist`, edited as text so that every byte outside our own entries stays as its owner wrote it
/// (rule 6). `remove` exactly undoes `append`, in any order, and `unwrap` exactly undoes `wrap`.
class PluginList {
 public:
  /// An error has only its `cause`.
  [[nodiscard]] static Result<PluginList> parse(std::string text);

  /// Makes a list of a single-plugin config, which becomes its first entry, verbatim.
  [[nodiscard]] static Result<PluginList> wrap(const std::string& single);
  /// The config that `wrap` made this of, if it still has exactly that form.
  [[nodiscard]] std::optional<std::string> unwrap() const;

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::size_t size() const { return spans_.size(); }
  [[nodiscard]] const ChainEntry& at(std::size_t index) const { return entries_.at(index); }
  /// The last entry of this type.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& type) const;

  /// The entry that we added as one of `ours`, which all have one type. Someone may have edited it since,
  /// so the only entry of that type counts too, unless it is a reference plugin, which anyone may add.
  [[nodiscard]] std::optional<std::size_t> find_ours(const std::vector<ChainEntry>& ours) const;

  void append(const ChainEntry& entry) { insert(size(), entry); }
  /// Never at 0, since the first entry makes the interface.
  void insert(std::size_t index, const ChainEntry& entry);
  /// Where an entry belongs here that another version of this list has at `index`: before the first of those
  /// that follow it there.
  [[nodiscard]] std::size_t place_as_in(const PluginList& other, std::size_t index) const;
  /// Leaves the text alone if the entry there already means the same.
  void replace(std::size_t index, const ChainEntry& entry);
  void remove(std::size_t index);

 private:
  struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  explicit PluginList(std::string text) : text_{std::move(text)} {}
  [[nodiscard]] ChainEntry read_entry(std::size_t index) const;
  /// Finds the entries, and tells how many top-level `plugins` keys there are.
  int scan();
  void splice(std::size_t begin, std::size_t end, std::string_view with);

  std::string text_;
  std::vector<Span> spans_;
  std::vector<ChainEntry> entries_;  ///< One for each span.
};

/// `X.conflist` for `X.conf` or `X.json`.
[[nodiscard]] std::string list_name_for(std::string_view single_name);

}  // namespace hosthook::cni
