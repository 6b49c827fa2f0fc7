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
  /// The column that names or describes the rows, if the others are all taken.
  std::optional<std::size_t> label_column;
};

CsvLayout find_csv_layout(std::string_view text, const CsvRequest& request,
                          const std::string& name);

/// The first records of a file under one delimiter.
struct CsvSample {
  explicit CsvSample(CsvRecords reader);

  std::vector<CsvRecord> records;
  /// starts[i] stands before records[i]; there is one more for the rest of the file.
  std::vector<CsvRecords> starts;
};

/// The two ways to a layout. `samples` has one for each delimiter, the likeliest first.
CsvLayout layout_by_names(const std::vector<CsvSample>& samples, const CsvRequest& request);
CsvLayout layout_by_position(const CsvSample& sample, const CsvRequest& request);

std::size_t count_numbers(const CsvRecord& record);
/// The number of records if there is none.
std::size_t first_row_with_numbers(const CsvSample& sample);

/// Whether it is a line such as "# measured in May". "#N/A" is a missing cell instead.
inline bool is_comment(const CsvRecord& record) {
  return record.cell(0).starts_with("# ") || record.cell(0) == "#";
}

}  // namespace gpu_sweep
