#include "spec/csv_layout.hpp"

#include <algorithm>
#include <array>

#include "gpu_sweep/errors.hpp"
#include "spec/text.hpp"

namespace gpu_sweep {
namespace {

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

/// Such a row is data that went missing, and must not pass for a header.
bool is_all_missing(const CsvRecord& record) {
  constexpr std::array<std::string_view, 6> kMarks{"nan", "na", "null", "none", "inf", "div0"};
  const auto is_mark = [&](std::string_view cell) {
    return std::ranges::count(kMarks, folded(cell)) != 0;
  };
  return std::ranges::any_of(record.cells, is_mark) &&
         std::ranges::all_of(record.cells,
                             [&](auto cell) { return cell.empty() || is_mark(cell); });
}

}  // namespace

CsvSample::CsvSample(CsvRecords reader) : starts{reader} {
  constexpr std::size_t kRecords = 200, kFewestRecords = 4, kBytes = 1 << 20;
  for (CsvRecord record; records.size() < kRecords && reader.next(record);) {
    records.push_back(record);
    starts.push_back(reader);
    const std::size_t bytes = starts[0].rest().size() - reader.rest().size();
    if (bytes > kBytes && records.size() >= kFewestRecords) break;
  }
}

std::size_t count_numbers(const CsvRecord& record) {
  if (is_comment(record)) return 0;
  return static_cast<std::size_t>(
      std::count_if(record.cells.begin(), record.cells.end(), is_numeric_cell));
}

std::size_t first_row_with_numbers(const CsvSample& sample) {
  std::size_t row = 0;
  while (row < sample.records.size() && count_numbers(sample.records[row]) == 0 &&
         !is_all_missing(sample.records[row])) {
    ++row;
  }
  return row;
}

CsvLayout find_csv_layout(std::string_view text, const CsvRequest& request,
                          const std::string& name) {
  std::vector<CsvSample> samples = samples_by_merit(text, request, name);
  if (samples.front().records.empty()) throw InputError(name + ": the file is empty");
  if (request.names.empty()) return layout_by_position(samples.front(), request);
  return layout_by_names(samples, request);
}

}  // namespace gpu_sweep
