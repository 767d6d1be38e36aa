// Brute force for k = 1, over rows in their own order. Nearer rows turn up too often to branch on,
// so the scan notes only the chunk that came nearest, and the row is found in it afterwards.
#pragma once

#include "cpu/leaf.hpp"
#include "search/traverse.hpp"

namespace fnn::cpu {
namespace {

template <class Lanes>
class ChunkSearch {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  static constexpr int kVectors = Lanes::kChunk / Lanes::kWidth;

 public:
  static constexpr bool kNotesAll = true;

  FNN_INLINE explicit ChunkSearch(const Packet<Lanes>& packet)
      : packet_(packet), least_(packet.bound.start), where_(packet.bound_row.start) {}

  FNN_INLINE void run() {
    for (int leaf = 0; leaf < packet_.tree.leaves; ++leaf) {
      scan_leaf(packet_, *this, leaf, packet_.prefixes.last);
    }
    for (int lane = 0; lane < Lanes::kWidth; ++lane) find_rows(lane);
  }

  FNN_INLINE void note(int m, T first_row, V least) const {
    const auto before = least_[m], now = Lanes::bits(least);
    where_[m] = now < before ? Lanes::splat(first_row) : where_[m];  // A tie keeps the earlier.
    least_[m] = lesser(now, before);
  }

  FNN_INLINE void finish_leaf(int) const {}

 private:
  FNN_INLINE void find_rows(int lane) const {
    V distance[kVectors] = {};
    for (int m = packet_.prefixes.first, chunk = -1, units = 0; m < packet_.prefixes.last; ++m) {
      if (where_[m][lane] == infinity<T>()) return;  // Every row is in the window.
      const int start = int(where_[m][lane]);
      if (start != chunk) {
        chunk = start, units = 0;
        for (V& part : distance) part = V{};
      }
      const LeafValues<T>* coordinates = packet_.tree.leaf(start / kLeafRows);
      for (; units <= m; ++units) {
        const V* values = vectors<Lanes>(coordinates[units]) + start % kLeafRows / Lanes::kWidth;
        FNN_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          const V gap = packet_.query[units][lane] - values[v];
          distance[v] += gap * gap;
        }
      }
      Slots tied = 0;
      FNN_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        tied |= Lanes::which(Lanes::bits(distance[v]) == least_[m][lane]) << v * Lanes::kWidth;
      }
      while (is_barred(start + __builtin_ctz(tied), lane)) tied &= tied - 1;
      where_[m][lane] = T(start + __builtin_ctz(tied));
    }
  }

  FNN_INLINE bool is_barred(int row, int lane) const {
    const Job<T>& job = packet_.job;
    return T(row) == packet_.row[lane] ||
           (job.times &&
            __builtin_fabs(job.times[row] - packet_.time[lane]) <= job.request.theiler);
  }

  const Packet<Lanes>& packet_;
  typename Lanes::Bits* const least_;
  V* const where_;
};

}  // namespace
}  // namespace fnn::cpu
