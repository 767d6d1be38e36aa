// Sweeps a recurrence matrix a few blocks of rows at a time, in memory linear in its side.
#pragma once

#include <string>
#include <vector>

#include "recurrence/kernel.hpp"

namespace fnn::recurrence {

// How many lines there are of each length, above the main diagonal. Since the matrix is
// symmetric, its horizontal lines there stand for the vertical ones below.
struct LineCounts {
  std::vector<int64_t> diagonal, vertical;
};

class Matrix {
 public:
  // `rows` is (count, units), with NaN rows where lines break. The rest is as in States.
  Matrix(const double* rows, const int64_t* first, int count, int units, double limit,
         const std::string& instruction_set, int threads);

  LineCounts lines() const;

  // Adds the points above the diagonal to (size, size) cells, whose rows and columns begin at
  // edges.
  void bin(const int64_t* edges, int size, int64_t* cells) const;

 private:
  struct alignas(64) Unit {
    double values[kSide];
  };

  const Kernels& kernels_;
  int count_, blocks_, threads_;
  std::vector<Unit> values_;
  std::vector<int64_t> first_;
  States states_;
};

}  // namespace fnn::recurrence
