// One step of the map, and its derivatives by the state and by the weights.
#pragma once

#include "flow/kernel.hpp"
#include "search/common.hpp"

namespace fnn::flow {
namespace {

template <class T>
FNN_INLINE void add_scaled(T* __restrict sums, T factor, const T* __restrict terms, int count) {
  for (int i = 0; i < count; ++i) sums[i] += factor * terms[i];
}

FNN_INLINE double dot(const double* a, const double* b, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

FNN_INLINE void copy(double* to, const double* from, int count) {
  __builtin_memcpy(to, from, count * sizeof(double));
}

class Network {
 public:
  static constexpr int kMaxOutputs = kMaxUnits + kMaxValues;

  double outputs[kMaxOutputs];  // the next state, and then the values
  double jacobian[kMaxOutputs][kMaxUnits];

  explicit Network(const Model& model)
      : box_(model.box),
        units_(model.units),
        count_(model.units + model.values),
        width_(kHidden + model.units + 1),
        first_(model.weights),
        second_(first_ + (units_ + 1) * kHidden),
        last_(second_ + (kHidden + 1) * kHidden) {
    for (int i = 0; i < kHidden; ++i) {
      for (int j = 0; j < kHidden; ++j) transposed_[j][i] = second_[i * kHidden + j];
    }
    inner_[kHidden] = features_[kHidden + units_] = 1;
  }

  void step(const double* state) {
    copy(features_ + kHidden, state, units_);
    layer(first_, features_ + kHidden, units_ + 1, inner_, slopes_[0]);
    layer(second_, inner_, kHidden + 1, features_, slopes_[1]);
    for (int k = 0; k < count_; ++k) {
      outputs[k] = dot(last_ + k * width_, features_, width_) + (k < units_ ? state[k] : 0);
    }
  }

  // Fills `jacobian` for the latest step.
  void differentiate() {
    for (int k = 0; k < count_; ++k) {
      const double* row = last_ + k * width_;
      double sums[kHidden] = {};
      for (int j = 0; j < kHidden; ++j) {
        by_sums_[k][1][j] = row[j] * slopes_[1][j];
        add_scaled(sums, row[j] * slopes_[1][j], transposed_[j], kHidden);
      }
      for (int j = 0; j < kHidden; ++j) by_sums_[k][0][j] = sums[j] *= slopes_[0][j];
      for (int i = 0; i < units_; ++i) {
        jacobian[k][i] = dot(sums, first_ + i * kHidden, kHidden) + row[kHidden + i] + (i == k);
      }
    }
  }

  // Writes the derivatives of output `k` by all weights. It follows `differentiate`.
  void by_weights(int k, float* out) const {
    out = outer(features_ + kHidden, units_ + 1, by_sums_[k][0], out);
    out = outer(inner_, kHidden + 1, by_sums_[k][1], out);
    __builtin_memset(out, 0, count_ * width_ * sizeof(float));
    for (int j = 0; j < width_; ++j) out[k * width_ + j] = features_[j];
  }

  // Moves a state into the box, and tells whether it lay outside.
  bool confine(double* state) const {
    bool was_outside = false;
    for (int i = 0; i < units_; ++i) {
      if (state[i] > box_[i] && state[i] < box_[units_ + i]) continue;
      state[i] = box_[state[i] > box_[i] ? units_ + i : i];
      was_outside = true;
    }
    return was_outside;
  }

  void store_jacobian(double* out) const {
    for (int i = 0; i < units_; ++i) copy(out + i * units_, jacobian[i], units_);
  }

 private:
  static void layer(const double* weights, const double* inputs, int count, double* out,
                    double* slopes) {
    double sums[kHidden] = {};
    for (int i = 0; i < count; ++i) add_scaled(sums, inputs[i], weights + i * kHidden, kHidden);
    for (int j = 0; j < kHidden; ++j) slopes[j] = __builtin_exp(-sums[j]);
    for (int j = 0; j < kHidden; ++j) {
      const double gate = 1 / (1 + slopes[j]);
      out[j] = sums[j] * gate;
      slopes[j] = gate + out[j] * (1 - gate);
    }
  }

  static float* outer(const double* inputs, int count, const float* __restrict factors,
                      float* __restrict out) {
    for (int i = 0; i < count; ++i, out += kHidden) {
      for (int j = 0; j < kHidden; ++j) out[j] = float(inputs[i]) * factors[j];
    }
    return out;
  }

  const double* box_;
  int units_, count_, width_;
  const double *first_, *second_, *last_;
  double transposed_[kHidden][kHidden];
  double inner_[kHidden + 1], features_[kHidden + kMaxUnits + 1];
  double slopes_[2][kHidden];
  float by_sums_[kMaxOutputs][2][kHidden];  // of each output, by each layer's sums
};

}  // namespace
}  // namespace fnn::flow
