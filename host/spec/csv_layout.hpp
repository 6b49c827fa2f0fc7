#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spec/csv.hpp"
#include "spec/csv_records.hpp"

namespace gpu_sweep {

/// Where the wanted numbers stand in a file, judging by its first rows.
struct CsvLayout {
  /// Stands before the first row of data.
  CsvRecords rows;
  std::optional<CsvRecord> header;
  std::vector<std::size_t> columns;
  /// The number of cells in a row, not counting empty ones at its end.
  std::size_t width = 0;
};

CsvLayout find_csv_layout(std::string_view text, const CsvRequest& request,
                          const std::string& name);

/// Whether it is a line such as "# measured in May". "#N/A" is a missing cell instead.
bool is_comment(const CsvRecord& record);

}  // namespace gpu_sweep
