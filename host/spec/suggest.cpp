#include "spec/suggest.hpp"

#include <algorithm>
#include <cctype>

namespace gpu_sweep {
namespace {

constexpr std::size_t kLongestSuggestedName = 64;

bool same_letter(char a, char b) {
  const auto fold = [](char c) {
    return c == '-' ? '_' : std::tolower(static_cast<unsigned char>(c));
  };
  return fold(a) == fold(b);
}

/// The fewest insertions, deletions, replacements and swaps of neighbours that turn a into b.
std::size_t typing_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1])) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string did_you_mean(std::string_view name, const std::vector<std::string>& known) {
  if (name.size() > kLongestSuggestedName) return "";
  const std::string* nearest = nullptr;
  std::size_t least = 0;
  for (const std::string& candidate : known) {
    if (candidate.size() > kLongestSuggestedName) continue;
    const std::size_t distance = typing_distance(name, candidate);
    const std::size_t length = std::max(name.size(), candidate.size());
    const bool abbreviates = name.size() >= 3 && candidate.starts_with(name);
    const bool near = distance < length && distance <= std::max<std::size_t>(1, length / 3);
    if ((near || abbreviates) && (nearest == nullptr || distance < least)) {
      nearest = &candidate;
      least = distance;
    }
  }
  return nearest == nullptr ? "" : "; did you mean '" + *nearest + "'?";
}

}  // namespace gpu_sweep
