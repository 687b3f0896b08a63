#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/path.hpp"
#include "base/result.hpp"

namespace hosthook {

class BareDraft;
class FinalDraft;
class Inspection;
class Locator;
class RecordWriter;
class Surveyor;
struct Payload;
struct Survey;
struct Variables;
struct Wanted;
struct Yaml;

/// What a run is for.
enum class Goal : std::uint8_t {
  Other,  ///< It changes no installation.
  Install,
  /// For `--watch`. It places what is missing, and follows sources and tokens. It takes no path back from
  /// whoever has replaced our file, since two watchers would fight over it for ever, and it drops no claim
  /// (rule 14).
  Upkeep,
  Uninstall,
};

/// A kind of thing that a product leaves on a node, such as files or chain entries.
///
/// Its four types become parts of `Recipe`, `Wanted`, `Manifest` and `Survey`. Its functions are in the order
/// in which a command calls them. Only `locate` and `observe` may read the node.
template <class K>
concept IsKind =
    requires(K::Rules& rules, K::Wishes& wishes, K::Record& record, K::Observed& observed, const Yaml& yaml,
             const Variables& variables, const Json& json, const HostPath& path, const Place& net_dir,
             const Payload& payload, const Wanted& wanted, RecordWriter& writer, Locator& locator,
             Surveyor& surveyor, Survey& survey, BareDraft& bare, FinalDraft& final, Inspection& inspection) {
      // Reads what a recipe has under this key.
      { K::kRecipeKey } -> std::convertible_to<std::string_view>;
      { K::parse(yaml, variables, rules) } -> std::same_as<Result<>>;

      // Its record in the manifest. Under an empty one, nothing of this kind is left to remove.
      K::write(record, writer);
      K::read(json, record);
      { K::is_empty(record) } -> std::same_as<bool>;
      { K::places(record) } -> std::same_as<std::vector<Place>>;
      K::move_base(record, path, path);
      // Takes back what an earlier `--adopt` recorded.
      K::withdraw_adoption(record);

      // Finds where the recipe's entries are on this node, and reads all that the plans below depend on.
      { K::locate(payload, locator, wishes) } -> std::same_as<Result<>>;
      { K::observe(surveyor) } -> std::same_as<Result<>>;

      // Brings the records up to date with what others have renamed or copied since (rule 14).
      K::follow(survey);

      // Where an install would write, and whether that would cover what another installation has recorded.
      { K::places_to_write(wishes, net_dir) } -> std::same_as<std::vector<Place>>;
      { K::overlaps(wishes, record) } -> std::same_as<bool>;
      // Records what an install wants, and plans to put it in place.
      { K::claim(bare, wanted) } -> std::same_as<Result<>>;
      // Records what a recipe describes as the installation's own, for an uninstall that adopts it.
      { K::adopt(bare, wanted) } -> std::same_as<Result<>>;
      // Lets go of what is recorded and not wanted. An uninstall wants nothing. `release` decides what
      // becomes of configs, and `finish` then decides whatever depends on the configs that remain.
      K::release(bare, wanted);
      { K::finish(final, wanted) } -> std::same_as<Result<>>;

      // Says how the recorded things stand, for `status` and `doctor`.
      K::check(inspection);
    };

// A kind that has no use for a part says so, by deriving from one of these.

struct WithoutPaths {
  static std::vector<Place> places(const auto& /*record*/) { return {}; }
  static void move_base(auto& /*record*/, const HostPath& /*from*/, const HostPath& /*to*/) {}
};
struct WithoutWrites {
  static std::vector<Place> places_to_write(const auto& /*wishes*/, const Place& /*net_dir*/) { return {}; }
};
struct WithoutOverlap {
  static bool overlaps(const auto& /*wishes*/, const auto& /*record*/) { return false; }
};
struct WithoutWithdrawal {
  static void withdraw_adoption(auto& /*record*/) {}
};
struct WithoutFollow {
  static void follow(Survey& /*survey*/) {}
};
struct WithoutRelease {
  static void release(BareDraft& /*draft*/, const Wanted& /*wanted*/) {}
};
struct WithoutFinish {
  static Result<> finish(FinalDraft& /*draft*/, const Wanted& /*wanted*/) { return {}; }
};
struct WithoutCheck {
  static void check(Inspection& /*inspection*/) {}
};

}  // namespace hosthook
