gpu_sweep_stage(api report analysis engine plan theory model spec)
target_compile_definitions(gpu_sweep_api PRIVATE GPU_SWEEP_VERSION="${PROJECT_VERSION}")
