#include "model/alias_table.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/layout.hpp"

namespace gpu_sweep {

void append_alias_table(std::span<const double> probabilities, std::vector<std::uint32_t>& words) {
  const auto states = static_cast<std::uint32_t>(probabilities.size());
  std::vector<double> keep(states);
  std::vector<std::uint32_t> alias(states);
  std::vector<std::uint32_t> short_of_mass;
  std::vector<std::uint32_t> donors;
  for (std::uint32_t state = 0; state < states; ++state) {
    keep[state] = probabilities[state] * states;
    alias[state] = state;
    (keep[state] < 1 ? short_of_mass : donors).push_back(state);
  }
  while (!short_of_mass.empty() && !donors.empty()) {
    const std::uint32_t state = short_of_mass.back();
    const std::uint32_t donor = alias[state] = donors.back();
    short_of_mass.pop_back();
    keep[donor] -= 1 - keep[state];
    if (keep[donor] >= 1) continue;
    donors.pop_back();
    short_of_mass.push_back(donor);
  }

  const bool is_packed = states <= kernel::kOneWordStates;
  const int alias_bits = is_packed ? static_cast<int>(std::bit_width(states - 1)) : 0;
  const double levels = std::ldexp(1, 32 - alias_bits);
  for (std::uint32_t state = 0; state < states; ++state) {
    const double level = std::round(keep[state] * levels);
    if (level >= levels) alias[state] = state;
    const auto threshold = static_cast<std::uint32_t>(std::clamp(level, 0.0, levels - 1));
    if (is_packed) {
      words.push_back(threshold << alias_bits | alias[state]);
    } else {
      words.insert(words.end(), {threshold, alias[state]});
    }
  }
}

}  // namespace gpu_sweep
