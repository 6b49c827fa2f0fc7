#include "engine/checkpoint.hpp"

#include "engine/archive.hpp"
#include "fuzzer.hpp"

/// The input is tried as a whole file, or as the contents between a good opening and a good
/// checksum, which chance alone would never get past.
void gpu_sweep::try_input(std::string_view input) {
  static const std::string empty = encode_checkpoint({});
  static const std::string opening = empty.substr(0, empty.size() - 2 * sizeof(std::uint64_t));
  const std::string file = input.starts_with(opening.substr(0, 4))
                               ? std::string(input)
                               : archive::seal(opening + std::string(input));
  const std::string rewritten = encode_checkpoint(decode_checkpoint(file));
  require(encode_checkpoint(decode_checkpoint(rewritten)) == rewritten);
}
