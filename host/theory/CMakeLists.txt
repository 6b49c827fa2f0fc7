gpu_sweep_stage(theory model)
