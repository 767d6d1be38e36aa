// Quick tests of which nodes and leaves may improve a packet's nearest rows. None misses one that
// does. They read the first `live` units alone, which never overstates a distance. The prefixes
// from there on then share one test, against the last one's bound.
#pragma once

#include "cpu/grid.hpp"
#include "cpu/leaf.hpp"
#include "search/traverse.hpp"

namespace fnn::cpu {
namespace {

template <class Lanes>
struct FloatScreen {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  using Bits = typename Lanes::Bits;

  const Packet<Lanes>& packet;
  V* const loose;  // For each prefix that is tested.
  const int live;
  const int first = lesser(packet.prefixes.first, live - 1);

  FNN_INLINE int bound_of(int m) const { return m + 1 < live ? m : packet.prefixes.last - 1; }

  // Widens the bounds by more than rough and exact distances can differ, even by flushing to zero.
  FNN_INLINE void follow_bounds() const {
    constexpr T kUlp = sizeof(T) == 4 ? FLT_EPSILON : DBL_EPSILON;
    constexpr T kTiny = sizeof(T) == 4 ? FLT_MIN : DBL_MIN;
    for (int m = first; m < live; ++m) {
      const V bound = Lanes::from_bits(packet.bound[bound_of(m)]);
      loose[m] = bound * (1 + 4 * live * kUlp) + 4 * live * kTiny;
    }
  }

  // For each of `kNodes` nodes in a row, a bit for each lane that it may improve.
  template <int kNodes>
  FNN_INLINE uint64_t needing(int node) const {
    const Tree<T>& tree = packet.tree;
    const Interval<T>* boxes = tree.box(node);
    V distance[kNodes] = {};
    Bits needed[kNodes] = {};
    if (kNodes == 1) distance[0] = barred_by_time(packet, node);
    for (int m = 0; m < live; ++m) {
      FNN_UNROLL
      for (int i = 0; i < kNodes; ++i) {
        const Interval<T> range = boxes[i * tree.units + m];
        const V gap =
            gap_to<Lanes, V>(packet.query[m], Lanes::splat(range.low), Lanes::splat(range.high));
        distance[i] += gap * gap;
      }
      if (m < first) continue;
      FNN_UNROLL
      for (int i = 0; i < kNodes; ++i) {
        const Bits limit = packet.limit(bound_of(m), tree.nodes[node + i].lowest_row);
        needed[i] |= Lanes::bits(distance[i]) < limit;
      }
    }
    uint64_t lanes = 0;
    FNN_UNROLL
    for (int i = 0; i < kNodes; ++i) {
      lanes |= uint64_t{Lanes::which(needed[i])} << i * Lanes::kWidth;
    }
    return lanes;
  }

  FNN_INLINE bool may_improve(int leaf, int lane) const {
    const LeafValues<T>* coordinates = packet.tree.leaf(leaf);
    LeafDistances<Lanes> distances;
    Bits near{};
    for (int m = 0; m < first; ++m) {
      distances.add_unit_roughly(coordinates[m], packet.query[m][lane]);
    }
    for (int m = first; m < live; ++m) {
      distances.add_unit_roughly(coordinates[m], packet.query[m][lane]);
      near |= distances.least() <= loose[m][lane];
    }
    return Lanes::any(near);
  }
};

#ifndef __AVX2__
constexpr bool kHasGridScreen = false;
#else
constexpr bool kHasGridScreen = true;

// The same tests on the grid. A square keeps only its upper 16 bits, and sums stop at the grid's
// edge, so a distance can only come out too low.
template <class Lanes>
class GridScreen {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  static constexpr int kParts = divide_up(Lanes::kWidth, 8);
  static constexpr uint32_t kTwice = 0x10001;  // A load can broadcast 32 bits, but not 16.

 public:
  // Whether rounding loses little beside the packet's bounds.
  static FNN_INLINE bool suits(const FloatScreen<Lanes>& exact, const Grid<T>& grid) {
    const V bounds = Lanes::from_bits(exact.packet.bound[exact.bound_of(exact.first)]);
    return grid.cells && Lanes::any(bounds * to_cells(grid) > 64);
  }

  FNN_INLINE GridScreen(const FloatScreen<Lanes>& exact, const Grid<T>& grid)
      : exact_(exact), grid_(grid), first_(exact.first), live_(exact.live) {
    for (int m = 0; m < live_; ++m) {
      for (int lane = 0; lane < 8 * kParts; ++lane) {
        const T value = exact.packet.query[m][lane % Lanes::kWidth];
        cells_[m][lane] = uint16_t(grid.cell(value, m)) * kTwice;
        sides_[m][lane] = grid.sides(value, value, m);
      }
    }
  }

  FNN_INLINE void follow_bounds() {
    exact_.follow_bounds();
    for (int m = first_; m < live_; ++m) {
      const V cells = Lanes::min(exact_.loose[m] * to_cells(grid_) + 2, Lanes::splat(grid_.kEdge));
      for (int lane = 0; lane < 8 * kParts; ++lane) {
        bounds_[m][lane] = int32_t(cells[lane % Lanes::kWidth]) * kTwice;
      }
    }
  }

  template <int kNodes>
  FNN_INLINE uint64_t needing(int node) const {
    const uint32_t* boxes = grid_.boxes + int64_t{node} * live_;
    uint64_t lanes = 0;
    for (int part = 0; part < kParts; ++part) {
      __m256i sums[kNodes] = {}, far[kNodes];
      for (__m256i& each : far) each = _mm256_set1_epi16(-1);
      const auto add_unit = [&](int m) {
        FNN_UNROLL
        for (int i = 0; i < kNodes; ++i) {
          const __m256i box = _mm256_set1_epi32(boxes[i * live_ + m]);
          const __m256i gap = _mm256_subs_epu16(box, load(sides_[m], part));
          sums[i] = _mm256_adds_epu16(sums[i], _mm256_mulhi_epu16(gap, gap));
        }
      };
      for (int m = 0; m < first_; ++m) add_unit(m);
      for (int m = first_; m < live_; ++m) {
        add_unit(m);
        FNN_UNROLL
        for (int i = 0; i < kNodes; ++i) {
          const __m256i both = _mm256_adds_epu16(sums[i], _mm256_slli_epi32(sums[i], 16));
          const __m256i capped = _mm256_min_epu16(both, _mm256_set1_epi16(grid_.kEdge));
          far[i] &= _mm256_cmpgt_epi16(capped, load(bounds_[m], part));
        }
      }
      FNN_UNROLL
      for (int i = 0; i < kNodes; ++i) {
        const Slots near =
            ~_mm256_movemask_ps((__m256)far[i]) & first_slots(lesser(Lanes::kWidth, 8));
        lanes |= uint64_t{near} << (i * Lanes::kWidth + 8 * part);
      }
    }
    return lanes;
  }

  FNN_INLINE bool may_improve(int leaf, int lane) const {
    const LeafValues<int16_t>* cells = grid_.cells + int64_t{leaf} * live_;
    __m256i sums[2] = {}, far = _mm256_set1_epi16(-1);
    const auto add_unit = [&](int m) {
      FNN_UNROLL
      for (int half = 0; half < 2; ++half) {
        const __m256i own = _mm256_set1_epi32(cells_[m][lane]);
        const __m256i gap = _mm256_subs_epi16(own, load(cells[m].value, half));
        sums[half] = _mm256_adds_epi16(sums[half], _mm256_mulhi_epi16(gap, gap));
      }
    };
    for (int m = 0; m < first_; ++m) add_unit(m);
    for (int m = first_; m < live_; ++m) {
      add_unit(m);
      const __m256i least = _mm256_min_epi16(sums[0], sums[1]);
      far &= _mm256_cmpgt_epi16(least, _mm256_set1_epi32(bounds_[m][lane]));
    }
    return _mm256_movemask_epi8(far) != -1;
  }

 private:
  // For a squared distance. The extra 1%, with the 2 in a bound, covers the cells' rounding.
  static FNN_INLINE T to_cells(const Grid<T>& grid) {
    return grid.scale * grid.scale * T(1.01 / 65536);
  }

  static FNN_INLINE __m256i load(const void* values, int part) {
    return _mm256_load_si256(static_cast<const __m256i*>(values) + part);
  }

  const FloatScreen<Lanes>& exact_;
  const Grid<T>& grid_;
  const int first_, live_;
  using PerLane = uint32_t[Grid<T>::kMostUnits][8 * kParts];
  alignas(32) PerLane cells_, sides_, bounds_;
};
#endif

}  // namespace
}  // namespace fnn::cpu
