#pragma once

#include "janitor/memory.hpp"

namespace hosthook::janitor {

/// Records a cleanup as an Event in the janitor's own namespace, since the add-on's may be gone. A failure is
/// only logged.
void record_event(cluster::Session& session, const Sighting& sighting, const Report& report);

}  // namespace hosthook::janitor
