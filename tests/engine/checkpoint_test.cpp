#include "engine/checkpoint.hpp"

#include <gmock/gmock.h>

#include "engine/archive.hpp"

namespace gpu_sweep {
namespace {

/// Spelled out number by number, so that a change to the structs cannot change it unnoticed.
std::string checkpoint_of_format(std::uint32_t format) {
  using Count = std::uint64_t;
  const std::string tally = archive::pack(Count{1}, 2.5, Count{1}, Count{9});
  const std::string no_states = archive::pack(Count{0});
  return archive::seal(
      "gpu-sweep checkpoint\n" +
      archive::pack(format, Count{1}, Count{77}, 1.5, Count{3}, Count{1}) + tally + no_states +
      archive::pack(Count{1}, Count{5}, Count{1}) + tally + no_states +
      archive::pack(Count{1}, Count{4}, Count{640}, Count{0}, Count{1}, Count{1}, 'x'));
}

TEST(Checkpoints, OfFormatOneOpenWhole) {
  const Checkpoint checkpoint = decode_checkpoint(checkpoint_of_format(1));
  const PassProgress& pass = checkpoint.at(0);
  const Tally tally{{2.5}, {9}};
  EXPECT_EQ(pass.fingerprint, 77);
  EXPECT_EQ(pass.merged_batches, 3);
  EXPECT_EQ(pass.groups.at(0), tally);
  EXPECT_EQ(pass.finished.at(5).tallies.at(0), tally);
  EXPECT_EQ(pass.paused.at(4).step, 640);
  EXPECT_EQ(encode_checkpoint(checkpoint), checkpoint_of_format(1));
}

TEST(Checkpoints, CutShortOrFromANewerVersionAreRefused) {
  const std::string whole = checkpoint_of_format(1);
  for (std::size_t length = 0; length < whole.size(); ++length) {
    EXPECT_THROW(decode_checkpoint(whole.substr(0, length)), InputError);
  }
  EXPECT_THAT([] { decode_checkpoint(checkpoint_of_format(2)); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("newer")));
}

}  // namespace
}  // namespace gpu_sweep
