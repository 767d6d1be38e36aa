// Stands in for csrc/cuda/runtime.cuh: a host thread for each CUDA thread, one block at a time.
#pragma once

#include <algorithm>
#include <atomic>
#include <barrier>
#include <cstdint>
#include <deque>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#define __shared__ static

namespace fnn::cuda {

constexpr int kWarp = 32;

struct Dimension {
  unsigned x;
};
inline thread_local Dimension threadIdx, blockIdx, blockDim, gridDim;

struct Warp {
  std::barrier<> barrier{kWarp};
  int values[2][kWarp];  // Used in turn, so that one barrier for each exchange is enough.
};
inline thread_local Warp* own_warp;
inline thread_local int exchanges;
inline thread_local std::barrier<>* own_block;
inline int host_multiprocessors = 1;

inline void __syncthreads() { own_block->arrive_and_wait(); }

inline const int* exchange(int value) {
  int* values = own_warp->values[exchanges++ % 2];
  values[threadIdx.x % kWarp] = value;
  own_warp->barrier.arrive_and_wait();
  return values;
}

inline int warp_max(int value) {
  const int* values = exchange(value);
  return *std::max_element(values, values + kWarp);
}

inline int warp_sum(int value) {
  const int* values = exchange(value);
  return std::accumulate(values, values + kWarp, 0);
}

inline void atomic_add(int64_t* total, int value) {
  std::atomic_ref(*total).fetch_add(value, std::memory_order_relaxed);
}

template <class Kernel>
void launch(const Kernel& kernel, int64_t blocks, int threads, void*) {
  if (blocks < 1 || threads < 1 || threads > Kernel::kMostThreads) {
    throw std::runtime_error("invalid launch");
  }
  std::barrier<> block(threads), between_blocks(threads);
  std::deque<Warp> warps((threads + kWarp - 1) / kWarp);
  std::vector<std::jthread> pool;
  for (unsigned thread = 0; thread < unsigned(threads); ++thread) {
    pool.emplace_back([&, thread] {
      threadIdx = {thread};
      blockDim = {unsigned(threads)};
      gridDim = {unsigned(blocks)};
      own_block = &block;
      own_warp = &warps[thread / kWarp];
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
        kernel();
        between_blocks.arrive_and_wait();
      }
    });
  }
}

inline int multiprocessors() { return host_multiprocessors; }

template <class Kernel>
std::string launch_obstacle() {
  return "";
}

inline void stable_sort(void* scratch, size_t& bytes, const uint64_t* keys, uint64_t* sorted_keys,
                        const int* values, int* sorted_values, int64_t count, int key_bits, void*) {
  bytes = count * sizeof(int64_t);
  if (!scratch) return;
  int64_t* order = static_cast<int64_t*>(scratch);
  std::iota(order, order + count, 0);
  std::stable_sort(order, order + count, [&](int64_t a, int64_t b) {
    return keys[a] << (64 - key_bits) < keys[b] << (64 - key_bits);
  });
  for (int64_t i = 0; i < count; ++i) {
    sorted_keys[i] = keys[order[i]];
    sorted_values[i] = values[order[i]];
  }
}

inline void keep_flagged(void* scratch, size_t& bytes, const int* values, const bool* flags,
                         int* kept, int64_t* kept_count, int64_t count, void*) {
  if (!scratch) {
    bytes = 1;
    return;
  }
  *kept_count = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (flags[i]) kept[(*kept_count)++] = values[i];
  }
}

}  // namespace fnn::cuda
