// A tree's leaves and boxes rounded to 16 bits. Where a query must test many of them, this form
// takes half of the loads and arithmetic.
#pragma once

#include "search/tree.hpp"

namespace fnn::cpu {

template <class T>
struct Grid {
  static constexpr int kMostUnits = 32;
  static constexpr int16_t kEdge = INT16_MAX;

  LeafValues<int16_t>* cells = nullptr;  // (leaves, live units), or null for no grid.
  uint32_t* boxes = nullptr;             // (nodes, live units), as `sides`.
  T scale = 0;
  T centres[kMostUnits] = {};

  // Two cells are never over 2 farther apart than their values are, times the scale.
  FNN_INLINE int16_t cell(T value, int unit) const {
    return int16_t(greater<T>(lesser<T>((value - centres[unit]) * scale, kEdge), -kEdge));
  }

  // In two halves, how far a range lies from each edge. A point's gap to it is then whichever
  // half of their difference is positive.
  FNN_INLINE uint32_t sides(T low, T high, int unit) const {
    return uint32_t(kEdge + cell(low, unit)) | uint32_t(kEdge - cell(high, unit)) << 16;
  }
};

}  // namespace fnn::cpu
