gpu_sweep_stage(model spec)
