#include <malloc.h>

#include "cli/command_line.hpp"

int main(int argc, char** argv) {
#ifdef __GLIBC__
  // By default a large temporary is handed back to the system and faulted in again each time.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
  return gpu_sweep::run_command_line(argc, argv);
}
