#include <algorithm>

#include "plan/draft.hpp"

namespace hosthook {

Result<> SocketsKind::claim(BareDraft& draft, const Wanted& wanted) {
  draft.record([&](Manifest& mine) { mine.sockets.insert(wanted.sockets.begin(), wanted.sockets.end()); });
  for (const auto& [path, entry] : wanted.sockets) {
    const auto unseen = draft.survey->missing_mount(entry.place.base);
    if (unseen && draft.goal != Goal::Uninstall) draft.say(Verdict::Unknown, entry.place, *unseen);
  }
  return {};
}

Result<> SocketsKind::adopt(BareDraft& draft, const Wanted& described) { return claim(draft, described); }

void SocketsKind::release(BareDraft& draft, const Wanted& wanted) {
  std::vector<SocketEntry> leaving;
  for (const auto& [path, entry] : draft.mine_ahead().sockets) {
    if (wanted.sockets.contains(path) || !draft.lets_go_of(entry.place, wanted.sockets)) continue;
    leaving.push_back(entry);
    draft.mine_after().sockets.erase(path);
  }
  for (const auto& [path, socket] : draft.survey->sockets) {
    const auto entry = std::ranges::find_if(leaving, [&](const SocketEntry& each) {
      return socket.state ? fits_pattern(each.place, path) : each.place.base.contains(path);
    });
    if (entry == leaving.end()) continue;
    if (!socket.state) {
      draft.mine_after().sockets[entry->place.path] = *entry;
      draft.say(Verdict::Held, socket.place, "cannot tell whether it is dead: " + socket.state.error().cause);
    } else if (*socket.state == Liveness::Dead) {
      draft.dead_sockets[path] = socket.place;
      draft.say(Verdict::Removed, socket.place, "a dead socket");
    } else {
      // After an upgrade the old agent may still run, and will leave it behind.
      if (draft.goal != Goal::Uninstall) draft.mine_after().sockets[entry->place.path] = *entry;
      draft.say(Verdict::Kept, socket.place, "a live socket");
    }
  }
  for (const SocketEntry& entry : leaving) {
    const auto doubt = draft.survey->doubt_about_base(draft.name, entry.place.base);
    if (!doubt) continue;
    draft.mine_after().sockets[entry.place.path] = entry;
    draft.say(Verdict::Held, entry.place, *doubt);
  }
}

}  // namespace hosthook
