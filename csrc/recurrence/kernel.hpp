// The recurrence matrix from its diagonal up, as tiles of 64 x 64 bits, and the lines in it.
#pragma once

#include <cstdint>

#include "cpu/dispatch.hpp"

namespace fnn::recurrence {

constexpr int kSide = 64;

// Bit c of rows[r] is set if state r of the tile's rows recurs at state c of its columns.
struct alignas(64) Tile {
  uint64_t rows[kSide];
};

// States in blocks of 64: values[(block * units + unit) * 64 + state]. A state of NaN recurs
// nowhere, so it ends every line. The last block ends with at least one.
struct States {
  const double* values;
  const int64_t* first;  // For each state, the first later one outside its Theiler window.
  int blocks, units;
};

// 64 parallel lines, met one cross-section at a time. Lone points, of which noise has many, are
// not followed: they are what the longer lines leave over.
struct Lines {
  uint64_t last = 0;  // The previous cross-section.
  uint64_t open = 0;  // Its points that had another before them.
  int32_t since[kSide];
};

// Each `lengths` is a histogram, to which lines are added as they end.
struct Kernels {
  // Fills tiles[block..blocks) for the rows of one block, and returns how many points they hold.
  // `limit` is the largest squared distance that recurs.
  int64_t (*fill)(const States&, double limit, int block, Tile* tiles);
  // Clears their points before each row's `first`, and returns how many those were.
  int64_t (*clip)(const States&, int block, Tile* tiles);
  // Follows the vertical lines on below the diagonal, in the mirror image of tiles[begin..end).
  void (*across)(const Tile* tiles, int begin, int end, Lines&, int64_t* lengths);
  // Follows the vertical lines through a tile of the given block of rows.
  void (*down)(const Tile&, int block, Lines&, int64_t* lengths);
  // Follows the diagonal lines that enter a tile at its top, into the tile on its right.
  void (*slant)(const Tile&, const Tile& right, int block, Lines&, int64_t* lengths);
  // Adds the points of one row of the tiles to the cells that begin at these columns.
  void (*bin)(const Tile* tiles, int row, const int64_t* edges, int count, int64_t* cells);
};

FNN_DECLARE_KERNELS;

}  // namespace fnn::recurrence
