name: gpu-sweep-peers
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - numpy
  - numba
  - jax
  - mkl-devel
  - mkl-include
  - pip
  - pip: [diffrax>=0.7]
