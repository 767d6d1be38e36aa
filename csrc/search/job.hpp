// One model's share of a request.
#pragma once

#include "request.hpp"
#include "search/common.hpp"

namespace fnn {

// Prefixes first..last, where prefix m holds units 0..m.
struct Span {
  int first;
  int last;
};

// A step is one prefix's list, or one unit's count. Only "paper" looks at two prefixes for a count.
FNN_ANYWHERE int step_count(const Batch& batch, const Request& request) {
  return request.counts ? batch.units - 1 : batch.units;
}

FNN_ANYWHERE bool compares_ranks(const Request& request) {
  return request.counts && request.criterion == Criterion::paper;
}

FNN_ANYWHERE Span prefixes_for(Span steps, const Request& request) {
  return {steps.first, steps.last + compares_ranks(request)};
}

template <class T>
struct Rows {
  const T* z;
  const double* times;  // Or null.
  int rows;
  int units;

  FNN_INLINE const T* row(int number) const { return z + int64_t{number} * units; }
  FNN_INLINE T at(int number, int unit) const { return row(number)[unit]; }
};

template <class T>
struct Job : Rows<T> {
  using Rows<T>::units;
  Request request;
  const T* far;

  FNN_INLINE Job(const Batch& batch, const Request& whole, int64_t model, const T* far)
      : Rows<T>{static_cast<const T*>(batch.z) + model * batch.rows * batch.units,
                batch.times ? batch.times + model * batch.rows : nullptr, batch.rows, batch.units},
        request(whole),
        far(far) {
    if (request.counts) {
      request.counts += model * units;
    } else {
      request.distances = static_cast<T*>(request.distances) + model * list_size();
      request.indices += model * list_size();
    }
  }

  FNN_INLINE int queries() const { return request.end - request.begin; }
  FNN_INLINE bool is_query(int row) const { return row >= request.begin && row < request.end; }
  FNN_INLINE int64_t list_size() const { return int64_t{units} * queries() * request.k; }

  FNN_INLINE void write_entry(int64_t entry, T distance, int64_t index) const {
    static_cast<T*>(request.distances)[entry] = distance;
    request.indices[entry] = index;
  }
};

// One row pair of `prefix_distances`.
template <class T>
FNN_INLINE void write_prefix_distances(const T* a, const T* b, int units, T* out) {
  T distance = 0;
  for (int unit = 0; unit < units; ++unit) {
    const T gap = a[unit] - b[unit];
    out[unit] = distance += gap * gap;
  }
}

}  // namespace fnn
