#pragma once

#include <span>
#include <string_view>

#include "spec/csv_layout.hpp"

/// A transition matrix is read by position, so the names of its states must not say otherwise.
namespace gpu_sweep {

/// Whether the cells from `first` on are 0, 1, ... or 1, 2, ..., in any order.
bool numbers_the_states(const CsvRecord& record, std::size_t first);

/// Checks each row's label against the header, or, where only one of the two names the states,
/// that names such as s0, s1, s2 or A, B, C are in their own order.
class StateOrder {
 public:
  explicit StateOrder(const CsvLayout& layout) : layout_(layout) {}

  void look_at(const CsvRecord& row);
  /// After the last row.
  void finish() const;

 private:
  const CsvLayout& layout_;
  std::vector<std::string_view> labels_;
  std::vector<std::size_t> lines_;
  bool labels_match_header_ = false;
};

}  // namespace gpu_sweep
