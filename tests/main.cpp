#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

/// Tests run in the source folder. A copy on another machine finds it through the environment.
int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  const char* moved = std::getenv("GPU_SWEEP_SOURCE_DIR");
  std::filesystem::current_path(moved != nullptr ? moved : GPU_SWEEP_CHECKOUT);
  setenv("GPU_SWEEP_CACHE", GPU_SWEEP_TEST_CACHE, /*replace=*/0);
  return RUN_ALL_TESTS();
}
