// A packet as one SIMD vector, as wide as the instruction set that this is compiled for.
#pragma once

#include "search/common.hpp"

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace fnn::cpu {
namespace {

#ifdef __AVX512F__
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

template <class T, class Integer>
struct SimdLanes {
  static constexpr int kWidth = kVectorBytes / sizeof(T);
  static constexpr int kThreads = 1;
  static constexpr int kChunk = kVectorBytes == 64 ? 16 : 8;  // Half of the registers.
  static constexpr bool kStoresAreCheap = true;               // Cheaper than a branch.

  using Real = T;
  using Key = Integer;
  typedef T Vector __attribute__((vector_size(kVectorBytes)));
  typedef Integer Bits __attribute__((vector_size(kVectorBytes)));
  typedef double Doubles __attribute__((vector_size(kVectorBytes)));
  typedef int64_t Longs __attribute__((vector_size(kVectorBytes)));

  // Float lanes take two vectors of times. With even lanes in one and odd lanes in the other,
  // their masks interleave without a shuffle.
  struct Times {
    static constexpr int kParts = sizeof(double) / sizeof(T);
    Doubles part[kParts];

    FNN_INLINE double& operator[](int lane) {
      return reinterpret_cast<double*>(&part[lane % kParts])[lane / kParts];
    }
    FNN_INLINE double operator[](int lane) const { return part[lane % kParts][lane / kParts]; }
  };

  static FNN_INLINE int thread() { return 0; }
  static FNN_INLINE Vector splat(T value) { return value - Vector{}; }
  static FNN_INLINE Bits bits(Vector value) { return (Bits)value; }
  static FNN_INLINE Vector from_bits(Bits value) { return (Vector)value; }
  static FNN_INLINE Vector convert(Bits value) { return __builtin_convertvector(value, Vector); }
  static FNN_INLINE Bits ones(Bits mask) { return -mask; }
  static FNN_INLINE Vector min(Vector a, Vector b) { return lesser(a, b); }
  static FNN_INLINE Vector max(Vector a, Vector b) { return greater(a, b); }
  static FNN_INLINE int packet_max(int value) { return value; }

  template <class X>
  static FNN_INLINE X& lanes(X& vector) {
    return vector;
  }

  // Fused where that is faster, so it may differ from the exact distances in the last place.
  static FNN_INLINE Vector add_square_roughly(Vector sum, Vector gap) {
#ifdef __AVX512F__
    return sizeof(T) == 4 ? (Vector)_mm512_fmadd_ps((__m512)gap, (__m512)gap, (__m512)sum)
                          : (Vector)_mm512_fmadd_pd((__m512d)gap, (__m512d)gap, (__m512d)sum);
#elif defined(__AVX2__)
    return sizeof(T) == 4 ? (Vector)_mm256_fmadd_ps((__m256)gap, (__m256)gap, (__m256)sum)
                          : (Vector)_mm256_fmadd_pd((__m256d)gap, (__m256d)gap, (__m256d)sum);
#else
    return sum + gap * gap;
#endif
  }

  static FNN_INLINE Bits numbers() {
    Bits numbers{};
    FNN_UNROLL
    for (int lane = 0; lane < kWidth; ++lane) numbers[lane] = lane;
    return numbers;
  }

  // Lane i takes lane `sources[i]`.
  static FNN_INLINE Vector shuffle(Vector values, Bits sources) {
#ifdef __clang__
    Vector shuffled{};
    FNN_UNROLL
    for (int lane = 0; lane < kWidth; ++lane) shuffled[lane] = values[sources[lane]];
    return shuffled;
#else
    return __builtin_shuffle(values, sources);
#endif
  }

  static FNN_INLINE T smallest(Vector values) {
    FNN_UNROLL
    for (int step = kWidth / 2; step > 0; step /= 2) {
      values = min(values, shuffle(values, numbers() ^ step));
    }
    return values[0];
  }

  // Moves each lane up by one; the first comes from `fill`.
  static FNN_INLINE Vector shift(Vector values, Vector fill) {
    return numbers() == 0 ? fill : shuffle(values, (numbers() - 1) & (kWidth - 1));
  }

  // A bit for each lane that is set.
  static FNN_INLINE uint32_t which(Bits mask) {
#ifdef __AVX512F__
    return sizeof(T) == 4 ? _mm512_movepi32_mask((__m512i)mask)
                          : _mm512_movepi64_mask((__m512i)mask);
#elif defined(__AVX2__)
    return sizeof(T) == 4 ? _mm256_movemask_ps((__m256)mask) : _mm256_movemask_pd((__m256d)mask);
#elif defined(__SSE2__)
    return sizeof(T) == 4 ? _mm_movemask_ps((__m128)mask) : _mm_movemask_pd((__m128d)mask);
#else
    uint32_t set = 0;
    for (int lane = 0; lane < kWidth; ++lane) set |= mask[lane] & 1 << lane;
    return set;
#endif
  }

  static FNN_INLINE bool any(Bits mask) { return which(mask) != 0; }

  static FNN_INLINE Longs near(Doubles times, double time, double window) {
    return (Doubles)((Longs)(times - time) & INT64_MAX) <= window;
  }

  static FNN_INLINE Bits within(const Times& times, double time, double window) {
    constexpr int64_t kEvenLane = 0xffffffff;
    return (Bits)((near(times.part[0], time, window) & kEvenLane) |
                  (near(times.part[Times::kParts - 1], time, window) & ~kEvenLane));
  }

  // Each thread has its own totals.
  static FNN_INLINE void add_total(int64_t* total, Bits counts) {
    Integer sum = 0;
    for (int lane = 0; lane < kWidth; ++lane) sum += counts[lane];
    *total += sum;
  }
};

using FloatLanes = SimdLanes<float, int32_t>;
using DoubleLanes = SimdLanes<double, int64_t>;

}  // namespace
}  // namespace fnn::cpu
