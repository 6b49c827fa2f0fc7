#include "spec/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "gpu_sweep/errors.hpp"
#include "gpu_sweep/limits.hpp"
#include "spec/csv_layout.hpp"
#include "spec/csv_records.hpp"
#include "spec/csv_states.hpp"
#include "spec/text.hpp"

namespace gpu_sweep {
namespace {

constexpr char kNoMark = 0;

/// The decimal mark, if only one makes the cell a number.
char mark_shown_by(std::string_view cell) {
  const bool point = !std::isnan(cell_number(cell, '.'));
  if (point != std::isnan(cell_number(cell, ','))) return kNoMark;
  return point ? '.' : ',';
}

bool has_mark(std::string_view cell) {
  return std::any_of(cell.begin(), cell.end(), [](char c) { return c == '.' || c == ','; });
}

/// Finds the decimal mark that the wanted columns show, else the one that the other columns show.
class DecimalMarkSearch {
 public:
  explicit DecimalMarkSearch(const CsvLayout& layout) : layout_(layout) {}

  char run() {
    CsvRecords rows = layout_.rows;
    for (CsvRecord row; shown_ == kNoMark && rows.next(row);) {
      if (!is_comment(row)) look_at(row);
    }
    return mark();
  }

 private:
  void look_at(const CsvRecord& row) {
    for (std::size_t i = 0; shown_ == kNoMark && i < layout_.columns.size(); ++i) {
      const std::string_view cell = row.cell(layout_.columns[i]);
      if (!has_mark(cell) || !is_numeric_cell(cell)) continue;
      shown_ = mark_shown_by(cell);
      // Where commas are not the decimal mark, files seldom have semicolons between cells.
      const bool expects_comma = layout_.rows.delimiter() == ';' && row.cells.size() > 1;
      if (doubtful_.empty() && (expects_comma || cell.find(',') != std::string_view::npos)) {
        doubtful_ = cell;
        doubtful_line_ = row.line;
      }
    }
    for (std::size_t i = 0;
         shown_ == kNoMark && shown_elsewhere_ == kNoMark && i < row.cells.size(); ++i) {
      if (has_mark(row.cells[i])) shown_elsewhere_ = mark_shown_by(row.cells[i]);
    }
  }

  char mark() const {
    if (shown_ != kNoMark) return shown_;
    if (shown_elsewhere_ == kNoMark && !doubtful_.empty()) {
      layout_.rows.refuse(doubtful_line_, shown(doubtful_) +
                                              " could have decimals or thousands; add decimal = "
                                              "\".\" or decimal = \",\" beside the file's name");
    }
    return shown_elsewhere_ == kNoMark ? '.' : shown_elsewhere_;
  }

  const CsvLayout& layout_;
  char shown_ = kNoMark, shown_elsewhere_ = kNoMark;
  std::string_view doubtful_;
  std::size_t doubtful_line_ = 0;
};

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

/// Finds a row that sums up the others, whose numbers would pass for data. A label that several
/// rows have is a category instead.
class SummarySearch {
 public:
  void look_at(const CsvRecord& row) {
    constexpr std::array<std::string_view, 8> kLabels = {
        "total", "totals", "grandtotal", "sum", "mean", "average", "all", "overall"};
    const auto label = std::ranges::find_if(row.cells, [](auto cell) { return !cell.empty(); });
    if (label == row.cells.end() || std::isalpha(static_cast<unsigned char>(label->front())) == 0)
      return;
    if (std::ranges::count(kLabels, folded(*label)) == 0) return;
    if (const auto [entry, is_new] = lines_.emplace(*label, row.line); !is_new) entry->second = 0;
  }

  void finish(const CsvRecords& rows) const {
    for (const auto& [label, line] : lines_) {
      if (line == 0) continue;
      rows.refuse(line, "the row " + shown(label) +
                            " looks like a summary; drop it, or rename it if it is data");
    }
  }

 private:
  /// The line of each label, or 0 once it has come again.
  std::map<std::string, std::size_t> lines_;
};

/// Room for the table, unless it is past a limit; a row takes a line or more.
std::size_t most_numbers(const CsvLayout& layout, std::size_t most_rows) {
  const std::string_view text = layout.rows.rest();
  std::size_t lines = 1;
  for (std::size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
    ++lines;
  return std::min(std::min(lines, most_rows) * layout.columns.size(), text.size());
}

/// Turns the wanted cells into numbers. A bad one is held back, as a fault in the table's shape
/// would explain it.
class CellReader {
 public:
  CellReader(const CsvLayout& layout, std::optional<char> decimal)
      : layout_(layout), decimal_(decimal) {}

  void append(const CsvRecord& row, std::vector<double>& numbers) {
    if (bad_row_) return;
    for (const std::size_t column : layout_.columns) {
      const std::string_view cell = row.cell(column);
      // Until a cell has a mark, either reads the same.
      if (!decimal_ && has_mark(cell)) decimal_ = DecimalMarkSearch(layout_).run();
      const double number = cell_number(cell, decimal_.value_or('.'));
      if (std::isnan(number)) {
        bad_row_ = row;
        bad_column_ = column;
        return;
      }
      numbers.push_back(number);
    }
  }

  void finish() const {
    if (bad_row_) refuse_cell(layout_, *bad_row_, bad_column_, decimal_.value_or('.'));
  }

 private:
  const CsvLayout& layout_;
  std::optional<char> decimal_;
  std::optional<CsvRecord> bad_row_;
  std::size_t bad_column_ = 0;
};

}  // namespace

Tensor read_csv(std::string_view text, const CsvRequest& request, const std::string& name) {
  const CsvLayout layout = find_csv_layout(text, request, name);
  const bool of_states = request.kind == TableKind::transition;
  const std::size_t most = of_states ? limits::kDenseStates : limits::kDataRows;
  Tensor table{{0, layout.columns.size()}, {}};
  table.data.reserve(most_numbers(layout, most));
  CellReader cells(layout, request.decimal);
  StateOrder states(layout);
  CsvRecords rows = layout.rows;
  SummarySearch summaries;
  for (CsvRecord row; rows.next(row);) {
    if (is_comment(row)) continue;
    if (++table.shape[0] > most || (of_states && layout.columns.size() > most)) {
      rows.refuse(row.line, fmt::format("the table is past the limit of {} {}", most,
                                        of_states ? "states" : "rows"));
    }
    check_row_width(layout, row);
    if (of_states) states.look_at(row);
    cells.append(row, table.data);
    summaries.look_at(row);
  }
  if (table.shape[0] == 0) throw InputError(name + ": the file has a header but no rows");
  summaries.finish(rows);
  cells.finish();
  // Columns that the spec picks are in the order that it wants.
  if (of_states && request.names.empty() && request.positions.empty()) states.finish();
  return table;
}

}  // namespace gpu_sweep
