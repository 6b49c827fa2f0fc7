#include "spec/text.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/crc.hpp>
#include <cctype>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <system_error>

#include "gpu_sweep/errors.hpp"

namespace gpu_sweep {

std::string read_text_file(const std::filesystem::path& file, std::size_t most_bytes,
                           const std::string& place) {
  const auto refusal = [&](const std::string& cause) {
    return InputError(fmt::format("{}: cannot read '{}': {}", place, file.string(), cause));
  };
  const std::string too_large =
      fmt::format("it is larger than the limit of {} MiB", most_bytes >> 20);
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw refusal(std::generic_category().message(errno));

  std::string text;
  std::error_code unsized;
  if (const std::uintmax_t size = std::filesystem::file_size(file, unsized); !unsized) {
    if (size > most_bytes) throw refusal(too_large);
    text.reserve(size);
  }
  std::array<char, 1 << 16> buffer;
  while (stream.read(buffer.data(), buffer.size()) || stream.gcount() > 0) {
    const std::string_view piece(buffer.data(), static_cast<std::size_t>(stream.gcount()));
    if (piece.find('\0') != std::string_view::npos) {
      throw refusal("it is not UTF-8 text; save it as UTF-8 (in a spreadsheet, as \"CSV UTF-8\")");
    }
    if (text.size() + piece.size() > most_bytes) throw refusal(too_large);
    text += piece;
  }
  if (stream.bad()) throw refusal(std::generic_category().message(errno));

  constexpr std::string_view kByteOrderMark = "\uFEFF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kNoBreak = "\u00A0";
  const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && (is_space(text.front()) || text.starts_with(kNoBreak))) {
    text.remove_prefix(is_space(text.front()) ? 1 : kNoBreak.size());
  }
  while (!text.empty() && (is_space(text.back()) || text.ends_with(kNoBreak))) {
    text.remove_suffix(is_space(text.back()) ? 1 : kNoBreak.size());
  }
  return text;
}

std::string folded(std::string_view name) {
  std::string letters;
  for (const char c : trimmed(name)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x80 || std::isalnum(byte) != 0) letters += static_cast<char>(std::tolower(byte));
  }
  return letters;
}

std::string shown(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string line;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool continues_character = (byte & 0xC0) == 0x80;
    if (line.size() >= kLongest + (continues_character ? 3 : 0)) return "'" + line + "...'";
    line += byte < 0x20 ? ' ' : c;
  }
  return "'" + line + "'";
}

std::uint64_t crc64(std::string_view bytes) {
  constexpr std::uint64_t kOnes = ~std::uint64_t{0};
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693, kOnes, kOnes, true, true> crc64_xz;
  crc64_xz.process_bytes(bytes.data(), bytes.size());
  return crc64_xz.checksum();
}

std::string checksum(std::string_view bytes) { return fmt::format("crc64:{:016x}", crc64(bytes)); }

}  // namespace gpu_sweep
