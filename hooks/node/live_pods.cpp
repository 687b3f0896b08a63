#include "node/live_pods.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/json.hpp"

namespace hosthook {

Result<LivePods> LivePods::parse(const std::string& text) {
  const Json json = parse_json(text).value_or(Json{});
  const auto is_seconds = [&](const char* key) {
    return json_at(json, key).is_number_unsigned() && json[key].get<std::int64_t>() >= 0;
  };
  const Json& uids = json_at(json, "uids");
  if (!is_seconds("listed") || !is_seconds("age") || !uids.is_array() ||
      !std::ranges::all_of(uids, &Json::is_string)) {
    return fail(Errc::BadInput, "cannot use --live-pods", "it is not a JSON object with uids, listed and age",
                "leave it out; cluster uninstall sets it for its workers");
  }
  return LivePods{.uids = uids.get<std::set<std::string>>(),
                  .listed = json["listed"].get<std::int64_t>(),
                  .age = json["age"].get<std::int64_t>()};
}

std::string LivePods::text() const { return dump_json({{"uids", uids}, {"listed", listed}, {"age", age}}); }

bool LivePods::is_gone(const std::string& uid) const {
  // The kubelet gives a static pod a hash for a uid, which has no dashes.
  return uid.find('-') != std::string::npos && !uids.contains(uid);
}

std::int64_t LivePods::valid_before(std::int64_t now) const { return std::min(listed, now - age); }

}  // namespace hosthook
