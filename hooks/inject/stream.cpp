#include "inject/stream.hpp"

#include <fmt/format.h>

#include "inject/document.hpp"
#include "inject/limits.hpp"

namespace hosthook::inject {
namespace {

void collect(const Node& object, std::size_t piece, const std::string& path, Stream& stream) {
  const std::string& kind = object.at("/kind").text;
  const Node::Member label = object.at("/metadata/labels").find("app.kubernetes.io/name");
  if (kind.ends_with("List") && object.at("/items").type == Node::Type::List) {
    const auto& items = object.at("/items").children;
    for (std::size_t index = 0; index < items.size(); ++index)
      collect(*items[index], piece, fmt::format("{}/items/{}", path, index), stream);
  } else if (kind == "DaemonSet") {
    stream.daemon_sets.push_back({.piece = piece, .path = path, .json = object.json()});
  } else if (label.value != nullptr && label.value->text == "hosthook") {
    stream.ours.push_back({.piece = piece, .path = path, .json = object.json()});
  }
}

}  // namespace

Result<Stream> Stream::read(std::string_view text) {
  if (text.size() > limits::kManifestsBytes)
    return fail(Errc::BadInput, {},
                fmt::format("they are larger than {} MiB", limits::kManifestsBytes / limits::kMiB));
  Stream stream{.pieces = TRY(split_documents(text))};
  std::size_t alias_budget = limits::kAliasBytes;
  for (std::size_t piece = 0; piece < stream.pieces.size(); ++piece) {
    const Document document = TRY(Document::parse(text, stream.pieces[piece], alias_budget));
    collect(document.root(), piece, {}, stream);
  }
  return stream;
}

}  // namespace hosthook::inject
