// Rounds a finished tree to its grid.
#pragma once

#include "cpu/plan.hpp"

namespace fnn::cpu {

// Returns the grid's memory. It stays empty where it would not pay.
template <class T>
[[nodiscard]] Memory fill_grid(Grid<T>& grid, const Rows<T>& rows,
                               const std::vector<Moments>& moments, const Tree<T>& tree, int live,
                               int threads) {
  grid.scale = T(grid_scale(moments, live, rows.rows));
  if (grid.scale == 0) return {};
  for (int unit = 0; unit < live; ++unit) {
    grid.centres[unit] = T(rows.at(0, unit) + moments[unit].sum / rows.rows);
  }
  Memory memory = allocate([&](Arena& arena) {
    grid.cells = arena.take<LeafValues<int16_t>>(size_t(tree.leaves) * live);
    grid.boxes = arena.take<uint32_t>(2 * size_t(tree.first_leaf) * live);
  });
  constexpr int kRun = 256;
  const int nodes = 2 * tree.first_leaf;
  parallel_for(divide_up(nodes, kRun), threads, [&, grid](int64_t item, int) {
    const int begin = int(item) * kRun;
    for (int node = std::max(begin, 1); node < std::min(begin + kRun, nodes); ++node) {
      const int leaf = node - tree.first_leaf;
      for (int unit = 0; unit < live; ++unit) {
        const auto [low, high] = tree.box(node)[unit];
        grid.boxes[int64_t{node} * live + unit] = grid.sides(low, high, unit);
        if (leaf < 0 || leaf >= tree.leaves) continue;
        std::ranges::transform(tree.leaf(leaf)[unit].value,
                               grid.cells[int64_t{leaf} * live + unit].value,
                               [&](T value) { return grid.cell(value, unit); });
      }
    }
  });
  return memory;
}

}  // namespace fnn::cpu
