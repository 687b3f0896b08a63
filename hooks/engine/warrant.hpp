#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/file_state.hpp"

namespace hosthook {

/// The reason why the bytes at a path may be destroyed (rule 13).
///
/// The executor unlinks or overwrites nothing without one, and there is no default. A planner can get one
/// only from the functions below. Most ask for their evidence, or leave the executor something to check. Two
/// rest on the planner's word, `only_our_own_text` and `state_of_a_dead_pod`, so each new use of those needs
/// a test.
class Warrant {
 public:
  enum class Ground : std::uint8_t {
    NothingThere,  ///< No warrant is needed. The executor fails if the path turns out to be in use.
    WeWroteIt,
    OurOwnName,   ///< We wrote it too, and its name is the proof. The executor checks the name.
    CopyInState,  ///< The executor checks that the copy is there and whole.
    ProductMadeIt,
  };

  [[nodiscard]] static Warrant nothing_there() { return Warrant{Ground::NothingThere}; }

  /// Empty unless the file has the bytes of one of the versions that we recorded before writing them.
  [[nodiscard]] static std::optional<Warrant> we_wrote(const Content& file,
                                                       const std::vector<Content>& recorded);
  /// For a kubeconfig that bears our signature, and for an edit of a shared file that takes out only what we
  /// put in. Every other byte of that file is in what replaces it.
  [[nodiscard]] static Warrant only_our_own_text() { return Warrant{Ground::WeWroteIt}; }
  /// For a record in `STATE`, or a temp file of ours.
  [[nodiscard]] static Warrant our_own_name() { return Warrant{Ground::OurOwnName}; }

  /// For bytes that are backed up or set aside, by this plan or an earlier one. A symlink has no bytes apart
  /// from its target, which is in the record.
  [[nodiscard]] static Warrant copy_in_state(const Content& file) {
    return Warrant{Ground::CopyInState, file.sha256};
  }

  /// Empty unless the file still has the bytes that were judged to be the product's own.
  [[nodiscard]] static std::optional<Warrant> product_made(const Content& file, const Content& judged);
  /// For the lease or cached result that a plugin kept for a pod, once that pod is gone.
  [[nodiscard]] static Warrant state_of_a_dead_pod() { return Warrant{Ground::ProductMadeIt}; }

  [[nodiscard]] Ground ground() const { return ground_; }
  /// The hash of the copy that has to be in `STATE`. Empty if none has to be.
  [[nodiscard]] const std::string& copy() const { return copy_; }

 private:
  explicit Warrant(Ground ground, std::string copy = {}) : ground_{ground}, copy_{std::move(copy)} {}

  Ground ground_;
  std::string copy_;
};

}  // namespace hosthook
