// Orders rows as a k-d tree whose nodes are those of search/tree.hpp, and fills that tree.
#pragma once

#include "cpu/kernel.hpp"
#include "cpu/lanes.hpp"

namespace fnn::cpu {
namespace {

// Integers that are ordered as the floats are. The map is its own inverse.
FNN_INLINE int32_t flip_negative(int32_t bits) { return bits ^ ((bits >> 31) & INT32_MAX); }
FNN_INLINE int32_t key_of(float value) { return flip_negative(__builtin_bit_cast(int32_t, value)); }
FNN_INLINE float value_of(int32_t key) { return __builtin_bit_cast(float, flip_negative(key)); }

// The `wanted` smallest keys are those up to `key`, but for the last `surplus` that equal it.
struct Cut {
  int32_t key;
  int surplus;
};

// By counting, which vectorises where quickselect does not.
FNN_INLINE Cut cut_after(const int32_t* keys, int size, int wanted) {
  constexpr int kInterpolations = 8;  // After these the keys are too uneven, so it bisects.
  int32_t low = INT32_MAX, high = INT32_MIN;
  for (int i = 0; i < size; ++i) {
    low = lesser(low, keys[i]);
    high = greater(high, keys[i]);
  }
  int below = 0, through = size;  // The numbers of keys under `low`, and up to `high`.
  for (int pass = 0; through > wanted && low < high; ++pass) {
    const float share = (wanted - below - 0.5f) / (through - below - 1);
    const int32_t guess = pass < kInterpolations
                              ? key_of(value_of(low) + share * (value_of(high) - value_of(low)))
                              : low / 2 + high / 2;
    const int32_t pivot = greater(low, lesser(guess, high - 1));
    // Differences wrap round, so that the least and the greatest mark the pivot's neighbours.
    uint32_t least = UINT32_MAX, most = 0;
    int above = 0;
    for (int i = 0; i < size; ++i) {
      const uint32_t gap = uint32_t(pivot) - uint32_t(keys[i]);
      least = lesser(least, gap);
      most = greater(most, gap);
      above += keys[i] > pivot;
    }
    const bool enough = size - above >= wanted;
    high = enough ? int32_t(pivot - least) : high;
    through = enough ? size - above : through;
    low = enough ? low : int32_t(pivot - most);
    below = enough ? below : size - above;
  }
  return {high, through - wanted};
}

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
  constexpr int kSampleRows = 16;
  const int samples = lesser(size, kSampleRows);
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
  const int units = sapling.tree.units;
  const Axis<T> axis = widest_axis(rows, units, order, size, __builtin_ctz(half) % units);
  const T* values = rows.z + axis.unit;
  for (int64_t i = 0, stride = rows.units; i < size; ++i) {
    const T value = values[order[i] * stride];
    keys[i] = key_of(sizeof(T) == 4 ? value : float((value - axis.origin) * axis.scale));
  }

  const Cut cut = cut_after(keys, size, half);
  for (int i = size - 1, surplus = cut.surplus; surplus > 0; --i) {
    const bool tied = keys[i] == cut.key;
    keys[i] += tied;
    surplus -= tied;
  }
  int64_t first = 0;  // The second child's rows gather where the keys were.
  for (int64_t i = 0; i < size; ++i) {
    const bool goes_first = keys[i] <= cut.key;
    order[first] = keys[i - first] = order[i];
    first += goes_first;
  }
  __builtin_memcpy(order + half, keys, (size - half) * sizeof(int));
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
