gpu_sweep_test(cli)
# These tests reach the product only through its binary.
set_target_properties(test_cli PROPERTIES LINK_LIBRARIES "gpu_sweep_common;test_main")
add_dependencies(test_cli gpu-sweep)
get_target_property(mpiexec gpu_sweep_cli GPU_SWEEP_MPIEXEC)
target_compile_definitions(test_cli PRIVATE
  GPU_SWEEP_BINARY="$<TARGET_FILE:gpu-sweep>" GPU_SWEEP_MPIEXEC="$<$<BOOL:${mpiexec}>:${mpiexec}>")
