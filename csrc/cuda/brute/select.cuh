// One warp cuts a list of distinct keys down to its least ones.
#pragma once

#include "cuda/brute/keys.cuh"

namespace fnn::cuda {

struct alignas(16) Histogram {
  static constexpr int kBits = 8, kBins = 1 << kBits, kBinsOfLane = kBins / kWarp;
  int bins[kBins];
};

template <class K>
FNN_INLINE int significant_bits(K value) {
  if constexpr (sizeof(K) > 8) {
    if (value >> 64) return 128 - __clzll(uint64_t(value >> 64));
  }
  return 64 - __clzll(uint64_t(value));
}

// The bin that holds the `wanted`-th least key. `wanted` becomes its place within that bin.
FNN_INLINE int bin_holding(const Histogram& histogram, int& wanted) {
  const int lane = own_lane();
  int own = 0;
  FNN_UNROLL
  for (int i = 0; i < Histogram::kBinsOfLane; ++i) {
    own += histogram.bins[lane * Histogram::kBinsOfLane + i];
  }
  int through = own;
  FNN_UNROLL
  for (int gap = 1; gap < kWarp; gap *= 2) {
    const int earlier = warp_read(through, lane - gap);
    if (lane >= gap) through += earlier;
  }
  const int holder = __popc(warp_votes(through < wanted));
  wanted -= warp_read(through - own, holder);
  int bin = holder * Histogram::kBinsOfLane;
  while (histogram.bins[bin] < wanted) wanted -= histogram.bins[bin++];
  return bin;
}

// A bound with exactly `wanted` of the keys at or below it, for 0 < wanted <= size. Each round
// narrows it to one bin of a histogram.
template <class K>
FNN_INLINE K select_bound(const K* keys, int size, int wanted, Histogram& histogram) {
  constexpr int kLowBits = 4 * sizeof(K);  // Those below a key's top_bits.
  const int lane = own_lane();
  int least = INT32_MAX, most = 0;
  for (int i = lane; i < size; i += kWarp) {
    const int top = int(keys[i] >> kLowBits);
    least = lesser(least, top);
    most = greater(most, top);
  }
  K low = K(-warp_max(-least)) << kLowBits;
  K high = (K(warp_max(most) + 1) << kLowBits) - 1;
  while (true) {
    const int shift = greater(significant_bits(high - low) - Histogram::kBits, 0);
    FNN_UNROLL
    for (int i = 0; i < Histogram::kBinsOfLane; ++i) histogram.bins[i * kWarp + lane] = 0;
    __syncwarp();
    for (int i = lane; i < size; i += kWarp) {
      const K key = keys[i];
      if (key >= low && key <= high) atomic_add(histogram.bins + int((key - low) >> shift), 1);
    }
    __syncwarp();
    const int bin = bin_holding(histogram, wanted);
    const bool whole = histogram.bins[bin] == wanted;
    __syncwarp();
    low += K(bin) << shift;
    high = lesser(high, low + (K(1) << shift) - 1);
    if (whole || shift == 0) return high;
  }
}

// Moves the keys at or below `bound` to the front.
template <class K>
FNN_INLINE void keep_within(K* keys, int size, K bound) {
  const int lane = own_lane();
  for (int start = 0, kept = 0; start < size; start += kWarp) {
    const K key = start + lane < size ? keys[start + lane] : ~K(0);
    const uint32_t keepers = warp_votes(key <= bound);
    __syncwarp();  // A key may land where another lane has just read.
    if (key <= bound) keys[kept + __popc(keepers & ((1u << lane) - 1))] = key;
    kept += __popc(keepers);
  }
}

}  // namespace fnn::cuda
