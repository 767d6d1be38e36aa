// Sweeps a recurrence matrix a few blocks of rows at a time, in memory linear in its side.
#pragma once

#include <string>
#include <vector>

#include "recurrence/kernel.hpp"

namespace fnn::recurrence {

// How many lines there are of each length: diagonal ones above the Theiler window, and vertical
// ones in the whole matrix, since a state that dwells recurs inside the window.
struct LineCounts {
  std::vector<int64_t> diagonal, vertical;
};

// The pairs between two limits: how many lie below, how many within, and some of the latter.
struct Shell {
  int64_t below = 0, within = 0;
  std::vector<double> squares;
};

// A limit is the largest squared distance that recurs.
class Matrix {
 public:
  // `rows` is (count, units), with NaN rows where lines break. `first` is as in States, and rises.
  Matrix(const double* rows, const int64_t* first, int count, int units,
         const std::string& instruction_set, int threads);

  LineCounts lines(double limit) const;

  // Lists the squared distance of every `stride`-th pair that recurs at `outer` but not at `inner`.
  Shell shell(double inner, double outer, int64_t stride) const;

  // Adds the points above the diagonal to (size, size) cells, which begin at these rows and
  // columns.
  void bin(double limit, const int64_t* edges, int size, int64_t* cells) const;

 private:
  struct alignas(64) Unit {
    double values[kSide];
  };

  // Fills one block's tiles with the points above the Theiler window, and counts them.
  int64_t fill_above(double limit, int block, Tile* tiles) const;
  double squared_distance(int first, int second) const;

  const Kernels& kernels_;
  int count_, blocks_, threads_;
  std::vector<Unit> values_;
  std::vector<int64_t> first_;
  States states_;
};

}  // namespace fnn::recurrence
