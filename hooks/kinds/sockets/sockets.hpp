#pragma once

#include <map>
#include <vector>

#include "host/socket.hpp"
#include "kinds/kind.hpp"
#include "recipe/variables.hpp"

namespace hosthook {

struct SocketRule {
  RecipePath where;  ///< May hold `*`.
};

/// A pattern for sockets, which go on uninstall if they are dead.
struct SocketEntry {
  Place place;
  friend bool operator==(const SocketEntry&, const SocketEntry&) = default;
};

struct SeenSocket {
  Place place;
  Result<Liveness> state;  ///< An error if it, or a directory that may hold sockets, could not be inspected.
};

/// The unix sockets that a product leaves when it stops.
struct SocketsKind : WithoutWrites,
                     WithoutOverlap,
                     WithoutWithdrawal,
                     WithoutFollow,
                     WithoutFinish,
                     WithoutCheck {
  static constexpr std::string_view kRecipeKey = "sockets";

  struct Rules {
    std::vector<SocketRule> sockets;
  };
  struct Wishes {
    std::map<HostPath, SocketEntry> sockets;
  };
  struct Record {
    std::map<HostPath, SocketEntry> sockets;
    friend bool operator==(const Record&, const Record&) = default;
  };
  struct Observed {
    std::map<HostPath, SeenSocket> sockets;
  };

  static Result<> parse(const Yaml& value, const Variables& variables, Rules& rules);

  static void write(const Record& record, RecordWriter& writer);
  static void read(const Json& json, Record& record);
  static bool is_empty(const Record& record) { return record.sockets.empty(); }
  static std::vector<Place> places(const Record& record);
  static void move_base(Record& record, const HostPath& from, const HostPath& to);

  static Result<> locate(const Payload& payload, Locator& locator, Wishes& wishes);
  static Result<> observe(Surveyor& surveyor);

  static Result<> claim(BareDraft& draft, const Wanted& wanted);
  static Result<> adopt(BareDraft& draft, const Wanted& described);
  static void release(BareDraft& draft, const Wanted& wanted);
};

}  // namespace hosthook
