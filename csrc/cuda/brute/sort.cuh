// One warp sorts a list of any length, by Batcher's bitonic network. Runs of up to 256 keys are
// merged in registers, and only longer strides go through memory.
#pragma once

#include "cuda/warp.cuh"

namespace fnn::cuda {

// A lane holds eight keys in a row, so that the short gaps, which are the most common, need no
// shuffle. Places past the end of the list hold the largest key.
template <class K>
class KeyTile {
 public:
  static constexpr int kItems = 8, kKeys = kItems * kWarp;

  FNN_INLINE KeyTile(const K* keys, int size) {
    FNN_UNROLL
    for (int i = 0; i < kItems; ++i) items_[i] = place(i) < size ? keys[place(i)] : ~K(0);
  }

  FNN_INLINE void store(K* keys, int size) const {
    FNN_UNROLL
    for (int i = 0; i < kItems; ++i) {
      if (place(i) < size) keys[place(i)] = items_[i];
    }
  }

  // Sorts each bitonic run of this length: the first upwards, the next downwards, and so on.
  FNN_INLINE void merge(int run) {
#pragma unroll 1
    for (int gap = run / 2; gap >= kItems; gap /= 2) {
      const bool takes_lesser = !(place(0) & gap) == !(place(0) & run);
      FNN_UNROLL
      for (int i = 0; i < kItems; ++i) {
        const K theirs = from_lane(items_[i], own_lane() ^ gap / kItems);
        if ((theirs < items_[i]) == takes_lesser) items_[i] = theirs;
      }
    }
    FNN_UNROLL
    for (int gap = kItems / 2; gap > 0; gap /= 2) {
      if (gap >= run) continue;
      FNN_UNROLL
      for (int i = 0; i < kItems; ++i) {
        if (i & gap) continue;
        const K first = items_[i], second = items_[i | gap];
        const bool swap = (second < first) == !(place(i) & run);
        items_[i] = swap ? second : first;
        items_[i | gap] = swap ? first : second;
      }
    }
  }

 private:
  static FNN_INLINE int place(int item) { return own_lane() * kItems + item; }

  K items_[kItems];
};

// Orders the pairs that lie `gap` apart, or, if `mirrored`, that face each other in each stretch
// of 2 * gap. The lesser key always goes first, so a partner past the end can be left out.
template <class K>
FNN_INLINE void order_pairs(K* keys, int size, int gap, bool mirrored) {
  for (int pair = own_lane(); pair < size; pair += kWarp) {
    const int first = pair + (pair & -gap);
    const int second = first ^ (mirrored ? 2 * gap - 1 : gap);
    if (first >= size) break;
    if (second >= size) continue;
    const K one = keys[first], other = keys[second];
    keys[first] = lesser(one, other);
    keys[second] = greater(one, other);
  }
  __syncwarp();
}

template <class K>
FNN_INLINE void sort_keys(K* keys, int size) {
  constexpr int kTile = KeyTile<K>::kKeys;
  // After each round, runs of `span` keys are in order.
  for (int span = kTile; span == kTile || span < 2 * size; span *= 2) {
    for (int gap = span / 2; gap >= kTile; gap /= 2) order_pairs(keys, size, gap, gap == span / 2);
    for (int start = 0; start < size; start += kTile) {
      const int left = size - start;
      KeyTile<K> tile(keys + start, left);
      // A new tile needs every length of run that its keys reach; later ones are bitonic.
      const int longest = span == kTile ? lesser(2 * left - 1, kTile) : kTile;
#pragma unroll 1
      for (int run = span == kTile ? 2 : kTile; run <= longest; run *= 2) tile.merge(run);
      tile.store(keys + start, left);
    }
    __syncwarp();
  }
}

}  // namespace fnn::cuda
