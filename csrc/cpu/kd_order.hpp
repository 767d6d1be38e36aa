// Orders rows as a k-d tree whose nodes are those of search/tree.hpp, and fills that tree.
#pragma once

#include "cpu/kernel.hpp"
#include "cpu/order.hpp"

namespace fnn::cpu {
namespace {

template <class T>
struct Axis {
  int unit;
  T origin;  // With `scale`, brings a float64 unit into float32's range.
  T scale;
};

// Judged from a sample. If that shows no spread, `otherwise` is taken.
template <class T>
FNN_INLINE Axis<T> widest_axis(const Rows<T>& rows, int units, const int* order, int size,
                               int otherwise) {
  constexpr int kFewestRows = 16, kSampleRows = 64;
  const int samples = greater(lesser(size, kFewestRows), lesser(size / 8, kSampleRows));
  const int step = size / samples;
  const T* sample[kSampleRows];
  for (int i = 0; i < samples; ++i) sample[i] = rows.row(order[i * step]);
  int best = otherwise;
  T widest = 0;
  for (int unit = 0; unit < units && units > 1; ++unit) {
    T sum = 0, squares = 0;
    for (int i = 1; i < samples; ++i) {
      const T shifted = sample[i][unit] - sample[0][unit];
      sum += shifted;
      squares += shifted * shifted;
    }
    const T spread = squares - sum * (sum / T(samples));
    best = spread > widest ? unit : best;
    widest = greater(spread, widest);
  }
  const T reach = units > 1 ? T(sqrt(double(widest))) : T(fabs(double(sample[1][0] - *sample[0])));
  if (sizeof(T) == 4) return {best, 0, 1};
  return {best, sample[0][best], reach > 1e-300 ? 1 / reach : 1};
}

// Brings the first child's rows to the front. Both children keep their rows ascending, so equal
// values split by row number, which lets a search skip tied rows that cannot win.
template <class T>
void split(const Rows<T>& rows, const Sapling<T>& sapling, int begin, int half) {
  const int size = lesser(2 * half, rows.rows - begin);
  if (size <= half || half < sapling.grain) return;
  int* order = sapling.tree.order + begin;
  int32_t* keys = sapling.keys + begin;
  const int units = sapling.live;
  const Axis<T> axis = widest_axis(rows, units, order, size, __builtin_ctz(half) % units);
  const T* values = sapling.source.values + axis.unit * sapling.source.unit_step;
  for (int64_t i = 0, stride = sapling.source.row_step; i < size; ++i) {
    const T value = values[order[i] * stride];
    keys[i] = key_of(float(sizeof(T) == 4 ? value : (value - axis.origin) * axis.scale));
  }

  const int32_t last = cut_after(keys, size, half);
  // The second child's rows gather where the keys were.
  sift(keys, size, last,
       [&](int64_t i, int64_t first) { order[first] = keys[i - first] = order[i]; });
  __builtin_memcpy(order + half, keys, (size - half) * sizeof(int));
}

// Rows in spatial order are scattered in memory, so they are asked for a little ahead.
template <class T>
FNN_INLINE void prefetch_row(const Rows<T>& rows, const Tree<T>& tree, int position) {
  if (!tree.order || position >= rows.rows) return;
  const T* row = rows.row(tree.order[position]);
  __builtin_prefetch(row);
  __builtin_prefetch(row + tree.units - 1);
}

// Splits all the way down from a node of `span` positions, and fills the tree up to that node.
template <class T>
void grow(const Rows<T>& rows, const Sapling<T>& sapling, int begin, int span) {
  const Tree<T>& tree = sapling.tree;
  const int end = lesser(begin + span, rows.rows);
  for (int half = span / 2; tree.order && half >= sapling.grain; half /= 2) {
    for (int start = begin; start < end; start += 2 * half) split(rows, sapling, start, half);
  }
  for (int leaf = begin / kLeafRows; leaf * kLeafRows < end; ++leaf) {
    for (int slot = 0; slot < kLeafRows; ++slot) {
      const int ahead = (leaf + 1) * kLeafRows + slot;
      if (ahead < end) prefetch_row(rows, tree, ahead);  // Later rows are another thread's.
      tree.place(rows, leaf * kLeafRows + slot, sapling.grain >= kLeafRows);
    }
  }
  if (!tree.first_leaf) return;
  int first = tree.first_leaf + begin / kLeafRows, count = span / kLeafRows;
  for (int i = 0; i < count; ++i) tree.enclose_leaf(rows, first + i - tree.first_leaf);
  while (count > 1) {
    first /= 2, count /= 2;
    for (int i = 0; i < count; ++i) tree.enclose_children(first + i);
  }
}

}  // namespace
}  // namespace fnn::cpu
