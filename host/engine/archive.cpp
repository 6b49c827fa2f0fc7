#include "engine/archive.hpp"

#include <boost/crc.hpp>

namespace gpu_sweep::archive {

std::uint64_t checksum(std::string_view bytes) {
  constexpr std::uint64_t kOnes = ~std::uint64_t{0};
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693, kOnes, kOnes, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

std::string seal(std::string bytes) {
  bytes += pack(checksum(bytes));
  return bytes;
}

std::string_view unseal(std::string_view sealed) {
  if (sealed.size() < sizeof(std::uint64_t)) return {};
  const std::string_view bytes = sealed.substr(0, sealed.size() - sizeof(std::uint64_t));
  return sealed.substr(bytes.size()) == pack(checksum(bytes)) ? bytes : std::string_view();
}

}  // namespace gpu_sweep::archive
