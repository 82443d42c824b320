// Overlap counts and their scores. One block takes one draw, and counts its overlaps in shared
// memory, a tile of columns at a time, so the dense matrix never reaches global memory.

constexpr int THREADS = 256, WARPS = THREADS / 32;
// 32 KiB of counters, which leaves room for several blocks on each multiprocessor.
constexpr int TILE = 8192;
constexpr unsigned ALL_LANES = 0xffffffffu;
constexpr double CONVERGED = 1e-11, NEGLIGIBLE = 1e-30, LN_10 = 2.302585092994046;

// ln P(X >= m); tail.py explains the method.
__device__ double log_tail(const double* __restrict__ f, int N, int M, int n, int m) {
    if (m <= max(0, M - (N - n))) return 0;
    bool upper = (long long)m * N > (long long)M * n;
    int k = upper ? m : m - 1, rest = N - M - n + k;
    double log_first =
        f[M] + f[N - M] + f[n] + f[N - n] - f[N] - (f[k] + f[M - k] + f[n - k] + f[rest]);
    double a = upper ? k : M - k, d = upper ? rest : n - k;
    double b = upper ? M - k : k, c = upper ? n - k : rest;
    double term = 1, total = 1;
    while (term > CONVERGED * total) {
        term *= (b-- * c--) / (++a * ++d);
        total += term;
    }
    return upper ? log_first + log(total) : log1p(-exp(log_first) * total);
}

// Count the block's overlaps with columns [first, first + width). Each warp takes one drawn item
// at a time: an item's columns are distinct, so the lanes never contend for a counter.
__device__ void count_tile(const long long* __restrict__ starts, const int* __restrict__ items,
                           const long long* __restrict__ mark_starts,
                           const int* __restrict__ marks, int first, int width, int* overlaps) {
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    __syncthreads();
    for (int i = threadIdx.x; i < width; i += THREADS) overlaps[i] = 0;
    __syncthreads();
    for (long long i = starts[blockIdx.x] + warp; i < starts[blockIdx.x + 1]; i += WARPS) {
        long long end = mark_starts[items[i] + 1];
        for (long long j = mark_starts[items[i]] + lane; j < end; j += 32) {
            int place = marks[j] - first;
            if (place >= width) break;
            if (place >= 0) atomicAdd(overlaps + place, 1);
        }
    }
    __syncthreads();
}

// Write the tile's overlapped columns in order, and return their number.
__device__ int list_columns(const int* overlaps, int first, int width, int* columns) {
    __shared__ int found_by[WARPS];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    int begin = warp * (TILE / WARPS), end = min(width, begin + TILE / WARPS), found = 0;
    for (int i = begin; i < end; i += 32)
        found += __popc(__ballot_sync(ALL_LANES, i + lane < end && overlaps[i + lane]));
    if (lane == 0) found_by[warp] = found;
    __syncthreads();

    int cell = 0, total = 0;
    for (int other = 0; other < WARPS; ++other) {
        if (other == warp) cell = total;
        total += found_by[other];
    }
    for (int i = begin; i < end; i += 32) {
        bool overlapped = i + lane < end && overlaps[i + lane];
        unsigned votes = __ballot_sync(ALL_LANES, overlapped);
        if (overlapped) columns[cell + __popc(votes & ((1u << lane) - 1))] = first + i + lane;
        cell += __popc(votes);
    }
    __syncthreads();
    return total;
}

// `cells` must start as zeros.
extern "C" __global__ void __launch_bounds__(THREADS) count_cells(
    const long long* __restrict__ starts, const int* __restrict__ items,
    const long long* __restrict__ mark_starts, const int* __restrict__ marks, int n_columns,
    int* cells) {
    __shared__ int overlaps[TILE];
    int found = 0;
    for (int first = 0; first < n_columns; first += TILE) {
        int width = min(TILE, n_columns - first);
        count_tile(starts, items, mark_starts, marks, first, width, overlaps);
        for (int i = threadIdx.x; i < width; i += THREADS) found += overlaps[i] != 0;
    }
    for (int step = 16; step > 0; step /= 2) found += __shfl_down_sync(ALL_LANES, found, step);
    if (threadIdx.x % 32 == 0) atomicAdd(cells + blockIdx.x, found);
}

extern "C" __global__ void __launch_bounds__(THREADS) score_cells(
    const long long* __restrict__ starts, const int* __restrict__ items,
    const long long* __restrict__ mark_starts, const int* __restrict__ marks, int n_columns,
    int N, const double* __restrict__ log_factorial, const int* __restrict__ sizes,
    const long long* __restrict__ offsets, int* columns, float* scores) {
    __shared__ int overlaps[TILE];
    int n = int(starts[blockIdx.x + 1] - starts[blockIdx.x]);
    long long offset = offsets[blockIdx.x];
    for (int first = 0; first < n_columns; first += TILE) {
        int width = min(TILE, n_columns - first);
        count_tile(starts, items, mark_starts, marks, first, width, overlaps);
        int found = list_columns(overlaps, first, width, columns + offset);
        // Working from the list gives every lane a tail to sum, however sparse the tile is.
        for (int i = threadIdx.x; i < found; i += THREADS) {
            int column = columns[offset + i], m = overlaps[column - first];
            double score = log_tail(log_factorial, N, sizes[column], n, m) / -LN_10;
            scores[offset + i] = score > NEGLIGIBLE ? float(score) : 0.0f;
        }
        offset += found;
    }
}
