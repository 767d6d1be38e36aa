// Weighted least squares, from weighted sums of each row's products.
#pragma once

#include <algorithm>

namespace fnn::simplex {

// Each x is a 1 and then columns of unit variance.
// The terms are the lower triangle of x xᵀ, row by row, and then y x for each outcome y.
struct NormalEquations {
  int size;
  int outcomes;

  static int triangle(int rows) { return rows * (rows + 1) / 2; }
  int terms() const { return triangle(size) + outcomes * size; }

  void write_terms(const double* x, const double* y, double* out) const {
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j) *out++ = x[i] * x[j];
    }
    for (int t = 0; t < outcomes; ++t) {
      for (int i = 0; i < size; ++i) *out++ = y[t] * x[i];
    }
  }

  // By L D Lᵀ, in place. A column that adds nothing to those before it gets a coefficient of zero.
  void solve(double* sums, double* coefficients) const {
    constexpr double kNothing = 1e-13;
    const double weight = sums[0];
    const auto at = [&](int i, int j) -> double& { return sums[triangle(i) + j]; };
    for (int i = 0; i < size; ++i) {
      double pivot = at(i, i);
      for (int j = 0; j < i; ++j) {
        for (int m = 0; m < j; ++m) at(i, j) -= at(i, m) * at(j, m);
      }
      for (int j = 0; j < i; ++j) {
        const double factor = at(i, j) * at(j, j);
        pivot -= factor * at(i, j);
        at(i, j) = factor;
      }
      at(i, i) =
          pivot > kNothing * std::max(at(i, i), weight) ? 1 / pivot : 0;  // D is kept inverted.
    }
    for (int t = 0; t < outcomes; ++t) {
      double* x =
          std::copy_n(sums + triangle(size) + t * size, size, coefficients + t * size) - size;
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j < i; ++j) x[i] -= at(i, j) * x[j];
      }
      for (int i = size - 1; i >= 0; --i) {
        x[i] *= at(i, i);
        for (int j = i + 1; j < size; ++j) x[i] -= at(j, i) * x[j];
      }
    }
  }
};

}  // namespace fnn::simplex
