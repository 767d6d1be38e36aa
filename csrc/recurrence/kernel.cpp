// Compiled once for each instruction set.
#include "recurrence/kernel.hpp"

#include "cpu/lanes.hpp"

namespace fnn::recurrence {
namespace {

using Lanes = cpu::DoubleLanes;
using Vector = Lanes::Vector;

FNN_INLINE uint64_t bits_below(int64_t count) {
  return count <= 0 ? 0 : count >= kSide ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

// Which of a block's states lie within the limit of one state.
FNN_INLINE uint64_t recurring(const double* state, const double* block, int units, double limit) {
  constexpr int kVectors = 8;
  uint64_t found = 0;
  for (int begin = 0; begin < kSide; begin += kVectors * Lanes::kWidth) {
    const auto square = [&](int unit, int vector) {
      const Vector* others = reinterpret_cast<const Vector*>(block + unit * kSide + begin);
      const Vector gap = state[unit * kSide] - others[vector];
      return gap * gap;
    };
    Vector sums[kVectors];
    FNN_UNROLL for (int v = 0; v < kVectors; ++v) sums[v] = square(0, v);
    for (int unit = 1; unit < units; ++unit) {
      FNN_UNROLL for (int v = 0; v < kVectors; ++v) sums[v] += square(unit, v);
    }
    uint64_t part = 0;
    FNN_UNROLL for (int v = 0; v < kVectors; ++v) {
      part |= uint64_t{Lanes::which(sums[v] <= limit)} << v * Lanes::kWidth;
    }
    found |= part << begin;
  }
  return found;
}

int64_t fill(const States& states, double limit, int block, Tile* tiles) {
  const int64_t size = int64_t{states.units} * kSide;
  const double* own = states.values + block * size;
  int64_t points = 0;
  for (int other = block; other < states.blocks; ++other) {
    uint64_t* rows = tiles[other].rows;
    for (int r = 0; r < kSide; ++r) {
      rows[r] = recurring(own + r, states.values + other * size, states.units, limit);
    }
    for (int r = 0; r < kSide; ++r) points += __builtin_popcountll(rows[r]);
  }
  return points;
}

int64_t clip(const States& states, int block, Tile* tiles) {
  const int64_t* first = states.first + block * kSide;
  int64_t points = 0;
  for (int other = block; other * kSide < first[kSide - 1]; ++other) {
    for (int r = 0; r < kSide; ++r) {
      const uint64_t inside = tiles[other].rows[r] & bits_below(first[r] - other * kSide);
      tiles[other].rows[r] ^= inside;
      points += __builtin_popcountll(inside);
    }
  }
  return points;
}

void down(const Tile& tile, int block, Lines& lines, int64_t* lengths) {
  uint64_t last = lines.last, open = lines.open;
  for (int r = 0; r < kSide; ++r) {
    const int now = block * kSide + r;
    const uint64_t goes_on = tile.rows[r] & last;
    for (uint64_t ended = open & ~goes_on; ended; ended &= ended - 1) {
      ++lengths[now - lines.since[__builtin_ctzll(ended)]];
    }
    for (uint64_t begun = goes_on & ~open; begun; begun &= begun - 1) {
      lines.since[__builtin_ctzll(begun)] = now - 1;
    }
    last = tile.rows[r];
    open = goes_on;
  }
  lines.last = last;
  lines.open = open;
}

// Swaps the off-diagonal quarters of ever smaller squares.
template <int kHalf = kSide / 2>
FNN_INLINE void transpose(Tile& tile, uint64_t low = 0xffffffff) {
  for (int corner = 0; corner < kSide; corner += 2 * kHalf) {
    for (int r = corner; r < corner + kHalf; ++r) {
      const uint64_t differs = (tile.rows[r] >> kHalf ^ tile.rows[r + kHalf]) & low;
      tile.rows[r] ^= differs << kHalf;
      tile.rows[r + kHalf] ^= differs;
    }
  }
  if constexpr (kHalf > 1) transpose<kHalf / 2>(tile, low ^ low << kHalf / 2);
}

void across(const Tile* tiles, int begin, int end, Lines& lines, int64_t* lengths) {
  for (int t = begin; t < end; ++t) {
    Tile turned = tiles[t];
    transpose(turned);
    down(turned, t, lines, lengths);
  }
}

void slant(const Tile& tile, const Tile& right, int block, Lines& lines, int64_t* lengths) {
  Tile upright;
  for (uint64_t r = 0; r < kSide; ++r) {
    upright.rows[r] = tile.rows[r] >> r | right.rows[r] << 1 << (kSide - 1 - r);
  }
  down(upright, block, lines, lengths);
}

void bin(const Tile* tiles, int row, const int64_t* edges, int count, int64_t* cells) {
  for (int cell = 0; cell < count; ++cell) {
    const int64_t begin = greater<int64_t>(edges[cell], row), end = edges[cell + 1];
    for (int64_t t = begin / kSide; begin < end && t * kSide < end; ++t) {
      const uint64_t inside = bits_below(end - t * kSide) & ~bits_below(begin - t * kSide);
      cells[cell] += __builtin_popcountll(tiles[t].rows[row % kSide] & inside);
    }
  }
}

}  // namespace

const Kernels FNN_KERNELS{fill, clip, across, down, slant, bin};

}  // namespace fnn::recurrence
