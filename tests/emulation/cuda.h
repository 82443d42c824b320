// Enough of CUDA for g++ to run a kernel on the CPU.
//
// Blocks run one after another. Each thread is a fiber that runs until it has to wait, and each
// warp runs until it reaches a block barrier. A missing barrier therefore gives a wrong result on
// every run, and a barrier that can never open gives an error instead of a hang.
#include <math.h>
#include <setjmp.h>
#include <string.h>
#include <ucontext.h>

#include <utility>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __shared__ static
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

struct dim3 { unsigned x, y, z; };
static dim3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = 32;

namespace emulation {

enum State { READY, AT_WARP, AT_BLOCK, DONE };

struct Fiber {
    jmp_buf place;
    bool started;
    State state;
    unsigned mask;
    unsigned long long offered, shown;
};

static Fiber fibers[1024];
static char stacks[1024][1 << 16];
alignas(16) static char dynamic_shared[48 << 10];
static jmp_buf scheduler;
static int current, n_threads, block_votes;
static void (*body)(void**);
static void** arguments;

__attribute__((noinline)) static void wait(State state) {
    fibers[current].state = state;
    if (!_setjmp(fibers[current].place)) _longjmp(scheduler, 1);
}

static void live() {
    for (;;) {
        body(arguments);
        wait(DONE);
    }
}

// ucontext only makes the stacks: switching with it would cost a system call each time.
__attribute__((noinline)) static void resume(int thread) {
    current = thread;
    threadIdx = {thread % blockDim.x, thread / blockDim.x % blockDim.y,
                 thread / (blockDim.x * blockDim.y)};
    if (_setjmp(scheduler)) return;
    if (fibers[thread].started) _longjmp(fibers[thread].place, 1);
    fibers[thread].started = true;
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = stacks[thread];
    context.uc_stack.ss_size = sizeof stacks[thread];
    makecontext(&context, live, 0);
    setcontext(&context);
}

// Release the lanes of `mask` if all that are still running wait with that mask.
static bool release(Fiber* warp, unsigned mask) {
    for (int lane = 0; lane < 32; ++lane) {
        if (!(mask >> lane & 1) || warp[lane].state == DONE) continue;
        if (warp[lane].state != AT_WARP || warp[lane].mask != mask) return false;
    }
    for (int lane = 0; lane < 32; ++lane) {
        if (!(mask >> lane & 1)) continue;
        bool waiting = warp[lane].state == AT_WARP;
        warp[lane].shown = waiting ? warp[lane].offered : 0;
        if (waiting) warp[lane].state = READY;
    }
    return true;
}

static void run_warp(int first, bool backwards) {
    Fiber* warp = fibers + first;
    for (bool moving = true; moving;) {
        for (int i = 0; i < 32; ++i) {
            int lane = backwards ? 31 - i : i;
            if (warp[lane].state == READY) resume(first + lane);
        }
        moving = false;
        for (int lane = 0; lane < 32; ++lane)
            if (warp[lane].state == AT_WARP && warp[lane].mask >> lane & 1)
                moving |= release(warp, warp[lane].mask);
    }
}

static bool run_block(bool backwards) {
    int n_warps = (n_threads + 31) / 32;
    for (int thread = 0; thread < n_warps * 32; ++thread)
        fibers[thread].state = thread < n_threads ? READY : DONE;
    for (bool moving = true; moving;) {
        for (int i = 0; i < n_warps; ++i) run_warp(32 * (backwards ? n_warps - 1 - i : i), backwards);
        moving = false;
        block_votes = 0;
        for (Fiber* fiber = fibers; fiber < fibers + n_threads; ++fiber) {
            if (fiber->state == AT_WARP) return false;
            if (fiber->state == DONE) continue;
            block_votes += fiber->offered;
            fiber->state = READY;
            moving = true;
        }
    }
    return true;
}

// Returns 0, or 1 for a deadlock, or 2 for a write past the dynamic shared memory.
static int run_grid(void (*kernel)(void**), void** values, const unsigned* shape, unsigned shared) {
    constexpr char GARBAGE = 0x7b;
    body = kernel;
    arguments = values;
    gridDim = {shape[0], shape[1], shape[2]};
    blockDim = {shape[3], shape[4], shape[5]};
    n_threads = blockDim.x * blockDim.y * blockDim.z;
    memset(dynamic_shared, GARBAGE, sizeof dynamic_shared);
    bool backwards = false;
    for (blockIdx.z = 0; blockIdx.z < gridDim.z; ++blockIdx.z)
        for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y)
            for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
                memset(dynamic_shared, GARBAGE, shared);
                if (!run_block(backwards = !backwards)) {
                    for (Fiber& fiber : fibers) fiber.started = false;
                    return 1;
                }
            }
    for (unsigned byte = shared; byte < sizeof dynamic_shared; ++byte)
        if (dynamic_shared[byte] != GARBAGE) return 2;
    return 0;
}

template <class... Types> void call(void (*kernel)(Types...), void** values) {
    [&]<size_t... I>(std::index_sequence<I...>) {
        kernel(*static_cast<Types*>(values[I])...);
    }(std::index_sequence_for<Types...>{});
}

template <class To, class From> To bits(From from) {
    To to{};
    memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

inline int lane() { return current % 32; }

// Wait for the lanes of `mask`; returns the warp, in which each has shown its value.
template <class T> const Fiber* meet(unsigned mask, T value) {
    fibers[current].mask = mask;
    fibers[current].offered = bits<unsigned long long>(value);
    wait(AT_WARP);
    return fibers + current - lane();
}

template <class T> T shuffle(unsigned mask, T value, int source, int width) {
    const Fiber* warp = meet(mask, value);
    bool inside = source >= 0 && source / width == lane() / width;
    return inside ? bits<T>(warp[source].shown) : value;
}

template <class T, class Merge> T reduce(unsigned mask, T value, Merge merge) {
    const Fiber* warp = meet(mask, value);
    for (int other = 0; other < 32; ++other)
        if (other != lane() && mask >> other & 1) value = merge(value, bits<T>(warp[other].shown));
    return value;
}

}  // namespace emulation

#define EXPORT_KERNEL(name)                                                                  \
    extern "C" int launch_##name(void** values, const unsigned* shape, unsigned shared) {    \
        auto kernel = [](void** values) { emulation::call(name, values); };                  \
        return emulation::run_grid(kernel, values, shape, shared);                           \
    }

inline int __syncthreads_count(int vote) {
    emulation::fibers[emulation::current].offered = vote != 0;
    emulation::wait(emulation::AT_BLOCK);
    return emulation::block_votes;
}
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline void __syncthreads() { __syncthreads_count(0); }
inline void __syncwarp(unsigned mask = ~0u) { emulation::meet(mask, 0); }
inline void __threadfence() {}

template <class T> T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
    return emulation::shuffle(mask, value, (emulation::lane() & -width) + (source & (width - 1)), width);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, int delta, int width = 32) {
    return emulation::shuffle(mask, value, emulation::lane() - delta, width);
}
template <class T> T __shfl_down_sync(unsigned mask, T value, int delta, int width = 32) {
    return emulation::shuffle(mask, value, emulation::lane() + delta, width);
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32) {
    return emulation::shuffle(mask, value, emulation::lane() ^ flip, width);
}
inline unsigned __ballot_sync(unsigned mask, int vote) {
    unsigned own = unsigned(vote != 0) << emulation::lane();
    return emulation::reduce(mask, own, [](unsigned a, unsigned b) { return a | b; });
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return !__any_sync(mask, !vote); }

template <class A, class B> auto min(A a, B b) -> decltype(a + b) { return a < b ? a : b; }
template <class A, class B> auto max(A a, B b) -> decltype(a + b) { return a > b ? a : b; }

// Only one fiber runs at a time, so plain updates are atomic.
template <class T, class U> T atomicExch(T* cell, U value) { return std::exchange(*cell, T(value)); }
template <class T, class U> T atomicAdd(T* cell, U value) { return atomicExch(cell, *cell + T(value)); }
template <class T, class U> T atomicOr(T* cell, U value) { return atomicExch(cell, *cell | T(value)); }
template <class T, class U> T atomicMin(T* cell, U value) { return atomicExch(cell, min(*cell, T(value))); }
template <class T, class U> T atomicMax(T* cell, U value) { return atomicExch(cell, max(*cell, T(value))); }
inline unsigned atomicInc(unsigned* cell, unsigned last) {
    return atomicExch(cell, *cell >= last ? 0 : *cell + 1);
}

template <class T> T __ldg(const T* cell) { return *cell; }
template <class T> T __ldcg(const T* cell) { return *cell; }
inline int __popc(unsigned word) { return __builtin_popcount(word); }
inline int __popcll(unsigned long long word) { return __builtin_popcountll(word); }
inline int __ffs(int word) { return __builtin_ffs(word); }
inline int __ffsll(long long word) { return __builtin_ffsll(word); }
inline double __dmul_rn(double a, double b) { return a * b; }
inline long long __double_as_longlong(double value) { return emulation::bits<long long>(value); }
inline double __longlong_as_double(long long word) { return emulation::bits<double>(word); }
