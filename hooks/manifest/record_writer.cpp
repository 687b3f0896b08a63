#include "manifest/record_writer.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace hosthook {

void RecordWriter::add(std::string_view key, const Json& value) {
  begin_member(key);
  text_ += boost::replace_all_copy(dump_json(value, 2), "\n", "\n  ");
}

void RecordWriter::begin_member(std::string_view key) {
  text_ += (text_.size() == 1 ? "\n  " : ",\n  ") + dump_json(key) + ": ";
}

void RecordWriter::append_item(const Json& item) {
  text_ += text_.back() == '[' ? "\n    " : ",\n    ";
  text_ += boost::replace_all_copy(dump_json(item, 2), "\n", "\n    ");
}

std::string RecordWriter::finish() && { return std::move(text_ += "\n}\n"); }

}  // namespace hosthook
