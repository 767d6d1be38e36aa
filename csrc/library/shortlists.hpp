// Two ways to hold a query's k best (distance, row) so far. Each starts full of missing
// neighbours, which come after any real one.
#pragma once

#include "cpu/lanes.hpp"

namespace fnn::library {
namespace {

template <class T>
struct Neighbor {
  T distance = largest<T>();
  T row = infinity<T>();

  FNN_INLINE bool operator<(const Neighbor& other) const {
    return (distance < other.distance) | ((distance == other.distance) & (row < other.row));
  }

  FNN_INLINE void write(T& distance_out, int64_t& index_out) const {
    const bool found = row < infinity<T>();
    distance_out = found ? distance : infinity<T>();
    index_out = found ? int64_t(row) : -1;
  }
};

// For small k: kept in order by an insertion that has no branch. Ranks run down the vectors and
// then across the lanes, so that moving all by one rank shuffles only one vector.
template <class Lanes>
class SortedList {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  using Bits = typename Lanes::Bits;
  static constexpr int kMostVectors = 24;

 public:
  static constexpr int kLargestK = kMostVectors * Lanes::kWidth;

  struct Shape {
    int k, vectors, last_vector, last_lane;

    FNN_INLINE explicit Shape(int k)
        : k(k),
          vectors(divide_up(k, Lanes::kWidth)),
          last_vector((k - 1) % vectors),
          last_lane((k - 1) / vectors) {}
  };

  FNN_INLINE void start(Shape shape, T*, int64_t*) {
    const Neighbor<T> missing;
    for (int v = 0; v < shape.vectors; ++v) {
      part_[v] = {Lanes::splat(missing.distance), Lanes::splat(missing.row)};
    }
  }

  FNN_INLINE void insert(Shape shape, Neighbor<T> neighbor) {
    const V distance = Lanes::splat(neighbor.distance), row = Lanes::splat(neighbor.row);
    const auto precedes = [&](const Part& part) {
      return Lanes::bits(distance) < Lanes::bits(part.distance) + Lanes::ones(row < part.row);
    };
    // Each rank that the newcomer precedes takes the later of it and the rank before.
    const auto later = [&](const Part& part, Bits preceded) {
      return Part{Lanes::max(part.distance, distance), preceded ? part.row : row};
    };
    const Part last = later(part_[shape.vectors - 1], precedes(part_[shape.vectors - 1]));
    Part incoming{Lanes::shift(last.distance, distance), Lanes::shift(last.row, row)};
    for (int v = 0; v < shape.vectors; ++v) {
      const Part held = part_[v];
      const Bits preceded = precedes(held);
      part_[v] = {Lanes::min(held.distance, incoming.distance), preceded ? incoming.row : held.row};
      incoming = later(held, preceded);
    }
  }

  FNN_INLINE Neighbor<T> last(Shape shape) const { return at(shape.last_vector, shape.last_lane); }

  FNN_INLINE void finish(Shape shape, T* distances, int64_t* indices) const {
    for (int rank = 0, v = 0, lane = 0; rank < shape.k; ++rank) {
      at(v, lane).write(distances[rank], indices[rank]);
      if (++v == shape.vectors) v = 0, ++lane;
    }
  }

 private:
  struct Part {
    V distance;
    V row;
  };

  FNN_INLINE Neighbor<T> at(int v, int lane) const {
    return {part_[v].distance[lane], part_[v].row[lane]};
  }

  Part part_[kMostVectors + 1];  // An odd size spreads the lists over the cache's sets.
};

// For large k: a heap with the last on top, held in the query's part of the result.
template <class Lanes>
class Heap {
  using T = typename Lanes::Real;

 public:
  using Shape = int;

  FNN_INLINE void start(int k, T* distances, int64_t* indices) {
    distances_ = distances;
    indices_ = indices;
    for (int i = 0; i < k; ++i) set(i, {});
  }

  FNN_INLINE void insert(int k, Neighbor<T> neighbor) {
    if (neighbor < at(0)) replace_top(k, neighbor);
  }

  FNN_INLINE Neighbor<T> last(int) const { return at(0); }

  FNN_INLINE void finish(int k, T* distances, int64_t* indices) {
    while (k-- > 0) {
      const Neighbor<T> top = at(0);
      replace_top(k, at(k));
      top.write(distances[k], indices[k]);
    }
  }

 private:
  FNN_INLINE Neighbor<T> at(int i) const {
    return {distances_[i], T(__builtin_bit_cast(double, indices_[i]))};
  }

  FNN_INLINE void set(int i, Neighbor<T> neighbor) {
    distances_[i] = neighbor.distance;
    indices_[i] = __builtin_bit_cast(int64_t, double(neighbor.row));
  }

  FNN_INLINE void replace_top(int size, Neighbor<T> neighbor) {
    int hole = 0;
    for (int child = 1; child < size; hole = child, child = 2 * hole + 1) {
      if (child + 1 < size) child += at(child) < at(child + 1);
      if (!(neighbor < at(child))) break;
      set(hole, at(child));
    }
    set(hole, neighbor);
  }

  T* distances_;
  int64_t* indices_;
};

}  // namespace
}  // namespace fnn::library
