// Kernels in which the threads do not cooperate.
#pragma once

#include <algorithm>

#include "cuda/runtime.cuh"
#include "search/common.hpp"

namespace fnn::cuda {

template <class Body>
struct Each {
  static constexpr int kMostThreads = 128, kLeastResident = 0;
  Body body;
  int64_t count;

  FNN_INLINE void operator()() const {
    const int64_t stride = int64_t{gridDim.x} * blockDim.x;
    for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += stride)
      body(i);
  }
};

// Calls body(i) for each i below `count`.
template <class Body>
void for_each(int64_t count, const Body& body, void* stream) {
  constexpr int64_t threads = Each<Body>::kMostThreads;
  const int64_t blocks = std::min<int64_t>(divide_up(count, threads), 256 * multiprocessors());
  if (count > 0) launch(Each<Body>{body, count}, blocks, threads, stream);
}

}  // namespace fnn::cuda
