#include "kinds/sockets/sockets.hpp"
#include "manifest/entries.hpp"

namespace hosthook {
namespace {

using namespace codec;

// An entry has nothing but its place.
void write_socket(Json& /*json*/, const SocketEntry& /*entry*/) {}
void read_socket(const Json& /*json*/, SocketEntry& /*entry*/) {}

}  // namespace

void SocketsKind::write(const Record& record, RecordWriter& writer) {
  write_entries(writer, "sockets", record.sockets, write_socket);
}

void SocketsKind::read(const Json& json, Record& record) {
  read_entries(json.at("sockets"), record.sockets, read_socket);
}

std::vector<Place> SocketsKind::places(const Record& record) { return places_in(record.sockets); }

void SocketsKind::move_base(Record& record, const HostPath& from, const HostPath& to) {
  move_entries(record.sockets, from, to);
}

}  // namespace hosthook
