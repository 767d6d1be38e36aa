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
  // Runs of `grain` positions are left in the rows'
  // order. With a grain of 0 there are only leaves, for brute force.
  Forest(const Rows<T>& rows, const std::vector<Widths>& trees, int grain, const Kernel<T>& kernel,
         int threads) {
    const Batch batch{rows.z, rows.times, sizeof(T) == 8, 1, rows.rows, rows.units};
    // A split reads one unit of scattered rows. In a copy by columns, many more stay in the cache.
    int copied = 0;
    for (const Widths widths : trees) copied = std::max(copied, widths.live);
    if (!grain || rows.rows <= 2 * kCachedRows || copied > kMostCopiedUnits) copied = 0;
    T* columns = nullptr;
    memory_ = allocate([&](Arena& arena) {
      saplings_.clear();
      columns = arena.take<T>(size_t(copied) * rows.rows);
      for (const Widths widths : trees) {
        Tree<T> tree(arena, batch, widths.units, grain > 0);
        if (grain) tree.order = arena.take<int>(rows.rows);
        int32_t* keys = arena.take<int32_t>(grain ? rows.rows : 0);
        saplings_.push_back({tree, widths.live, grain, keys, copied ? columns : rows.z,
                             copied ? 1 : rows.units, copied ? rows.rows : 1});
      }
    });
    parallel_for(copied ? divide_up(rows.rows, kCachedRows) : 0, threads, [&](int64_t item, int) {
      const int64_t begin = item * kCachedRows, end = std::min<int64_t>(begin + kCachedRows, rows.rows);
      for (int unit = 0; unit < copied; ++unit) {
        for (int64_t row = begin; row < end; ++row) columns[int64_t{unit} * rows.rows + row] = rows.at(int(row), unit);
      }
    });
    for (const Sapling<T>& sapling : saplings_) {
      if (grain) std::iota(sapling.tree.order, sapling.tree.order + rows.rows, 0);
    }
    build(rows, kernel, grain && rows.rows * trees.size() >= kRowsWorthThreads ? threads : 1);
  }

  const Tree<T>& operator[](size_t number) const { return saplings_[number].tree; }

 private:
  static constexpr size_t kRowsWorthThreads = 512;
  static constexpr int kCachedRows = 4096;
  static constexpr int kMostCopiedUnits = 32;

  // The top levels are split one at a time, until there are enough small subtrees to share out.
  void build(const Rows<T>& rows, const Kernel<T>& kernel, int threads) const {
    const int trees = int(saplings_.size());
    const int whole = first_leaf_node(rows.rows) * kLeafRows;
    const auto for_each_node = [&](int span, auto work) {
      parallel_for(trees * (whole / span), threads, [&](int64_t item, int) {
        work(saplings_[item % trees], int(item / trees) * span);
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
    for (const Sapling<T>& sapling : saplings_) {
      for (int node = whole / span - 1; sapling.grain && node > 0; --node) {
        sapling.tree.enclose_children(node);
      }
    }
  }

  Memory memory_;
  std::vector<Sapling<T>> saplings_;
};

}  // namespace fnn::cpu
