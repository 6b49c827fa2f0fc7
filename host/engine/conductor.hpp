#pragma once

#include <functional>

#include "engine/crew.hpp"
#include "engine/journal.hpp"

namespace gpu_sweep {

/// Told the chain-steps that a pass has taken so far. Returns whether to go on.
using PassObserver = std::function<bool(double steps_taken)>;

/// Runs a pass to its end on every rank, in shifts. After each, the leader merges what is finished
/// and saves a checkpoint if one is due. Afterwards every rank has the leader's `progress`.
void conduct(const Pass& pass, Crew& crew, const Team& team, Journal& journal,
             PassProgress& progress, const PassObserver& observe);

}  // namespace gpu_sweep
