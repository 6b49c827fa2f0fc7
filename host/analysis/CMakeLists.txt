gpu_sweep_stage(analysis engine plan theory model)
