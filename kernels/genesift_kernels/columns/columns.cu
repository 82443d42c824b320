// Dense blocks from the matrix on the card. Each kernel comes for float32 and for float64.

using i64 = long long;

__device__ inline i64 thread_number() { return (i64)blockIdx.x * blockDim.x + threadIdx.x; }

// A warp copies one CSR row into `block`, which holds zeros. A place of -1 leaves a column out.
template <class T>
__device__ void spread(const T* values, const int* indices, const i64* indptr, const int* rows,
                       const int* places, i64 height, i64 width, T* block) {
    const i64 row = thread_number() / 32;
    if (row >= height) return;
    const i64 end = indptr[rows[row] + 1];
    for (i64 cell = indptr[rows[row]] + threadIdx.x % 32; cell < end; cell += 32) {
        const int place = places[indices[cell]];
        if (place >= 0) block[row * width + place] = values[cell];
    }
}

extern "C" __global__ void spread_float32(const float* values, const int* indices,
                                          const i64* indptr, const int* rows, const int* places,
                                          i64 height, i64 width, float* block) {
    spread(values, indices, indptr, rows, places, height, width, block);
}

extern "C" __global__ void spread_float64(const double* values, const int* indices,
                                          const i64* indptr, const int* rows, const int* places,
                                          i64 height, i64 width, double* block) {
    spread(values, indices, indptr, rows, places, height, width, block);
}
