// Thousands of small positive definite systems, on which LAPACK spends most of its time setting up.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

#include "cpu/threads.hpp"

namespace py = pybind11;

namespace {

using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;

// One entry of several systems, so that every step is the same vector operation on all of them.
constexpr int kLanes = 8;
using Lanes = std::array<double, kLanes>;

// Returns value - Σ a[i] b[i * stride].
Lanes less_products(Lanes value, const Lanes* a, const Lanes* b, int stride, int count) {
  for (int i = 0; i < count; ++i) {
    for (int lane = 0; lane < kLanes; ++lane) value[lane] -= a[i][lane] * b[i * stride][lane];
  }
  return value;
}

Lanes times(Lanes a, const Lanes& b) {
  for (int lane = 0; lane < kLanes; ++lane) a[lane] *= b[lane];
  return a;
}

// By L D Lᵀ. `a` ends with L D below its diagonal, 1 / D on it, and Lᵀ above it.
void solve(Lanes* a, Lanes* b, int size, int columns) {
  for (int i = 0; i < size; ++i) {
    Lanes* row = a + i * size;
    for (int j = 0; j <= i; ++j) {
      row[j] = less_products(row[j], row, a + j, size, j);
      if (j < i) a[j * size + i] = times(row[j], a[j * size + j]);
    }
    for (double& pivot : row[i]) pivot = 1 / pivot;
    for (int c = 0; c < columns; ++c) {
      b[i * columns + c] = times(less_products(b[i * columns + c], row, b + c, columns, i), row[i]);
    }
  }
  for (int i = size - 2; i >= 0; --i) {
    for (Lanes* x = b + i * columns; x < b + (i + 1) * columns; ++x) {
      *x = less_products(*x, a + i * size + i + 1, x + columns, columns, size - 1 - i);
    }
  }
}

// `matrices` is (systems, size, size), and `sides` (systems, size, columns).
Array solve_positive(const Array& matrices, const Array& sides, int threads) {
  if (sides.ndim() != 3 || matrices.size() != sides.shape(0) * sides.shape(1) * sides.shape(1)) {
    throw std::invalid_argument("the arrays do not fit each other");
  }
  const int64_t systems = sides.shape(0);
  const int size = int(sides.shape(1)), columns = int(sides.shape(2));
  Array solutions({systems, int64_t{size}, int64_t{columns}});
  double* out = solutions.mutable_data();
  threads = fnn::cpu::threads_for(double(sides.size()) * size, threads);
  std::vector scratch(threads, std::vector<Lanes>(size * (size + columns)));
  const auto solve_group = [&](int64_t group, int thread) {
    Lanes *a = scratch[thread].data(), *b = a + size * size;
    for (int lane = 0; lane < kLanes; ++lane) {
      const int64_t system = std::min(group * kLanes + lane, systems - 1);
      const double *matrix = matrices.data() + system * size * size,
                   *side = sides.data() + system * size * columns;
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j <= i; ++j) a[i * size + j][lane] = matrix[i * size + j];
      }
      for (int i = 0; i < size * columns; ++i) b[i][lane] = side[i];
    }
    solve(a, b, size, columns);
    for (int lane = 0; lane < kLanes && group * kLanes + lane < systems; ++lane) {
      double* solution = out + (group * kLanes + lane) * size * columns;
      for (int i = 0; i < size * columns; ++i) solution[i] = b[i][lane];
    }
  };
  {
    const py::gil_scoped_release unlocked;
    fnn::cpu::parallel_for((systems + kLanes - 1) / kLanes, threads, solve_group);
  }
  return solutions;
}

}  // namespace

void bind_solve(py::module_& module) { module.def("solve_positive", solve_positive); }
