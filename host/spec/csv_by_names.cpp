#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/erase.hpp>

#include "spec/csv_layout.hpp"
#include "spec/suggest.hpp"
#include "spec/text.hpp"

namespace gpu_sweep {
namespace {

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

}  // namespace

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

}  // namespace gpu_sweep
