#include "janitor/agenda.hpp"

#include <algorithm>

namespace hosthook::janitor {

void Agenda::update(const std::set<std::string>& vacated, Time now) {
  std::erase_if(nodes_, [&](const auto& entry) { return !vacated.contains(entry.first); });
  for (const std::string& node : vacated) nodes_.try_emplace(node, Entry{.due = now + kSettling});
}

std::set<std::string> Agenda::due(Time now) const {
  std::set<std::string> nodes;
  for (const auto& [node, entry] : nodes_) {
    if (entry.due <= now) nodes.insert(node);
  }
  return nodes;
}

void Agenda::postpone(const std::string& node, bool failed, Time now) {
  Entry& entry = nodes_.at(node);
  entry.wait = std::min(2 * entry.wait, failed ? kLongestBackOff : kLongestWait);
  entry.due = now + entry.wait;
}

const std::string& Agenda::set_aside_id(std::string proposed, Time now) {
  if (now >= id_expires_) {
    set_aside_id_ = std::move(proposed);
    id_expires_ = now + std::chrono::minutes{5};
  }
  return set_aside_id_;
}

}  // namespace hosthook::janitor
