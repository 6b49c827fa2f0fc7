#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu_sweep/tensor.hpp"

namespace gpu_sweep {

/// In the order in which they are preferred when a file fits several.
constexpr std::string_view kDelimiters = "\t;|, ";

/// A transition matrix is square, which tells labels from data.
enum class TableKind { any, transition };

/// What to take from a file. What is left empty is worked out from the file.
struct CsvRequest {
  TableKind kind = TableKind::any;
  /// The columns, by name or by position; with neither, all but a column of row labels.
  std::vector<std::string> names;
  std::vector<std::size_t> positions;
  std::optional<bool> header;
  std::optional<char> delimiter, decimal;
};

/// Rows by columns. Throws InputError, opening with `name` and the line, if a cell is missing or is
/// not a number, or if the file can be read in two ways.
Tensor read_csv(std::string_view text, const CsvRequest& request, const std::string& name);

}  // namespace gpu_sweep
