// Mutual information from bit planes, and the greedy mRMR step. cpu.py holds the twins.
// All sums are integers, so the results equal the CPU's bit for bit.

using i64 = long long;
using u64 = unsigned long long;

constexpr unsigned WHOLE_WARP = 0xffffffffu;
constexpr int MOST_PLANES = 255;
constexpr double LOWEST = -1e300;

// panel[depth][word][j], so that a warp reads one word of 32 columns in one transaction.
extern "C" __global__ void lay_out(const u64* __restrict__ bits, const i64* __restrict__ offsets,
                                   const i64* __restrict__ columns, int n_columns, int n_words,
                                   u64* __restrict__ panel) {
    const i64 cell = (i64)blockIdx.x * blockDim.x + threadIdx.x;
    const i64 n_cells = (i64)n_words * n_columns;
    if (cell >= n_cells) return;
    const i64 word = cell / n_columns, column = columns[cell % n_columns];
    for (i64 plane = offsets[column]; plane < offsets[column + 1]; ++plane)
        panel[(plane - offsets[column]) * n_cells + cell] = bits[plane * n_words + word];
}

__device__ int count_both(const u64* __restrict__ plane, const u64* __restrict__ lane, int n_words,
                          int stride) {
    // Population counts issue at a quarter of the rate of logic, so a carry-save adder merges
    // each two words first, and only the carries are counted.
    u64 ones = 0;
    int twos = 0, word = 0;
#pragma unroll 4
    for (; word + 1 < n_words; word += 2) {
        const u64 a = plane[word] & lane[(i64)word * stride];
        const u64 b = plane[word + 1] & lane[(i64)(word + 1) * stride];
        twos += __popcll((a & b) | (ones & (a ^ b)));
        ones ^= a ^ b;
    }
    const u64 last = word < n_words ? plane[word] & lane[(i64)word * stride] : 0;
    return 2 * twos + __popcll(ones) + __popcll(last);
}

// One thread per pair; `width` neighbours (a power of two, up to a warp) share the left column.
// Adds to out[i * out_stride + j], or with an `out_stride` of 1, the sum over j to out[i].
extern "C" __global__ void __launch_bounds__(256, 4)
information(const u64* __restrict__ bits, const i64* __restrict__ counts,
            const i64* __restrict__ offsets, const i64* __restrict__ columns, i64 n_left,
            const u64* __restrict__ panel, const i64* __restrict__ right_counts,
            const i64* __restrict__ right_offsets, const i64* __restrict__ right_columns,
            int n_right, int width, int n_rows, int n_words, const i64* __restrict__ table,
            int shift, i64 out_stride, i64 out_start, u64* __restrict__ out) {
    const i64 i = (i64)blockIdx.x * (blockDim.x / width) + threadIdx.x / width;
    const int j = blockIdx.y * width + threadIdx.x % width;
    const bool inside = i < n_left && j < n_right;

    i64 total = 0;
    if (inside) {
        const i64 first = offsets[columns[i]];
        const int depth = offsets[columns[i] + 1] - first;
        // The last row and column of the table of counts are what the planes leave over.
        // Of this stack array only `depth` cells are touched, once for each pass over the words.
        int last_column[MOST_PLANES], last_row = n_rows, right_rest = n_rows;
        for (int a = 0; a < depth; ++a) {
            last_column[a] = counts[first + a];
            last_row -= last_column[a];
            total -= table[last_column[a]];
        }
        total += table[n_rows] - table[last_row];

        const u64* lane = panel + j;
        const i64 stop = right_offsets[right_columns[j] + 1];
        for (i64 b = right_offsets[right_columns[j]]; b < stop; ++b) {
            int unclaimed = right_counts[b];
            right_rest -= unclaimed;
            total -= table[unclaimed];
            for (int a = 0; a < depth; ++a) {
                const int joint = count_both(bits + (first + a) * n_words, lane, n_words, n_right);
                total += table[joint];
                last_column[a] -= joint;
                unclaimed -= joint;
            }
            total += table[unclaimed];
            last_row -= unclaimed;
            lane += (i64)n_words * n_right;
        }
        total += table[last_row] - table[right_rest];
        for (int a = 0; a < depth; ++a) total += table[last_column[a]];
        total = total > 0 ? total >> shift : 0;
    }

    if (out_stride > 1) {
        if (inside) out[i * out_stride + out_start + j] += total;
        return;
    }
    for (int step = width / 2; step > 0; step /= 2) total += __shfl_xor_sync(WHOLE_WARP, total, step);
    if (inside && j % width == 0) atomicAdd(out + i, (u64)total);
}

// Leaves the warp's best score, and the first position that has it, in every lane.
__device__ void best_of_warp(double& score, int& at) {
    for (int step = 16; step > 0; step /= 2) {
        const double other_score = __shfl_xor_sync(WHOLE_WARP, score, step);
        const int other = __shfl_xor_sync(WHOLE_WARP, at, step);
        if (other_score > score || (other_score == score && other < at)) {
            score = other_score;
            at = other;
        }
    }
}

// One block of whole warps, with a thread for each column of the shortlist.
extern "C" __global__ void __launch_bounds__(1024)
pick(const i64* __restrict__ pairs, const i64* __restrict__ relevance, i64* __restrict__ redundancy,
     int length, i64 n_chosen, i64 offset, const double* __restrict__ rival, int n_steps,
     i64* __restrict__ picks) {
    __shared__ double warp_scores[32], best_score;
    __shared__ int warp_bests[32], best;
    const int own = threadIdx.x;
    const double to_beat = *rival;
    const i64 own_relevance = own < length ? relevance[own] : 0;
    i64 sum = own < length ? redundancy[own] : 0;
    bool open = own < length;

    for (int step = 0; step < n_steps; ++step) {
        double score = LOWEST;
        int at = own;
        if (open) {
            const i64 mean = (u64)sum / (u64)(n_chosen + step > 0 ? n_chosen + step : 1);
            score = offset ? (double)own_relevance / (double)(mean + offset)
                           : (double)(own_relevance - mean);
        }
        best_of_warp(score, at);
        if (own % 32 == 0) {
            warp_scores[own / 32] = score;
            warp_bests[own / 32] = at;
        }
        __syncthreads();
        if (own < 32) {
            const bool filled = threadIdx.x < blockDim.x / 32;
            score = filled ? warp_scores[own] : LOWEST;
            at = filled ? warp_bests[own] : length;
            best_of_warp(score, at);
            if (own == 0) {
                best_score = score;
                best = at;
            }
        }
        __syncthreads();
        if (step > 0 && best_score <= to_beat) break;
        if (own == best) {
            picks[step] = own;
            open = false;
        }
        if (open) sum += pairs[(i64)best * length + own];
    }
    if (own < length) redundancy[own] = sum;
}
