#include "api/first_rank.hpp"

#include "gpu_sweep/errors.hpp"

namespace gpu_sweep {

void on_first_rank(Ranks* ranks, const std::function<void()>& work) {
  if (ranks == nullptr) return work();
  constexpr char kBadInput = 'i', kFailure = 'f';
  std::string outcome;
  try {
    if (ranks->rank() == 0) work();
  } catch (const InputError& error) {
    outcome = kBadInput + std::string(error.what());
  } catch (const std::exception& error) {
    outcome = kFailure + std::string(error.what());
  }
  outcome = ranks->broadcast(outcome);
  if (outcome.empty()) return;
  if (outcome.front() == kBadInput) throw InputError(outcome.substr(1));
  throw RunError(outcome.substr(1));
}

std::string from_first_rank(Ranks* ranks, const std::function<std::string()>& work) {
  std::string answer;
  on_first_rank(ranks, [&] { answer = work(); });
  return ranks == nullptr ? answer : ranks->broadcast(answer);
}

}  // namespace gpu_sweep
