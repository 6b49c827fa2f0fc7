#include "cli/command_line.hpp"

int main(int argc, char** argv) { return gpu_sweep::run_command_line(argc, argv); }
