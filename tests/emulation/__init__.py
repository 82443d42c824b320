"""Running CUDA kernels and CuPy code on the CPU, for tests."""
