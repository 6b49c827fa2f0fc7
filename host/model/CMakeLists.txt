gpu_sweep_stage(model spec)
# For the evaluator's loops to take vector instructions. None of these changes a result.
target_compile_options(gpu_sweep_model PRIVATE -fopenmp-simd -fno-math-errno -fno-trapping-math)
