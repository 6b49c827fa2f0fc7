#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spec/text.hpp"

namespace gpu_sweep {

struct CsvRecord {
  std::size_t line = 0;
  /// Without their quotes and the spaces around them.
  std::vector<std::string_view> cells;

  std::string_view cell(std::size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
  /// The number of cells up to the last one that is not empty.
  std::size_t width() const {
    std::size_t count = cells.size();
    while (count > 0 && cells[count - 1].empty()) --count;
    return count;
  }
};

/// Splits text into records, passing over blank rows. A copy goes on from the same place.
class CsvRecords {
 public:
  /// A space as delimiter stands for any run of spaces. `name` opens messages.
  CsvRecords(std::string_view text, char delimiter, const std::string& name)
      : rest_(text), delimiter_(delimiter), name_(&name) {}

  /// False at the end of the text.
  bool next(CsvRecord& record);
  std::string_view rest() const { return rest_; }
  char delimiter() const { return delimiter_; }
  [[noreturn]] void refuse(std::size_t line, const std::string& cause) const;

 private:
  void read_line(CsvRecord& record);
  std::optional<std::string_view> take_quoted_cell();
  std::string_view take_any_cell();

  std::string_view rest_;
  char delimiter_;
  const std::string* name_;
  std::size_t line_ = 1;
};

/// A cell as a spreadsheet shows a number, given the decimal mark: 1,234.5, 1 234,5, 12%, TRUE.
std::optional<double> formatted_number(std::string_view cell, char decimal);

/// The same, but quick for a number as programs write it, and NaN for what is no number.
inline double cell_number(std::string_view cell, char decimal) {
  const double plain = decimal == '.' ? plain_number(cell).value_or(NAN) : NAN;
  return std::isnan(plain) ? formatted_number(cell, decimal).value_or(NAN) : plain;
}

/// Whether it is a number with either decimal mark.
bool is_numeric_cell(std::string_view cell);

}  // namespace gpu_sweep
