// The size of the cloud in each prefix.
#pragma once

#include "search/criteria.hpp"

namespace fnn {

// Every back end adds row r into lane r % kMomentLanes and then folds the lanes in halves, so
// that all of them round alike.
constexpr int kMomentLanes = 256;

// Sums over one unit, measured from its first row: an offset then costs no precision.
struct Moments {
  double sum;
  double squares;

  FNN_INLINE void add(double shifted) { merge({shifted, shifted * shifted}); }

  FNN_INLINE void merge(const Moments& other) {
    sum += other.sum;
    squares += other.squares;
  }

  // The population variance times rows².
  FNN_INLINE double spread(double rows) const { return greater(rows * squares - sum * sum, 0.0); }
};

// Fills `far` for each prefix. Returns whether every distance is sure to be finite, which the
// search relies on: it marks excluded rows with infinity.
template <class T>
FNN_INLINE bool measure_prefixes(const Moments* moments, const Batch& batch, const Request& request,
                                 T* far) {
  const double rows = batch.rows;
  double spread = 0;
  double squares = 0;
  for (int unit = 0; unit < batch.units; ++unit) {
    spread += moments[unit].spread(rows);
    squares += moments[unit].squares;
    const double radius_squared = spread / ((unit + 1) * rows * rows);
    far[unit] = far_distance<T>(request.criterion, request.atol, radius_squared);
  }
  return squares < (sizeof(T) == 4 ? 4e37 : 1e290);
}

}  // namespace fnn
