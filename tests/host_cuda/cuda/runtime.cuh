// Stands in for csrc/cuda/runtime.cuh: a fiber for each CUDA thread, one block at a time.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "block.hpp"

#define __shared__ static

namespace fnn::cuda {

inline int host_multiprocessors = 1;
inline int launches = 0;
inline int barriers_with_votes = 0;  // With k > 1, each is a scan that has to be repeated.
inline void* host_shared_memory;

inline void __syncthreads(int line = __builtin_LINE()) {
  the_block.meet_in_order(Block::Scope::block, line, 0);
}

inline int __syncthreads_count(bool vote, int line = __builtin_LINE()) {
  const int* votes = the_block.meet_in_order(Block::Scope::block, line, vote);
  const int count = std::accumulate(votes, votes + blockDim.x, 0);
  if (threadIdx.x == 0) barriers_with_votes += count > 0;
  return count;
}

inline void __syncwarp(int line = __builtin_LINE()) {
  the_block.meet_in_order(Block::Scope::warp, line, 0);
}

inline const int* exchange(int value, int line) {
  return the_block.meet(Block::Scope::warp, line, value);
}

FNN_UNCHECKED inline uint32_t warp_votes(bool vote, int line = __builtin_LINE()) {
  const int* values = exchange(vote, line);
  uint32_t votes = 0;
  for (int lane = 0; lane < kWarp; ++lane) votes |= uint32_t(values[lane]) << lane;
  return votes;
}

inline bool warp_any(bool vote, int line = __builtin_LINE()) { return warp_votes(vote, line); }

inline int warp_read(int value, int source, int line = __builtin_LINE()) {
  return exchange(value, line)[source & (kWarp - 1)];
}

inline int warp_max(int value, int line = __builtin_LINE()) {
  const int* values = exchange(value, line);
  return *std::max_element(values, values + kWarp);
}

inline int warp_sum(int value, int line = __builtin_LINE()) {
  const int* values = exchange(value, line);
  return std::accumulate(values, values + kWarp, 0);
}

template <class X>
X atomic_add(X* total, int value) {
  return std::atomic_ref(*total).fetch_add(value, std::memory_order_relaxed);
}

inline int __popc(uint32_t bits) { return std::popcount(bits); }
inline int __clz(uint32_t bits) { return std::countl_zero(bits); }
inline int __clzll(uint64_t bits) { return std::countl_zero(bits); }

inline uint32_t __funnelshift_l(uint32_t low, uint32_t high, int shift) {
  return uint32_t((uint64_t{high} << 32 | low) << shift >> 32);
}

inline void fail() { std::abort(); }

inline void* shared_memory() { return host_shared_memory; }

// The last block goes first: nothing may depend on the order, and it has the highest addresses.
template <class Kernel>
void launch(const Kernel& kernel, int64_t blocks, int threads, void*, size_t shared_bytes = 0) {
  // Every GPU has these limits, or looser ones.
  static_assert(sizeof(Kernel) <= 4096 && Kernel::kLeastResident * Kernel::kMostThreads <= 1024);
  if (blocks < 1 || threads < 1 || threads > Kernel::kMostThreads || shared_bytes > 48 << 10) {
    throw std::runtime_error("invalid launch");
  }
  ++launches;
  blockDim = {unsigned(threads)};
  gridDim = {unsigned(blocks)};
  for (blockIdx.x = gridDim.x; blockIdx.x-- > 0;) {
    std::vector<unsigned char> junk(shared_bytes, 0xa5);
    host_shared_memory = junk.data();
    the_block.run([](const void* own) { (*static_cast<const Kernel*>(own))(); }, &kernel);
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
