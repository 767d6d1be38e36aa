// The search in this folder is written once, for a packet of queries that move in step. `Lanes`
// says what a packet is: a SIMD vector on the CPU (cpu/lanes.hpp) or a warp (cuda/trees/lanes.cuh).
//
// Each instruction set compiles these headers again. So a function here either takes `Lanes`,
// which has internal linkage, or is always inlined, and none calls a std template: the linker
// could otherwise hand one set's code to a CPU that lacks it.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define FNN_INLINE __device__ __forceinline__
#define FNN_FUNCTION __device__
#define FNN_ANYWHERE __host__ __device__ __forceinline__
#define FNN_UNROLL _Pragma("unroll")
#else
#define FNN_INLINE inline __attribute__((always_inline))
#define FNN_FUNCTION
#define FNN_ANYWHERE FNN_INLINE
#define FNN_UNROLL _Pragma("GCC unroll 32")
#endif

namespace fnn {

template <class T>
FNN_ANYWHERE constexpr T infinity() {
  return T(INFINITY);
}

template <class T>
FNN_ANYWHERE constexpr T largest() {
  return sizeof(T) == 4 ? T(FLT_MAX) : T(DBL_MAX);
}

template <class X>
FNN_ANYWHERE constexpr X lesser(X a, X b) {
  return a < b ? a : b;
}

template <class X>
FNN_ANYWHERE constexpr X greater(X a, X b) {
  return a > b ? a : b;
}

template <class X>
FNN_ANYWHERE constexpr X divide_up(X a, X b) {
  return (a + b - 1) / b;
}

// Hands out aligned pieces of one allocation. With a null base it only measures.
class Arena {
 public:
  static constexpr size_t kAlignment = 128;

  FNN_ANYWHERE explicit Arena(void* base) : base_(static_cast<char*>(base)) {}

  template <class X>
  FNN_ANYWHERE X* take(size_t count) {
#ifdef __CUDA_ARCH__  // With no null case, nvcc can tell that the memory is global.
    X* piece = reinterpret_cast<X*>(base_ + used_);
#else
    X* piece = base_ ? reinterpret_cast<X*>(base_ + used_) : nullptr;
#endif
    used_ += divide_up(count * sizeof(X), kAlignment) * kAlignment;
    return piece;
  }

  FNN_ANYWHERE size_t used() const { return used_; }

 private:
  char* base_;
  size_t used_ = 0;
};

}  // namespace fnn
