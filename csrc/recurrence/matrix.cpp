#include "recurrence/matrix.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>
#include <numeric>

#include "cpu/threads.hpp"

namespace fnn::recurrence {
namespace {

constexpr int kBlocksPerThread = 8;  // Between two meetings of the threads.
constexpr int kTilesPerItem = 16;

// Adds up the threads' histograms. The points that no line holds are lines of length 1.
std::vector<int64_t> total(const std::vector<std::vector<int64_t>>& parts,
                           const std::vector<int64_t>& by_block) {
  int64_t points = std::reduce(by_block.begin(), by_block.end());
  std::vector<int64_t> lengths(parts[0].size());
  for (size_t length = 2; length < lengths.size(); ++length) {
    for (const auto& part : parts) lengths[length] += part[length];
    points -= lengths[length] * length;
  }
  lengths[1] = points;
  while (lengths.size() > 1 && !lengths.back()) lengths.pop_back();
  return lengths;
}

}  // namespace

Matrix::Matrix(const double* rows, const int64_t* first, int count, int units,
               const std::string& instruction_set, int threads)
    : kernels_(kernels_for(instruction_set)),
      count_(count),
      blocks_(count / kSide + 1),
      threads_(cpu::threads_for(0.5 * count * count * units, threads)),
      values_(size_t(blocks_) * units),
      first_(first, first + count) {
  first_.resize(blocks_ * kSide, count);
  for (size_t row = 0; row < first_.size(); ++row) {
    for (int unit = 0; unit < units; ++unit) {
      values_[row / kSide * units + unit].values[row % kSide] =
          row < size_t(count) ? rows[row * units + unit] : NAN;
    }
  }
  states_ = {values_[0].values, first_.data(), blocks_, units};
}

LineCounts Matrix::lines(double limit) const {
  // Threads share out the rows of a band to fill it, then its columns and diagonals.
  const int height = std::min(blocks_, kBlocksPerThread * threads_);
  const size_t width = blocks_ + 1;  // The last tile stays empty.
  std::vector<Tile> band(height * width);
  std::vector<Lines> columns(blocks_), diagonals(blocks_);
  std::vector<int64_t> above(blocks_), whole(blocks_);  // Points, for each block of rows.
  std::vector diagonal(threads_, std::vector<int64_t>(count_ + 2)), vertical = diagonal;

  for (int top = 0; top < blocks_; top += height) {
    const int bottom = std::min(top + height, blocks_);
    const auto by_rows = [&](auto work) {
      cpu::parallel_for(bottom - top, threads_, [&](int64_t item, int thread) {
        work(top + item, &band[item * width], thread);
      });
    };
    const auto by_strips = [&](auto work) {
      const int items = (blocks_ - top) / kTilesPerItem + 1;
      cpu::parallel_for(items, threads_, [&](int64_t item, int thread) {
        for (int block = top; block < bottom; ++block) {
          for (int t = item * kTilesPerItem; t < (item + 1) * kTilesPerItem; ++t) {
            work(block, &band[(block - top) * width], t, thread);
          }
        }
      });
    };
    by_rows([&](int block, Tile* tiles, int) {
      above[block] = kernels_.fill(states_, limit, block, tiles);
      whole[block] = 2 * above[block];  // Each tile has a mirror image, but for the first.
      for (const uint64_t row : tiles[block].rows) whole[block] -= std::popcount(row);
    });
    by_strips([&](int block, const Tile* tiles, int t, int thread) {
      if (top + t < block || top + t >= blocks_) return;
      kernels_.down(tiles[top + t], block, columns[top + t], vertical[thread].data());
    });
    by_rows([&](int block, Tile* tiles, int thread) {
      kernels_.across(tiles, block + 1, blocks_, columns[block], vertical[thread].data());
      above[block] -= kernels_.clip(states_, block, tiles);
    });
    by_strips([&](int block, const Tile* tiles, int t, int thread) {
      if (block + t >= blocks_) return;
      kernels_.slant(tiles[block + t], tiles[block + t + 1], block, diagonals[t],
                     diagonal[thread].data());
    });
  }
  return {total(diagonal, above), total(vertical, whole)};
}

int64_t Matrix::fill_above(double limit, int block, Tile* tiles) const {
  const int64_t points = kernels_.fill(states_, limit, block, tiles);
  return points - kernels_.clip(states_, block, tiles);
}

Shell Matrix::shell(double inner, double outer, int64_t stride) const {
  std::vector tiles(2 * threads_, std::vector<Tile>(blocks_));
  Shell shell;
  std::mutex adding;
  cpu::parallel_for(blocks_, threads_, [&](int64_t block, int thread) {
    Tile *nearer = tiles[2 * thread].data(), *near = tiles[2 * thread + 1].data();
    const int64_t below = fill_above(inner, block, nearer);
    const int64_t within = fill_above(outer, block, near) - below;
    std::vector<double> squares;
    int64_t skip = block % stride;
    for (int other = block; other < blocks_; ++other) {
      for (int r = 0; r < kSide; ++r) {
        for (uint64_t set = near[other].rows[r] ^ nearer[other].rows[r]; set; set &= set - 1) {
          if (skip--) continue;
          skip = stride - 1;
          squares.push_back(
              squared_distance(block * kSide + r, other * kSide + std::countr_zero(set)));
        }
      }
    }
    const std::lock_guard lock(adding);
    shell.below += below;
    shell.within += within;
    shell.squares.insert(shell.squares.end(), squares.begin(), squares.end());
  });
  return shell;
}

double Matrix::squared_distance(int first, int second) const {
  double sum = 0;
  for (size_t unit = 0, units = states_.units; unit < units; ++unit) {
    const double gap = values_[first / kSide * units + unit].values[first % kSide] -
                       values_[second / kSide * units + unit].values[second % kSide];
    sum += gap * gap;
  }
  return sum;
}

void Matrix::bin(double limit, const int64_t* edges, int size, int64_t* cells) const {
  std::vector tiles(threads_, std::vector<Tile>(blocks_));
  std::mutex adding;
  cpu::parallel_for(blocks_, threads_, [&](int64_t block, int thread) {
    fill_above(limit, block, tiles[thread].data());
    const std::lock_guard lock(adding);
    for (int row = block * kSide; row < std::min<int>(count_, (block + 1) * kSide); ++row) {
      const int64_t cell = std::upper_bound(edges, edges + size, row) - edges - 1;
      kernels_.bin(tiles[thread].data(), row, edges + cell, size - cell, cells + cell * (size + 1));
    }
  });
}

}  // namespace fnn::recurrence
