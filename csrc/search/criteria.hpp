// When a neighbour is false. `V` is a scalar or a SIMD vector of squared distances:
//   before  to a neighbour found in the first m - 1 units
//   after   to that same neighbour in the first m units
//   rank    to the neighbour of the same rank among those found in the first m units
#pragma once

#include "request.hpp"
#include "search/common.hpp"

namespace fnn {

// Kennel, Brown and Abarbanel (1992). `far` is atol² R²(m - 1).
template <class V, class T>
FNN_INLINE auto false_by_kennel(V before, V after, T rtol_squared, T far) {
  return (after - before > rtol_squared * before) | (after > far);
}

// The paper's formula as printed. `far` is atol² R²(m).
template <class V, class T>
FNN_INLINE auto false_by_paper(V after, V rank, T rtol, T far) {
  return ((after - rank >= rtol * rank) & (after > rank)) | (rank >= far);
}

// Gilpin's code. `far` is atol R(m - 1), which is not squared.
template <class V, class T>
FNN_INLINE auto false_by_gilpin(V before, V after, T rtol_squared, T far) {
  const V floor = V{} + T(1e-14);
  return false_by_kennel(greater(before, floor), greater(after, floor), rtol_squared, far);
}

// `far` for a prefix of the given R², rounded so that comparing in T agrees with float64.
template <class T>
FNN_INLINE T far_distance(Criterion criterion, double atol, double radius_squared) {
  const double far =
      criterion == Criterion::gilpin ? atol * sqrt(radius_squared) : atol * atol * radius_squared;
  const T nearest = T(far);
  const bool up = criterion == Criterion::paper;
  if (up ? nearest < far : nearest > far) return T(nextafterf(nearest, up ? INFINITY : -INFINITY));
  return nearest;
}

}  // namespace fnn
