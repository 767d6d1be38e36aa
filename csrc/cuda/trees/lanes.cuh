// A packet as one warp: each thread is a vector of one lane, and the warp walks the tree together.
#pragma once

#include <type_traits>

#include "cuda/warp.cuh"

namespace fnn::cuda {

template <class T>
struct WarpLanes {
  static constexpr int kWidth = 1;
  static constexpr int kThreads = kWarp;
  static constexpr int kChunk = sizeof(T) == 4 ? 32 : 16;
  static constexpr bool kStoresAreCheap = false;

  using Real = T;
  using Vector = T;
  using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
  using Times = double;

  static FNN_INLINE int thread() { return own_lane(); }
  static FNN_INLINE T splat(T value) { return value; }
  static FNN_INLINE Bits bits(T value) { return reinterpret<Bits>(value); }
  static FNN_INLINE T from_bits(Bits value) { return reinterpret<T>(value); }
  static FNN_INLINE T convert(Bits value) { return T(value); }
  static FNN_INLINE Bits ones(bool mask) { return mask; }
  static FNN_INLINE T min(T a, T b) { return std::fmin(a, b); }
  static FNN_INLINE T max(T a, T b) { return std::fmax(a, b); }
  static FNN_INLINE uint32_t which(bool mask) { return mask; }
  static FNN_INLINE bool any(bool mask) { return mask; }
  static FNN_INLINE int packet_max(int value) { return warp_max(value); }

  template <class X>
  static FNN_INLINE X* lanes(X& value) {
    return &value;
  }

  static FNN_INLINE bool within(double own, double time, double window) {
    return std::fabs(own - time) <= window;
  }

  static FNN_INLINE void add_total(int64_t* total, Bits count) {
    const int sum = warp_sum(int(count));
    if (thread() == 0) atomic_add(total, sum);
  }
};

}  // namespace fnn::cuda
