// A neighbour as one integer: its distance's bits, then its row. Distances are never negative, so
// keys are ordered as neighbours are, ties included.
#pragma once

#include <type_traits>

#include "cuda/warp.cuh"
#include "search/criteria.hpp"
#include "search/job.hpp"

namespace fnn::cuda {

template <class T>
using Word = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <class T>
using Key = std::conditional_t<sizeof(T) == 4, uint64_t, __uint128_t>;

template <class T>
FNN_INLINE Key<T> key_of(T distance, int row) {
  return Key<T>(reinterpret<Word<T>>(distance)) << 32 | uint32_t(row);
}

template <class T>
FNN_INLINE T distance_of(Key<T> key) {
  return reinterpret<T>(Word<T>(key >> 32));
}

template <class K>
FNN_INLINE int row_of(K key) {
  return int(uint32_t(key));
}

// The sign, the exponent and the leading digits.
template <class T>
FNN_INLINE uint32_t top_bits(T value) {
  return uint32_t(reinterpret<Word<T>>(value) >> (8 * sizeof(T) - 32));
}

// Whether unit m + 1 shows a neighbour of row `own` in prefix m to be false. Only "paper" reads
// `rank`, the distance to the neighbour of the same rank in prefix m + 1.
template <class T>
FNN_INLINE bool is_false(const Job<T>& job, int m, int own, Key<T> neighbor, T rank) {
  const Request& request = job.request;
  const T before = distance_of<T>(neighbor);
  const T after = before + square(job.at(own, m + 1) - job.at(row_of(neighbor), m + 1));
  if (compares_ranks(request)) return false_by_paper(after, rank, T(request.rtol), job.far[m + 1]);
  const T rtol_squared = T(square(request.rtol));
  return request.criterion == Criterion::gilpin
             ? false_by_gilpin(before, after, rtol_squared, job.far[m])
             : false_by_kennel(before, after, rtol_squared, job.far[m]);
}

// Entry `j` of row `own`'s list in prefix m. A neighbour at infinity is a missing one.
template <class T>
FNN_INLINE void write_neighbor(const Job<T>& job, int m, int own, int j, Key<T> neighbor) {
  const int64_t list = int64_t{m} * job.queries() + (own - job.request.begin);
  const T distance = distance_of<T>(neighbor);
  job.write_entry(list * job.request.k + j, distance,
                  distance < infinity<T>() ? row_of(neighbor) : -1);
}

}  // namespace fnn::cuda
