#pragma once

#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gpu_sweep {

/// A file's UTF-8 text, less any byte-order mark. Errors open with `place`.
std::string read_text_file(const std::filesystem::path& file, std::size_t most_bytes,
                           const std::string& place);

/// Without the spaces at either end, no-break spaces included.
std::string_view trimmed(std::string_view text);

/// Lower-case letters and digits only, so that "Burn in" and "burn_in" are one name.
std::string folded(std::string_view name);

/// In quotes, cut short and on one line, for a message.
std::string shown(std::string_view text);

/// The finite number that the whole text spells, such as -1.5e3.
inline std::optional<double> plain_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* const last = text.data() + text.size();
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// CRC-64/XZ: it finds accidents, not forgeries.
std::uint64_t crc64(std::string_view bytes);

/// The same as "crc64:" and 16 hexadecimal digits.
std::string checksum(std::string_view bytes);

}  // namespace gpu_sweep
