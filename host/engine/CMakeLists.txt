gpu_sweep_stage(engine model)
