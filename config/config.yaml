# The studies that `snakemake --cores N` runs: names in config/studies/, or paths.
# Remove a `#` to switch one on, or run it alone with `--config study=NAME`.
studies:
  - cache_l1
  - cache_confirm
  - cache_policies
  - cache_search
  - gpu_adaptive
  - gpu_codesign
  - gpu_predictability
  - gpu_prefetch
  - mapper_bandwidth
  - mapper_memory
  - mapper_processors
  - mapper_streamit
  - mapper_techniques
  - sram_cache
  - table_deflate
  - table_replay
  - vortex_sgemm
  - wht_geometry
  - wht_histogram
  - wht_strategies

  # Each of these takes up to a minute more.
  # - gpu_buffer
  # - gpu_energy
  # - gpu_occupancy
  # - gpu_rows
  # - gpu_search
  # - mapper_morphs
  # - mapper_network
  # - mapper_presets
  # - mapper_search
  # - vortex_queues
  # - vortex_search
  # - wht_stride

  # These time real code for some minutes, on a machine that should be otherwise idle.
  # - wht_regression
  # - wht_tuning

  # This one needs Valgrind.
  # - command_cachegrind
