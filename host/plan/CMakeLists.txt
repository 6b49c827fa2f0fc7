gpu_sweep_stage(plan theory model)
