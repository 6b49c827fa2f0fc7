find_package(tomlplusplus REQUIRED)

gpu_sweep_stage(spec)
target_link_libraries(gpu_sweep_spec PRIVATE tomlplusplus::tomlplusplus)
