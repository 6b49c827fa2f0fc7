#include <algorithm>
#include <numeric>
#include <span>

#include "spec/csv_layout.hpp"
#include "spec/csv_states.hpp"

namespace gpu_sweep {
namespace {

/// Whether the cells from `first` on read start, start + 1, ...
bool counts_up(const CsvRecord& record, std::size_t first, std::size_t start) {
  for (std::size_t i = first; i < record.width(); ++i) {
    if (record.cells[i] != std::to_string(start + i - first)) return false;
  }
  return record.width() > first;
}

bool has_fraction(const CsvRecord& record) {
  return std::any_of(record.cells.begin(), record.cells.end(), [](std::string_view cell) {
    return cell.find_first_of(".,") != std::string_view::npos;
  });
}

/// Whether the first row with numbers is a header that numbers the columns, as pandas writes one.
bool is_numbered_header(const CsvSample& sample, std::size_t row, TableKind kind) {
  if (row + 1 >= sample.records.size()) return false;
  const CsvRecord& record = sample.records[row];
  const CsvRecord& below = sample.records[row + 1];
  if (kind == TableKind::transition) {
    if (!is_numeric_cell(record.cells[0]))
      return numbers_the_states(record, 1) && record.width() > 2;
    // Only 1, 0,1 and 1,0 are also rows of probabilities.
    return numbers_the_states(record, 0) &&
           (record.width() > 2 || sample.records.size() - row > record.width());
  }
  if (record.cells[0].empty() && below.cells[0] == "0" && counts_up(record, 1, 0)) return true;
  if (row == 0 && counts_up(record, 0, 0) && (record.width() > 1 || has_fraction(below))) {
    sample.starts[0].refuse(record.line,
                            "this row could be data or a header that numbers the columns; add "
                            "header = true or header = false beside the file's name");
  }
  return false;
}

/// "1,5" under a single heading is one number or two.
void refuse_doubtful_comma(const CsvSample& sample, std::size_t first_row) {
  if (first_row == 0 || sample.starts[0].delimiter() != ',') return;
  const auto rows = sample.records.begin() + static_cast<std::ptrdiff_t>(first_row);
  const auto could_be_one = [](const CsvRecord& record) {
    return record.cells.size() <= 2 && !has_fraction(record);
  };
  if (rows[-1].cells.size() == 1 && std::all_of(rows, sample.records.end(), could_be_one)) {
    sample.starts[0].refuse(rows->line,
                            "a comma here could separate two columns or mark decimals; name the "
                            "column, or add delimiter = \",\" beside the file's name");
  }
}

std::size_t find_first_row(const CsvSample& sample, const CsvRequest& request) {
  std::size_t row = first_row_with_numbers(sample);
  if (request.header) {
    if (*request.header) return std::max<std::size_t>(row, 1);
    for (row = 0; row < sample.records.size() && is_comment(sample.records[row]);) ++row;
    return row;
  }
  return row + (is_numbered_header(sample, row, request.kind) ? 1 : 0);
}

/// Takes all columns but those at the edges that are empty or hold labels.
void find_data_columns(std::span<const CsvRecord> rows, CsvLayout& layout, TableKind kind) {
  const auto is_empty = [&](std::size_t column) {
    return (!layout.header || layout.header->cell(column).empty()) &&
           std::all_of(rows.begin(), rows.end(),
                       [&](const CsvRecord& row) { return row.cell(column).empty(); });
  };
  // Elsewhere a column of text might be data gone wrong, but these must still make a square.
  const auto describes_states = [&](std::size_t column) {
    return kind == TableKind::transition &&
           std::none_of(rows.begin(), rows.end(),
                        [&](const CsvRecord& row) { return is_numeric_cell(row.cell(column)); });
  };
  std::size_t first = 0, end = layout.width;
  while (first + 1 < end && is_empty(first)) ++first;
  if (first + 1 < end && describes_states(end - 1)) layout.label_column = --end;
  const bool heads_labels = layout.header && (layout.header->cell(first).empty() ||
                                              (kind == TableKind::transition &&
                                               !is_numeric_cell(layout.header->cell(first)) &&
                                               numbers_the_states(*layout.header, first + 1)));
  if (first + 1 < end && (heads_labels || describes_states(first))) layout.label_column = first++;
  layout.columns.resize(end - first);
  std::iota(layout.columns.begin(), layout.columns.end(), first);
}

}  // namespace

CsvLayout layout_by_position(const CsvSample& sample, const CsvRequest& request) {
  const std::size_t first_row = find_first_row(sample, request);
  if (first_row >= sample.records.size()) {
    sample.starts[0].refuse(sample.records.back().line, "no row of numbers up to here");
  }
  if (!request.delimiter) refuse_doubtful_comma(sample, first_row);
  CsvLayout layout{sample.starts[first_row], {}, request.positions, 1};
  for (std::size_t i = first_row; i < sample.records.size(); ++i) {
    if (!is_comment(sample.records[i])) {
      layout.width = std::max(layout.width, sample.records[i].width());
    }
  }
  if (first_row > 0) {
    const CsvRecord& above = sample.records[first_row - 1];
    if (above.width() == layout.width) layout.header = above;
    // R writes no heading over the labels of the rows.
    if (request.kind == TableKind::transition && above.width() > 1 &&
        above.width() + 1 == layout.width && !is_numeric_cell(sample.records[first_row].cell(0))) {
      layout.header = above;
      layout.header->cells.emplace(layout.header->cells.begin());
    }
  }
  if (layout.columns.empty()) {
    find_data_columns({&sample.records[first_row], sample.records.size() - first_row}, layout,
                      request.kind);
  }
  return layout;
}

}  // namespace gpu_sweep
