// Rows packed into leaves, under a complete binary tree of bounding boxes. Any order of the rows
// gives the same results; a spatial one lets the search skip most leaves.
#pragma once

#include "search/job.hpp"

namespace fnn {

constexpr int kLeafRows = 32;

FNN_ANYWHERE int first_leaf_node(int rows) {
  int node = 1;
  while (node * kLeafRows < rows) node *= 2;
  return node;
}

// One value for each row of a leaf. Row numbers are held as T, to share lanes with distances.
template <class T>
struct alignas(16) LeafValues {
  T value[kLeafRows];

  // For a `start` that keeps the alignment, so that a GPU loads four values at once.
  FNN_INLINE const T* from(int start) const {
    return static_cast<const T*>(__builtin_assume_aligned(value + start, 16));
  }
};

template <class T>
struct Node {
  T lowest_row;  // Infinite in an empty node.
  T split;       // A query above this in `split_unit` is nearer to the second child.
  int split_unit;
};

template <class T>
struct alignas(2 * sizeof(T)) Interval {
  T low;
  T high;

  FNN_INLINE Interval with(Interval other) const {
    return {lesser(low, other.low), greater(high, other.high)};
  }
};

// Rounding is monotonic, so this makes a box no farther than any row inside it.
template <class Lanes, class V>
FNN_INLINE V gap_to(V point, V low, V high) {
  return point - Lanes::min(Lanes::max(point, low), high);
}

template <class T>
struct Tree {
  int units;
  int leaves;
  int first_leaf;  // The root is node 1, node n has children 2n and 2n + 1; 0 means no boxes.
  bool has_times;

  int* order;                  // The row at each position, or null for the rows' own order.
  LeafValues<T>* coordinates;  // (leaves, units)
  LeafValues<T>* rows;         // Ascending within a leaf.
  LeafValues<double>* times;
  Node<T>* nodes;
  Interval<T>* boxes;         // (nodes, units)
  Interval<double>* periods;  // Each node's first and last time.

  // `order` is left for the caller to set.
  FNN_ANYWHERE Tree(Arena& arena, const Batch& batch, int units, bool spatial)
      : units(units),
        leaves(divide_up(batch.rows, kLeafRows)),
        first_leaf(spatial ? first_leaf_node(batch.rows) : 0),
        has_times(batch.times),
        order() {
    coordinates = arena.take<LeafValues<T>>(size_t(leaves) * units);
    rows = arena.take<LeafValues<T>>(leaves);
    times = arena.take<LeafValues<double>>(batch.times ? leaves : 0);
    nodes = arena.take<Node<T>>(2 * first_leaf);
    boxes = arena.take<Interval<T>>(2 * size_t(first_leaf) * units);
    periods = arena.take<Interval<double>>(batch.times ? 2 * first_leaf : 0);
  }

  FNN_INLINE int row_at(int position) const { return order ? order[position] : position; }
  FNN_INLINE LeafValues<T>* leaf(int number) const { return coordinates + int64_t{number} * units; }
  FNN_INLINE Interval<T>* box(int node) const { return boxes + int64_t{node} * units; }

  // Whether some Theiler window can hold all of a node's rows.
  FNN_INLINE bool fits_window(int node, double theiler) const {
    return periods[node].high - periods[node].low - 2 * theiler <= 0;
  }

  // Copies in the row at `position`, or, past the last row, a point at infinity.
  FNN_INLINE void place(const Rows<T>& from, int position, bool leaf_ascends = false) const {
    const int number = position / kLeafRows;
    const bool real = position < from.rows;
    const int row = real ? row_at(position) : 0;
    int slot = position % kLeafRows;
    if (real && order && !leaf_ascends) {
      const int start = position - slot;
      const int stop = lesser(start + kLeafRows, from.rows);
      slot = 0;
      for (int other = start; other < stop; ++other) slot += order[other] < row;
    }
    rows[number].value[slot] = real ? T(row) : infinity<T>();
    if (has_times) times[number].value[slot] = from.times[row];
    for (int unit = 0; unit < units; ++unit) {
      leaf(number)[unit].value[slot] = real ? from.at(row, unit) : infinity<T>();
    }
  }

  // For every number below `first_leaf`, once the rows are placed.
  FNN_INLINE void enclose_leaf(const Rows<T>& from, int number) const {
    const int node = first_leaf + number;
    const int count = lesser(from.rows - number * kLeafRows, kLeafRows);
    nodes[node] = {count > 0 ? rows[number].value[0] : infinity<T>(), 0, 0};
    for (int unit = 0; unit < units; ++unit) {
      Interval<T> range{infinity<T>(), -infinity<T>()};
      for (int slot = 0; slot < count; ++slot) {
        const T value = leaf(number)[unit].value[slot];
        range = range.with({value, value});
      }
      box(node)[unit] = range;
    }
    if (!has_times) return;
    constexpr double kEver = infinity<double>();
    Interval<double> period{kEver, -kEver};
    bool unknown = false;  // A NaN is in no window.
    for (int slot = 0; slot < count; ++slot) {
      const double time = times[number].value[slot];
      period = period.with({time, time});
      unknown |= time != time;
    }
    periods[node] = unknown ? Interval<double>{-kEver, kEver} : period;
  }

  FNN_INLINE void enclose_children(int node) const {
    const int child = 2 * node;
    Node<T> parent{lesser(nodes[child].lowest_row, nodes[child + 1].lowest_row), infinity<T>(), 0};
    T widest = 0;
    for (int unit = 0; unit < units; ++unit) {
      const Interval<T> first = box(child)[unit];
      const Interval<T> second = box(child + 1)[unit];
      box(node)[unit] = first.with(second);
      const T apart = (second.low - first.low) + (second.high - first.high);
      if (apart > widest) {
        widest = apart;
        parent.split = first.high / 2 + second.low / 2;
        parent.split_unit = unit;
      }
    }
    nodes[node] = parent;
    if (has_times) periods[node] = periods[child].with(periods[child + 1]);
  }
};

// "paper" compares each prefix with the next. Where those lie in different passes, either the
// first pass searches both, or each leaves its side here, as (queries, k).
template <class T>
struct Seam {
  T* lifted = nullptr;  // From the pass that ends here: its neighbours' distances in one more unit.
  T* ranks = nullptr;   // From the pass that starts here: its own distances.
};

// A search of some prefixes in one tree.
template <class T>
struct Pass {
  Span prefixes;
  Tree<T> tree;
  const int* queries;  // Their positions in the tree, or null if those run from request.begin.
  Seam<T> before = {}, after = {};
};

}  // namespace fnn
