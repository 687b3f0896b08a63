#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/image.hpp"
#include "base/object.hpp"
#include "base/path.hpp"
#include "base/time.hpp"
#include "cri/runtime.hpp"
#include "engine/warrant.hpp"
#include "net/part.hpp"

namespace hosthook {

/// What the plan saw at a path. The executor acts only if that is still so (rule 4).
struct Expected {
  Content content;
  Stamp stamp;
};

struct Put {
  Place place;
  Shared<Image> image;
  Warrant warrant;            ///< For whatever is there now.
  Expected expected;          ///< Not looked at where nothing is there, or where the name is our own.
  bool only_if_room = false;  ///< The plan goes on without it on a full disk. It has a stage to itself.
};
struct Remove {
  Place place;
  Warrant warrant;
  Expected expected;
};
/// A socket holds no bytes, so it needs no warrant. It has to refuse one more connection.
struct RemoveDeadSocket {
  Place place;
};
struct MakeDirectory {
  Place place;
  unsigned mode = 0755;
  std::optional<Attributes> attributes;
};
struct SetDirectoryAttributes {
  Place place;
  FileState state;
};
/// Never recursive.
struct RemoveDirectory {
  Place place;
};
/// Makes durable whatever an interrupted run did there, before this one builds on it.
struct SyncDirectory {
  Place place;
};

/// Makes the runtime load its configs again, by making and removing a temp file in the net dir that it
/// watches.
struct Reload {
  Place net_dir;
};

/// Has one of the host's own programs change these objects. It fails unless that exits with 0.
struct RunProgram {
  std::vector<Object> objects;
  std::vector<std::string> words;
  std::string input;
  std::map<std::string, std::string> environment;
  Duration timeout{};
};

/// Sandboxes with their containers, many at once.
struct RemovePods {
  cri::Runtime runtime;
  cri::Listing pods;
  Duration grace{};
  Duration timeout{};
};
/// What is mounted stays whole.
struct Unmount {
  HostPath path;
  std::optional<HostPath> inside;  ///< The outermost mount of a pod's that holds this one.
  Duration timeout{};
};
/// One part of the network, or chains and rules of one table. Nothing brings them back.
struct TearDown {
  std::vector<net::Part> parts;
};
/// A change to something that holds no bytes and so needs no warrant. The kind that plans it also says how it
/// is done, and only the executor calls that.
struct KindAction {
  Object object;
  std::function<Result<>(const Root&)> perform;
};

using Action =
    std::variant<Put, Remove, RemoveDeadSocket, MakeDirectory, SetDirectoryAttributes, RemoveDirectory,
                 SyncDirectory, Reload, RunProgram, RemovePods, Unmount, TearDown, KindAction>;

/// Actions that share their syncs. A power cut may keep any of them and lose the others.
using Stage = std::vector<Action>;

/// Everything that a run will change. Each stage is durable before the next begins, which is how the
/// planners' ordering (rules 1 and 3) reaches the disk.
using Plan = std::vector<Stage>;

}  // namespace hosthook
