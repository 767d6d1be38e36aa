// Batcher's merge exchange. Its comparisons do not depend on the data, so all lanes sort at once.
#pragma once

#include "search/packet.hpp"

namespace fnn {

// Orders each lane by (distance, row).
template <class Lanes>
FNN_FUNCTION void sort_lanes(Column<Lanes, typename Lanes::Bits> distances,
                             Column<Lanes, typename Lanes::Vector> rows, int size) {
  const auto exchange = [&](int i, int j) {
    const auto first = distances[i], second = distances[j];
    const auto first_row = rows[i], second_row = rows[j];
    const auto swap = second < first + Lanes::ones(second_row < first_row);
    distances[i] = lesser(first, second);
    distances[j] = greater(first, second);
    rows[i] = swap ? second_row : first_row;
    rows[j] = swap ? first_row : second_row;
  };

  int top = 1;
  while (2 * top < size) top *= 2;
  for (int block = top; block > 0; block /= 2) {
    for (int reach = top, offset = 0, gap = block;; reach /= 2) {
      for (int start = offset; start + gap < size; start += 2 * block) {
        const int stop = lesser(start + block, size - gap);
        for (int i = start; i < stop; ++i) exchange(i, i + gap);
      }
      if (reach == block) break;
      gap = reach - block;
      offset = block;
    }
  }
}

}  // namespace fnn
