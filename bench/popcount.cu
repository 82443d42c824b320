// Nothing but AND and population counts, on words that stay in registers.
using u64 = unsigned long long;

constexpr int MASKS = 16;

extern "C" __global__ void count_bits(const u64* __restrict__ given, int n_steps, int* totals) {
    const long long thread = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    u64 masks[MASKS], word = thread;
#pragma unroll
    for (int k = 0; k < MASKS; ++k) masks[k] = given[k];
    int total = 0;
    for (int step = 0; step < n_steps; ++step) {
        word += masks[0];
#pragma unroll
        for (int k = 0; k < MASKS; ++k) total += __popcll(word & masks[k]);
    }
    totals[thread] = total;
}
