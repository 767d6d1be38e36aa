// Builds trees over one set of rows, on several threads.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "cpu/kernel.hpp"
#include "cpu/memory.hpp"
#include "cpu/threads.hpp"

namespace fnn::cpu {

// How many leading units a tree holds, and how many of those are large enough to split on.
struct Widths {
  int units;
  int live;
};

template <class T>
class Forest {
 public:
  // Runs of `grain` positions are left in the rows' order. With a grain of 0 there are only leaves,
  // for brute force.
  Forest(const Rows<T>& rows, const std::vector<Widths>& trees, int grain, const Kernel<T>& kernel,
         int threads) {
    const Batch batch{rows.z, rows.times, sizeof(T) == 8, 1, rows.rows, rows.units};
    int live = 0;
    for (const Widths widths : trees) live = std::max(live, widths.live);
    const Columns columns(rows, grain ? live : 0, threads);
    std::vector<Sapling<T>> saplings;
    memory_ = allocate([&](Arena& arena) {
      saplings.clear();
      for (const Widths widths : trees) {
        Tree<T> tree(arena, batch, widths.units, grain > 0);
        if (grain) tree.order = arena.take<int>(rows.rows);
        int32_t* keys = arena.take<int32_t>(grain ? rows.rows : 0);
        saplings.push_back({tree, widths.live, grain, keys, columns.layout});
      }
    });
    for (const Sapling<T>& sapling : saplings) {
      trees_.push_back(sapling.tree);
      if (grain) std::iota(sapling.tree.order, sapling.tree.order + rows.rows, 0);
    }
    build(rows, saplings, kernel,
          grain && rows.rows * trees.size() >= kRowsWorthThreads ? threads : 1);
  }

  const Tree<T>& operator[](size_t number) const { return trees_[number]; }

 private:
  static constexpr size_t kRowsWorthThreads = 512;
  static constexpr int kCachedRows = 4096;

  // A split reads one unit of scattered rows. In a copy by columns, many more stay in the cache.
  struct Columns {
    static constexpr int kMostUnits = 32;
    Layout<T> layout;
    Memory memory;

    Columns(const Rows<T>& rows, int units, int threads) : layout{rows.z, rows.units, 1} {
      const int64_t length = rows.rows;
      if (units == 0 || units > kMostUnits || length <= 2 * kCachedRows) return;
      T* copy = nullptr;
      memory = allocate([&](Arena& arena) { copy = arena.take<T>(units * length); });
      parallel_for(divide_up(rows.rows, kCachedRows), threads, [&](int64_t item, int) {
        const int begin = int(item) * kCachedRows, end = std::min(begin + kCachedRows, rows.rows);
        for (int unit = 0; unit < units; ++unit) {
          for (int row = begin; row < end; ++row) copy[unit * length + row] = rows.at(row, unit);
        }
      });
      layout = {copy, 1, length};
    }
  };

  // The top levels are split one at a time, until there are enough small subtrees to share out.
  static void build(const Rows<T>& rows, const std::vector<Sapling<T>>& saplings,
                    const Kernel<T>& kernel, int threads) {
    const int trees = int(saplings.size());
    const int whole = first_leaf_node(rows.rows) * kLeafRows;
    const auto for_each_node = [&](int span, auto work) {
      parallel_for(trees * (whole / span), threads, [&](int64_t item, int) {
        work(saplings[item % trees], int(item / trees) * span);
      });
    };
    const int share = std::clamp(rows.rows * trees / threads, 256, kCachedRows);
    int span = whole;
    for (; span > share; span /= 2) {
      for_each_node(span, [&](const Sapling<T>& sapling, int begin) {
        if (sapling.grain) kernel.split(rows, sapling, begin, span / 2);
      });
    }
    for_each_node(span, [&](const Sapling<T>& sapling, int begin) {
      kernel.grow(rows, sapling, begin, span);
    });
    for (const Sapling<T>& sapling : saplings) {
      for (int node = whole / span - 1; sapling.grain && node > 0; --node) {
        sapling.tree.enclose_children(node);
      }
    }
  }

  Memory memory_;
  std::vector<Tree<T>> trees_;
};

}  // namespace fnn::cpu
