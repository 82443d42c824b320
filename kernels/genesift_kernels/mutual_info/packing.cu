// Column summaries and bit planes of a dense block, equal bit for bit to those of packing.py.
// Neighbouring threads take neighbouring columns, so that they read a row together.

using i64 = long long;
using u64 = unsigned long long;

__device__ inline i64 thread_number() { return (i64)blockIdx.x * blockDim.x + threadIdx.x; }

// One thread goes down a column: sums in any other order would round differently.
// `given` is 4 x width and `found` 5 x width, with the rows of `summarize`.
template <class T>
__device__ void summarize(const T* block, i64 height, i64 width, const double* given,
                          double* found) {
    const i64 column = thread_number();
    if (column >= width) return;
    const double centre = given[column], scale = given[width + column];
    const double floor = given[2 * width + column], ceiling = given[3 * width + column];
    double least = __longlong_as_double(0x7ff0000000000000), greatest = -least;
    double deviations = 0, squares = 0, n_nonzero = 0;
#pragma unroll 8
    for (i64 row = 0; row < height; ++row) {
        const double x = block[row * width + column];
        if (x == 0) continue;
        // These products are never fused with the sums that follow, as the CPU's are not.
        const double deviation = __dmul_rn(x - centre, scale);
        deviations += deviation;
        squares += __dmul_rn(deviation, deviation);
        if (x > floor && x < least) least = x;
        if (x < ceiling && x > greatest) greatest = x;
        n_nonzero += 1;
    }
    found[column] = deviations;
    found[width + column] = squares;
    found[2 * width + column] = least;
    found[3 * width + column] = greatest;
    found[4 * width + column] = n_nonzero;
}

// One thread makes one word of one plane: a bit for each of 64 rows with low < x <= high.
template <class T>
__device__ void pack(const T* block, i64 height, i64 width, const i64* columns, const double* low,
                     const double* high, i64 n_planes, u64* bits) {
    const i64 plane = thread_number() % n_planes, word = thread_number() / n_planes;
    const i64 n_words = (height + 63) / 64;
    if (word >= n_words) return;
    const T* cells = block + 64 * word * width + columns[plane];
    const double above = low[plane], up_to = high[plane];
    u64 packed = 0;
    for (int bit = 0; bit < 64 && 64 * word + bit < height; ++bit) {
        const double x = cells[bit * width];
        packed |= (u64)(above < x && x <= up_to) << bit;
    }
    bits[plane * n_words + word] = packed;
}

extern "C" __global__ void summarize_float32(const float* block, i64 height, i64 width,
                                             const double* given, double* found) {
    summarize(block, height, width, given, found);
}

extern "C" __global__ void summarize_float64(const double* block, i64 height, i64 width,
                                             const double* given, double* found) {
    summarize(block, height, width, given, found);
}

extern "C" __global__ void pack_float32(const float* block, i64 height, i64 width,
                                        const i64* columns, const double* low, const double* high,
                                        i64 n_planes, u64* bits) {
    pack(block, height, width, columns, low, high, n_planes, bits);
}

extern "C" __global__ void pack_float64(const double* block, i64 height, i64 width,
                                        const i64* columns, const double* low, const double* high,
                                        i64 n_planes, u64* bits) {
    pack(block, height, width, columns, low, high, n_planes, bits);
}
