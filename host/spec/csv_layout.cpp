#include "spec/csv_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/erase.hpp>
#include <numeric>

#include "gpu_sweep/errors.hpp"
#include "spec/suggest.hpp"
#include "spec/text.hpp"

namespace gpu_sweep {
namespace {

/// The first records of a file under one delimiter.
struct CsvSample {
  static constexpr std::size_t kRecords = 200;

  explicit CsvSample(CsvRecords reader) : starts{reader} {
    for (CsvRecord record; records.size() < kRecords && reader.next(record);) {
      records.push_back(record);
      starts.push_back(reader);
    }
  }

  std::vector<CsvRecord> records;
  /// starts[i] stands before records[i]; there is one more for the rest of the file.
  std::vector<CsvRecords> starts;
};

std::size_t count_numbers(const CsvRecord& record) {
  if (is_comment(record)) return 0;
  return static_cast<std::size_t>(
      std::count_if(record.cells.begin(), record.cells.end(), is_numeric_cell));
}

/// Samples under each delimiter, the one that yields most numbers first. Text holds spaces, so they
/// separate cells only where nothing else yields a number.
std::vector<CsvSample> samples_by_merit(std::string_view text, const CsvRequest& request,
                                        const std::string& name) {
  std::vector<std::pair<std::size_t, CsvSample>> scored;
  for (const char delimiter : kDelimiters) {
    if (request.delimiter && delimiter != *request.delimiter) continue;
    CsvSample sample(CsvRecords(text, delimiter, name));
    std::size_t numbers = 0;
    for (const CsvRecord& record : sample.records) numbers += count_numbers(record);
    scored.emplace_back(delimiter == ' ' ? std::min<std::size_t>(numbers, 1) : numbers,
                        std::move(sample));
  }
  std::stable_sort(scored.begin(), scored.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  std::vector<CsvSample> samples;
  samples.reserve(scored.size());
  for (auto& entry : scored) samples.push_back(std::move(entry.second));
  return samples;
}

/// Letter case, spaces, underscores, quotes and the # of a comment do not tell names apart.
std::string loose_name(std::string_view name) {
  std::string loose = boost::to_lower_copy(std::string(name));
  boost::erase_all(loose, "\u00A0");
  std::erase_if(loose, [](char c) {
    return std::string_view(" \t\r\n_\"#").find(c) != std::string_view::npos;
  });
  return loose;
}

/// The columns of exactly that name or, failing that, of loosely that name.
std::vector<std::size_t> columns_named(const CsvRecord& header,
                                       const std::vector<std::string>& loose_header,
                                       const std::string& name) {
  std::vector<std::size_t> exact, loose;
  const std::string wanted = loose_name(name);
  for (std::size_t i = 0; i < header.cells.size(); ++i) {
    if (header.cells[i] == name) exact.push_back(i);
    if (loose_header[i] == wanted) loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

/// The positions of `names`, up to the first that the record lacks.
std::vector<std::size_t> locate_columns(const CsvRecord& record,
                                        const std::vector<std::string>& names,
                                        const CsvRecords& reader) {
  std::vector<std::string> loose(record.cells.size());
  std::transform(record.cells.begin(), record.cells.end(), loose.begin(), loose_name);
  std::vector<std::size_t> columns;
  for (const std::string& name : names) {
    const std::vector<std::size_t> found = columns_named(record, loose, name);
    if (found.empty()) break;
    if (found.size() > 1) {
      reader.refuse(record.line, "two columns are named " + shown(name) + "; rename one");
    }
    columns.push_back(found[0]);
  }
  return columns;
}

std::size_t first_row_with_numbers(const CsvSample& sample, std::size_t from = 0) {
  while (from < sample.records.size() && count_numbers(sample.records[from]) == 0) ++from;
  return from;
}

[[noreturn]] void refuse_missing_column(const CsvSample& sample, const CsvRequest& request) {
  const std::size_t first_row = first_row_with_numbers(sample);
  const bool none = first_row == 0 || first_row == sample.records.size();
  const CsvRecord& header = sample.records[none ? 0 : first_row - 1];
  const std::string& missing =
      request.names[locate_columns(header, request.names, sample.starts[0]).size()];
  std::string hint = did_you_mean(missing, {header.cells.begin(), header.cells.end()});
  if (hint.empty()) {
    hint = "; this line has " + shown(fmt::format("{}", fmt::join(header.cells, ", ")));
  }
  sample.starts[0].refuse(header.line, "no column is named " + shown(missing) + hint);
}

/// The header is the row that has all the names, and whatever is above it is a title.
std::optional<CsvLayout> layout_under_names(const CsvSample& sample, const CsvRequest& request) {
  std::optional<CsvLayout> layout;
  for (std::size_t i = 0; i < sample.records.size(); ++i) {
    CsvRecord record = sample.records[i];
    // NumPy writes its header as a comment.
    if (sample.starts[i].delimiter() == ' ' && is_comment(record)) {
      record.cells.erase(record.cells.begin());
    }
    std::vector<std::size_t> columns = locate_columns(record, request.names, sample.starts[i]);
    if (columns.size() == request.names.size()) {
      layout = {sample.starts[i + 1], record, std::move(columns), record.width()};
    } else if (layout && (layout->width > 1 || count_numbers(record) > 0)) {
      break;  // Until then, the match may have been a title that is also a column's name.
    }
  }
  return layout;
}

CsvLayout layout_by_names(const std::vector<CsvSample>& samples, const CsvRequest& request) {
  for (const CsvSample& sample : samples) {
    const std::optional<CsvLayout> layout = layout_under_names(sample, request);
    // Under a header of one cell, a comma can only be part of a number.
    const bool comma_in_one_column = layout && layout->header->cells.size() == 1 &&
                                     layout->rows.delimiter() == ',' && !request.delimiter;
    if (layout && !comma_in_one_column) return *layout;
  }
  refuse_missing_column(samples.front(), request);
}

/// Whether the cells from `first` on read start, start + 1, ...
bool counts_up(const CsvRecord& record, std::size_t first, std::size_t start) {
  for (std::size_t i = first; i < record.width(); ++i) {
    if (record.cells[i] != std::to_string(start + i - first)) return false;
  }
  return record.width() > first;
}

bool numbers_the_columns(const CsvRecord& record, std::size_t first) {
  return counts_up(record, first, 0) || counts_up(record, first, 1);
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
      return numbers_the_columns(record, 1) && record.width() > 2;
    // Only 1 and 0,1 are also rows of probabilities.
    return numbers_the_columns(record, 0) &&
           (record.width() > 2 || sample.records.size() - row > record.width());
  }
  if (record.cells[0].empty() && below.cells[0] == "0" && counts_up(record, 1, 0)) return true;
  if (row == 0 && counts_up(record, 0, 0) && has_fraction(below)) {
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

/// All columns but empty ones at the edges, and one of row labels.
std::vector<std::size_t> data_columns(const CsvSample& sample, std::size_t first_row,
                                      const CsvLayout& layout, TableKind kind) {
  const auto rows = sample.records.begin() + static_cast<std::ptrdiff_t>(first_row);
  const auto is_empty = [&](std::size_t column) {
    return (!layout.header || layout.header->cell(column).empty()) &&
           std::all_of(rows, sample.records.end(),
                       [&](const CsvRecord& record) { return record.cell(column).empty(); });
  };
  std::size_t first = 0;
  while (first + 1 < layout.width && is_empty(first)) ++first;
  const std::string_view corner = layout.header ? layout.header->cell(first) : "0";
  const bool all_text = std::none_of(rows, sample.records.end(), [&](const CsvRecord& record) {
    return is_numeric_cell(record.cell(first));
  });
  const bool heads_numbers =
      !is_numeric_cell(corner) && numbers_the_columns(*layout.header, first + 1);
  const bool labels_states = kind == TableKind::transition && (all_text || heads_numbers);
  if (first + 1 < layout.width && (corner.empty() || labels_states)) ++first;
  std::vector<std::size_t> columns(layout.width - first);
  std::iota(columns.begin(), columns.end(), first);
  return columns;
}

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
  }
  if (layout.columns.empty()) {
    layout.columns = data_columns(sample, first_row, layout, request.kind);
  }
  return layout;
}

}  // namespace

bool is_comment(const CsvRecord& record) {
  return record.cell(0).starts_with("# ") || record.cell(0) == "#";
}

CsvLayout find_csv_layout(std::string_view text, const CsvRequest& request,
                          const std::string& name) {
  std::vector<CsvSample> samples = samples_by_merit(text, request, name);
  if (samples.front().records.empty()) throw InputError(name + ": the file is empty");
  if (request.names.empty()) return layout_by_position(samples.front(), request);
  return layout_by_names(samples, request);
}

}  // namespace gpu_sweep
