// Small tools on top of the runtime's.
#pragma once

#include <cstring>

#include "cuda/runtime.cuh"
#include "search/common.hpp"

namespace fnn::cuda {

// What a block gets on every GPU without asking for more.
constexpr size_t kMostSharedBytes = 48 << 10;

FNN_INLINE int own_lane() { return threadIdx.x % kWarp; }

template <class T>
FNN_INLINE T square(T value) {
  return value * value;
}

template <class To, class From>
FNN_INLINE To reinterpret(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// The `value`, an unsigned integer of any width, of lane `source`.
template <class X>
FNN_INLINE X from_lane(X value, int source) {
  X theirs = 0;
  FNN_UNROLL
  for (int shift = 0; shift < int(8 * sizeof(X)); shift += 32) {
    theirs |= X(uint32_t(warp_read(int(value >> shift), source))) << shift;
  }
  return theirs;
}

}  // namespace fnn::cuda
