#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/mark.h>

#include "base/yaml.hpp"

namespace hosthook {

/// Builds one document from yaml-cpp's events, as it is written: with its aliases, merge keys, repeated keys
/// and tags. yaml-cpp's own tree accepts alias cycles, and has no way to stop at a limit.
///
/// It refuses a document in the way that the parser does, by throwing `YAML::ParserException`.
class YamlBuilder final : public YAML::EventHandler {
 public:
  struct Rules {
    std::size_t nesting = 0;  ///< Counted through aliases.
    /// What aliases may stand for. Without a limit, the caller has to bound its own walk over the tree.
    std::optional<std::size_t> alias_bytes;
    std::size_t alias_bytes_spent = 0;  ///< By earlier documents of the same stream.
    bool keys_need_colons = false;      ///< Otherwise a stray last line is a key with no value.
  };

  explicit YamlBuilder(const Rules& rules) : alias_bytes_spent{rules.alias_bytes_spent}, rules_{rules} {}

  Yaml document;
  int last_line = 1;  ///< Of the last value that was read, other than a null.
  std::size_t alias_bytes_spent;

  void OnDocumentStart(const YAML::Mark& mark) override;
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override;
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override;
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override;
  void OnMapEnd() override { close(); }

 private:
  /// The size of a value if its aliases were expanded.
  struct Extent {
    std::size_t bytes = 2;  ///< Even an empty value has its punctuation.
    std::size_t height = 0;
  };
  struct Anchored {
    std::shared_ptr<const Yaml> value;
    Extent extent;
  };
  /// A list or a map whose end has not come yet.
  struct Collection {
    Yaml value;
    YAML::anchor_t anchor = YAML::NullAnchor;
    Extent extent;
    std::optional<Yaml> key;  ///< One that waits for its value.
  };

  void check_depth(const YAML::Mark& mark, std::size_t more) const;
  void open(Yaml::Type type, const YAML::Mark& mark, YAML::anchor_t anchor, YAML::EmitterStyle::value style);
  void close();
  void add(Yaml&& value, YAML::anchor_t anchor, const Extent& extent);

  Rules rules_;
  bool started_ = false;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Anchored> anchors_;
};

}  // namespace hosthook
