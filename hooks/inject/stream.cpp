#include "inject/stream.hpp"

#include <fmt/format.h>

#include "inject/document.hpp"
#include "inject/limits.hpp"

namespace hosthook::inject {
namespace {

void collect(const Yaml& object, std::size_t piece, const std::string& path, Stream& stream) {
  const std::string& kind = yaml_at(object, "/kind").text;
  const Yaml& items = yaml_at(object, "/items");
  const Yaml* label = yaml_at(object, "/metadata/labels").find("app.kubernetes.io/name");
  if (kind.ends_with("List") && items.type == Yaml::Type::List) {
    for (std::size_t index = 0; index < items.items.size(); ++index)
      collect(items.items[index], piece, fmt::format("{}/items/{}", path, index), stream);
  } else if (kind == "DaemonSet") {
    stream.daemon_sets.push_back({.piece = piece, .path = path, .json = yaml_to_json(object)});
  } else if (label != nullptr && label->resolved().text == "hosthook") {
    stream.hook_objects.push_back({.piece = piece, .path = path, .json = yaml_to_json(object)});
  }
}

}  // namespace

Result<Stream> Stream::read(std::string_view text) {
  if (text.size() > limits::kManifestsBytes)
    return fail(Errc::BadInput, {},
                fmt::format("they are larger than {} MiB", limits::kManifestsBytes / limits::kMiB));
  Stream stream{.pieces = TRY(split_documents(text))};
  std::size_t alias_bytes = 0;
  for (std::size_t piece = 0; piece < stream.pieces.size(); ++piece) {
    const Yaml document = TRY(parse_document(text, stream.pieces[piece], alias_bytes));
    collect(document, piece, {}, stream);
  }
  return stream;
}

}  // namespace hosthook::inject
