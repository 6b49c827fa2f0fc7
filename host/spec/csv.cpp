#include "spec/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "gpu_sweep/errors.hpp"
#include "gpu_sweep/limits.hpp"
#include "spec/csv_layout.hpp"
#include "spec/csv_records.hpp"
#include "spec/text.hpp"

namespace gpu_sweep {
namespace {

/// The decimal mark, if only one makes the cell a number.
std::optional<char> mark_shown_by(std::string_view cell) {
  const bool point = cell_number(cell, '.').has_value();
  if (point == cell_number(cell, ',').has_value()) return std::nullopt;
  return point ? '.' : ',';
}

bool has_mark(std::string_view cell) {
  return std::any_of(cell.begin(), cell.end(), [](char c) { return c == '.' || c == ','; });
}

/// The mark that the wanted columns show, else the one that the other columns show.
char find_decimal_mark(const CsvLayout& layout) {
  std::optional<char> shown_elsewhere;
  std::string_view doubtful;
  std::size_t doubtful_line = 0;
  CsvRecords rows = layout.rows;
  for (CsvRecord row; rows.next(row);) {
    if (is_comment(row)) continue;
    for (const std::size_t column : layout.columns) {
      const std::string_view cell = row.cell(column);
      if (!has_mark(cell) || !is_numeric_cell(cell)) continue;
      if (const std::optional<char> mark = mark_shown_by(cell)) return *mark;
      // Where commas are not the decimal mark, files seldom have semicolons between cells.
      const bool expects_comma = rows.delimiter() == ';' && row.cells.size() > 1;
      if (doubtful.empty() && (expects_comma || cell.find(',') != std::string_view::npos)) {
        doubtful = cell;
        doubtful_line = row.line;
      }
    }
    for (const std::string_view cell : row.cells) {
      if (!shown_elsewhere && has_mark(cell)) shown_elsewhere = mark_shown_by(cell);
    }
  }
  if (!shown_elsewhere && !doubtful.empty()) {
    rows.refuse(doubtful_line,
                fmt::format("{} could have decimals or thousands; add decimal = \".\" "
                            "or decimal = \",\" beside the file's name",
                            shown(doubtful)));
  }
  return shown_elsewhere.value_or('.');
}

[[noreturn]] void refuse_cell(const CsvLayout& layout, const CsvRecord& row, std::size_t column,
                              char decimal) {
  const std::string_view cell = row.cell(column);
  const std::string_view heading = layout.header ? layout.header->cell(column) : "";
  const std::string where =
      "column " + (heading.empty() ? fmt::format("{} (from 0)", column) : shown(heading));
  if (cell.empty())
    layout.rows.refuse(row.line, where + " has no value; fill it in or drop the row");
  if (is_numeric_cell(cell)) {
    layout.rows.refuse(row.line, fmt::format("{} has {}, but the file's decimal mark is '{}'; use "
                                             "one mark throughout",
                                             where, shown(cell), decimal));
  }
  layout.rows.refuse(row.line, fmt::format("{} has {}, which is not a number; correct it, or drop "
                                           "the row or the column",
                                           where, shown(cell)));
}

/// With a cell too many or too few, the others may have slipped into the wrong columns.
void check_row_width(const CsvLayout& layout, const CsvRecord& row) {
  const std::size_t widest = layout.header ? layout.header->cells.size() : layout.width;
  if (row.width() <= widest && row.cells.size() >= layout.width) return;
  layout.rows.refuse(row.line,
                     fmt::format("the row has {} cells where the table has {}; correct or "
                                 "drop it",
                                 row.cells.size(), layout.width));
}

/// A spreadsheet's last row is often a sum, whose numbers would pass for data.
void refuse_summary_row(const CsvLayout& layout, const CsvRecord& last) {
  constexpr std::array<std::string_view, 6> kLabels = {"total", "totals", "grandtotal",
                                                       "sum",   "mean",   "average"};
  const auto label = std::find_if(last.cells.begin(), last.cells.end(),
                                  [](std::string_view cell) { return !cell.empty(); });
  if (label == last.cells.end()) return;
  if (std::find(kLabels.begin(), kLabels.end(), folded(*label)) == kLabels.end()) return;
  // A label that other rows have too is a category.
  const auto column = static_cast<std::size_t>(label - last.cells.begin());
  CsvRecords rows = layout.rows;
  for (CsvRecord row; rows.next(row) && row.line < last.line;) {
    if (row.cell(column) == *label) return;
  }
  rows.refuse(last.line, "the last row, " + shown(*label) +
                             ", looks like a summary; drop it, or rename it if it is data");
}

/// Counted first, so that a table past a limit is refused before it takes any memory.
std::size_t count_rows(const CsvLayout& layout, TableKind kind) {
  const std::size_t most = kind == TableKind::transition ? limits::kDenseStates : limits::kDataRows;
  const std::string_view unit = kind == TableKind::transition ? "states" : "rows";
  CsvRecords rows = layout.rows;
  std::size_t count = 0;
  CsvRecord last;
  for (CsvRecord row; rows.next(row);) {
    if (is_comment(row)) continue;
    if (++count > most || (kind == TableKind::transition && layout.columns.size() > most)) {
      rows.refuse(row.line, fmt::format("the table is past the limit of {} {}", most, unit));
    }
    check_row_width(layout, row);
    std::swap(last, row);
  }
  refuse_summary_row(layout, last);
  return count;
}

}  // namespace

Tensor read_csv(std::string_view text, const CsvRequest& request, const std::string& name) {
  const CsvLayout layout = find_csv_layout(text, request, name);
  Tensor table{{count_rows(layout, request.kind), layout.columns.size()}, {}};
  if (table.shape[0] == 0) throw InputError(name + ": the file has a header but no rows");
  const char decimal = request.decimal ? *request.decimal : find_decimal_mark(layout);

  table.data.reserve(std::min(element_count(table.shape), text.size()));
  CsvRecords rows = layout.rows;
  for (CsvRecord row; rows.next(row);) {
    if (is_comment(row)) continue;
    for (const std::size_t column : layout.columns) {
      const std::optional<double> number = cell_number(row.cell(column), decimal);
      if (!number) refuse_cell(layout, row, column, decimal);
      table.data.push_back(*number);
    }
  }
  return table;
}

}  // namespace gpu_sweep
