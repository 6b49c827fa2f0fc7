#include "spec/csv_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/algorithm/string/predicate.hpp>
#include <cstring>

#include "gpu_sweep/errors.hpp"
#include "gpu_sweep/limits.hpp"
#include "spec/text.hpp"

namespace gpu_sweep {
namespace {

std::string_view without_leading_spaces(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  return text;
}

bool take_prefix(std::string_view& text, char prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(1);
  return true;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::size_t take_digits(std::string_view& text, std::string& digits) {
  const std::size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
  digits += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

/// Moves the whole part of a number to `digits`. False if it has separators but not in threes.
bool take_grouped_digits(std::string_view& text, char decimal, std::string& digits) {
  const std::array<std::string_view, 6> separators = {
      decimal == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
  const bool leading_zero = text.starts_with('0');
  const std::size_t first_group = take_digits(text, digits);
  for (const std::string_view separator : separators) {
    if (!text.starts_with(separator)) continue;
    if (leading_zero || first_group == 0 || first_group > 3) return false;
    while (take_prefix(text, separator)) {
      if (take_digits(text, digits) != 3) return false;
    }
    break;
  }
  return true;
}

std::optional<double> grouped_number(std::string_view cell, char decimal) {
  std::string plain;
  if (take_prefix(cell, '-') || take_prefix(cell, "\u2212")) {
    plain = "-";
  } else {
    take_prefix(cell, '+');
  }
  if (!take_grouped_digits(cell, decimal, plain)) return std::nullopt;
  if (take_prefix(cell, decimal)) take_digits(cell, plain += '.');
  if (trimmed(cell) == "%") cell = "e-2";
  if (!cell.empty() && cell[0] != 'e' && cell[0] != 'E') return std::nullopt;
  return plain_number(plain += cell);
}

bool ends_cell(char c, char delimiter) { return c == delimiter || c == '\n' || c == '\r'; }

/// The length up to the first delimiter or line end. It looks at eight characters at a time.
std::size_t bare_cell_length(std::string_view text, char delimiter) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  std::size_t size = 0;
  for (std::uint64_t word = 0;
       std::endian::native == std::endian::little && size + 8 <= text.size(); size += 8) {
    std::memcpy(&word, &text[size], 8);
    // The lowest of the bytes that this marks is the first that equals c.
    const auto find = [word](std::uint64_t c) {
      return ((word ^ c * kOnes) - kOnes) & ~word & 0x80 * kOnes;
    };
    const std::uint64_t found = find(delimiter) | find('\n') | find('\r');
    if (found != 0) return size + std::countr_zero(found) / 8;
  }
  while (size < text.size() && !ends_cell(text[size], delimiter)) ++size;
  return size;
}

/// Whether a cell that has this at both ends has neither quotes nor spaces around it.
bool is_plain_edge(char c) { return c > '"' && c < 0x7F; }

}  // namespace

void CsvRecords::refuse(std::size_t line, const std::string& cause) const {
  throw InputError(fmt::format("{}:{}: {}", *name_, line, cause));
}

bool CsvRecords::next(CsvRecord& record) {
  while (!rest_.empty()) {
    const bool starts_quoted = rest_.starts_with('"');
    read_line(record);
    // A line of just "" is how a file of one column marks a missing cell.
    if (record.width() > 0 || (starts_quoted && record.cells.size() == 1)) return true;
  }
  return false;
}

void CsvRecords::read_line(CsvRecord& record) {
  record.line = line_;
  record.cells.clear();
  do {
    if (record.cells.size() == limits::kDataColumns) {
      refuse(record.line,
             fmt::format("the row is past the limit of {} cells", limits::kDataColumns));
    }
    const std::size_t size = bare_cell_length(rest_, delimiter_);
    if (size > 0 && is_plain_edge(rest_[0]) && is_plain_edge(rest_[size - 1])) {
      record.cells.emplace_back(rest_.data(), size);
      rest_.remove_prefix(size);
    } else {
      record.cells.push_back(trimmed(take_any_cell()));
    }
  } while (take_prefix(rest_, delimiter_));
  take_prefix(rest_, '\r');
  take_prefix(rest_, '\n');
  ++line_;
}

/// A quote that does not enclose the whole cell is ordinary text.
std::optional<std::string_view> CsvRecords::take_quoted_cell() {
  std::size_t close = rest_.find('"', 1);
  while (close != std::string_view::npos && rest_.substr(close).starts_with("\"\"")) {
    close = rest_.find('"', close + 2);
  }
  if (close == std::string_view::npos) return std::nullopt;
  std::string_view after = rest_.substr(close + 1);
  if (delimiter_ != ' ') after = without_leading_spaces(after);
  if (!after.empty() && !ends_cell(after.front(), delimiter_)) return std::nullopt;
  const std::string_view cell = rest_.substr(1, close - 1);
  line_ += static_cast<std::size_t>(std::count(cell.begin(), cell.end(), '\n'));
  rest_ = after;
  return cell;
}

std::string_view CsvRecords::take_any_cell() {
  rest_ = without_leading_spaces(rest_);
  if (const auto quoted = rest_.starts_with('"') ? take_quoted_cell() : std::nullopt)
    return *quoted;
  const std::string_view cell = rest_.substr(0, bare_cell_length(rest_, delimiter_));
  rest_.remove_prefix(cell.size());
  return cell;
}

std::optional<double> formatted_number(std::string_view cell, char decimal) {
  if (const std::optional<double> number = grouped_number(cell, decimal)) return number;
  if (boost::iequals(cell, "true")) return 1;
  if (boost::iequals(cell, "false")) return 0;
  return std::nullopt;
}

bool is_numeric_cell(std::string_view cell) {
  return !std::isnan(cell_number(cell, '.')) || !std::isnan(cell_number(cell, ','));
}

}  // namespace gpu_sweep
