#include "spec/csv_states.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>

#include "spec/text.hpp"

namespace gpu_sweep {
namespace {

/// A name as a stem and a place in a sequence: "state 12" by its number, "B" or "to B" by its
/// letter.
std::optional<std::pair<std::string_view, double>> stem_and_place(std::string_view name) {
  const std::size_t stem = name.find_last_not_of("0123456789") + 1;
  if (const auto number = plain_number(name.substr(stem))) return {{name.substr(0, stem), *number}};
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
  if (stem == 0 || !is_letter(name.back()) || (stem > 1 && is_letter(name[stem - 2]))) return {};
  return {{name.substr(0, stem - 1), name.back()}};
}

/// If the names count through the states but not in order, the first that is out of its place.
std::optional<std::size_t> first_out_of_order(const std::vector<std::string_view>& names) {
  std::vector<double> places;
  for (const std::string_view name : names) {
    const auto parts = stem_and_place(name);
    if (!parts || parts->first != stem_and_place(names.front())->first) return std::nullopt;
    places.push_back(parts->second);
  }
  std::vector<double> sorted = places;
  std::ranges::sort(sorted);
  // Letters with gaps, such as S, I, R, are initials, and have no order of their own.
  const bool lettered =
      !names.empty() && std::isdigit(static_cast<unsigned char>(names[0].back())) == 0;
  if (lettered && sorted.back() - sorted.front() + 1 != double(sorted.size())) return std::nullopt;
  if (places == sorted) return std::nullopt;
  return std::ranges::mismatch(places, sorted).in1 - places.begin();
}

}  // namespace

bool numbers_the_states(const CsvRecord& record, std::size_t first) {
  if (record.width() <= first) return false;
  const std::set<std::string_view> cells(&record.cells[first],
                                         record.cells.data() + record.width());
  const std::size_t start = cells.contains("0") ? 0 : 1;
  for (std::size_t i = 0; i < record.width() - first; ++i) {
    if (!cells.contains(std::to_string(start + i))) return false;
  }
  return true;
}

void StateOrder::look_at(const CsvRecord& row) {
  if (!layout_.label_column) return;
  const std::string_view label = row.cell(*layout_.label_column);
  const std::size_t state = labels_.size();
  labels_.push_back(label);
  lines_.push_back(row.line);
  if (!layout_.header || label.empty() || state >= layout_.columns.size()) return;
  if (label == layout_.header->cell(layout_.columns[state])) {
    labels_match_header_ = !is_numeric_cell(label);
    return;
  }
  // Rows may be numbered from 0 under a header that numbers from 1.
  if (is_numeric_cell(label)) return;
  const auto is_heading = [&](std::size_t column) { return layout_.header->cell(column) == label; };
  if (std::ranges::none_of(layout_.columns, is_heading)) return;
  layout_.rows.refuse(
      row.line,
      "state " + shown(label) + " has another place in the header; list the states in one order");
}

void StateOrder::finish() const {
  if (labels_match_header_) return;
  const auto refuse = [&](std::size_t line, std::string_view name, const std::string& others) {
    layout_.rows.refuse(line, "state " + shown(name) + " is out of order, and the " + others +
                                  " could follow either that order or the names' own; list the "
                                  "states in order, or give rows and columns the same names");
  };
  if (layout_.header) {
    std::vector<std::string_view> headings;
    for (const std::size_t column : layout_.columns)
      headings.push_back(layout_.header->cell(column));
    if (const auto state = first_out_of_order(headings))
      refuse(layout_.header->line, headings[*state], "rows");
  }
  if (const auto state = first_out_of_order(labels_))
    refuse(lines_[*state], labels_[*state], "columns");
}

}  // namespace gpu_sweep
