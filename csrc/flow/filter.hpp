// An extended Kalman filter, which also carries the derivatives of its state by the weights.
//
// With its gains held fixed, those give each forecast's slope, and so a Gauss-Newton step on the
// likelihood: the prediction-error method.
#pragma once

#include "flow/network.hpp"

namespace fnn::flow {
namespace {

// Units have a variance of about 1.
constexpr double kAnchorVariance = 0.01;
constexpr double kMostVariance = 1;  // of all units together
constexpr double kSurprise = 16;     // a squared error, over its variance
constexpr double kMostWidening = 1000;

class Filter {
 public:
  Filter(const Model& model, const FilterJob& job)
      : job_(job),
        network_(model),
        units_(model.units),
        values_(model.values),
        size_(model.size),
        by_weights_(job.scratch),
        spare_(job.slopes ? job.scratch + units_ * size_ : nullptr) {}

  void run() {
    bool has_state = false, is_lost = false;
    for (int64_t t = 0; t < job_.steps; ++t) {
      const double* anchor = job_.anchors + t * units_;
      has_state &= !job_.breaks[t];
      if ((is_lost || !has_state) && !__builtin_isnan(anchor[0])) {
        start(t, anchor);
        has_state = true, is_lost = false;
      }
      if (!has_state) continue;
      network_.step(state_);
      network_.differentiate();
      copy(job_.states + t * units_, state_, units_);
      network_.store_jacobian(job_.jacobians + t * units_ * units_);

      double update[kMaxUnits] = {};
      bool is_surprised = false;
      store_covariance(2 * t);
      for (int j = 0; j < values_; ++j) is_surprised |= observe(t * values_ + j, j, update);
      store_covariance(2 * t + 1);
      copy(job_.updates + t * units_, update, units_);

      double astray = 0;
      for (int i = 0; i < units_; ++i) {
        const double offset = state_[i] + update[i] - anchor[i];
        astray += offset * offset;
      }
      is_lost |= is_surprised && astray > kMostVariance;
      is_lost |= !advance(update);
    }
  }

 private:
  void start(int64_t t, const double* anchor) {
    copy(state_, anchor, units_);
    network_.confine(state_);
    for (int i = 0; i < units_; ++i) {
      for (int j = 0; j < units_; ++j) covariance_[i][j] = (i == j) * kAnchorVariance;
    }
    const int square = units_ * units_;
    if (t) __builtin_memset(job_.jacobians + (t - 1) * square, 0, square * sizeof(double));
    if (job_.slopes) __builtin_memset(by_weights_, 0, units_ * size_ * sizeof(float));
  }

  // Takes in value `j` of a step, and tells whether it came as a surprise.
  bool observe(int64_t place, int j, double* update) {
    if (__builtin_isnan(job_.observed[place])) return false;
    const double* reading = network_.jacobian[units_ + j];
    double gain[kMaxUnits];
    for (int i = 0; i < units_; ++i) gain[i] = dot(covariance_[i], reading, units_);
    const double expected = network_.outputs[units_ + j] + dot(reading, update, units_);
    const double error = job_.errors[place] = job_.observed[place] - expected;
    const double variance = job_.variances[place] = job_.noise[j] + dot(gain, reading, units_);

    // Where the model is wrong, a filter that stayed sure of its state would never recover.
    const double excess = error * error / variance / kSurprise;
    const double widening = lesser(greater(excess, 1.0), kMostWidening);
    for (int i = 0; i < units_; ++i) {
      update[i] += gain[i] / variance * error;
      for (int k = 0; k < units_; ++k) {
        covariance_[i][k] = widening * (covariance_[i][k] - gain[i] * gain[k] / variance);
      }
    }
    if (job_.slopes) {
      float* slopes = job_.slopes + place * size_;
      network_.by_weights(units_ + j, slopes);
      add_through_state(slopes, reading);
      for (int i = 0; i < units_; ++i) {
        add_scaled<float>(by_weights_ + i * size_, -gain[i] / variance, slopes, size_);
      }
    }
    return excess > 1;
  }

  // Moves on by one step, and tells whether the state is still known.
  bool advance(const double* update) {
    const auto& jacobian = network_.jacobian;
    double moved[kMaxUnits][kMaxUnits], total = 0;
    for (int i = 0; i < units_; ++i) {
      state_[i] = network_.outputs[i] + dot(jacobian[i], update, units_);
      for (int k = 0; k < units_; ++k) moved[i][k] = dot(jacobian[i], covariance_[k], units_);
    }
    for (int i = 0; i < units_; ++i) {
      for (int k = 0; k <= i; ++k) {
        covariance_[i][k] = covariance_[k][i] = dot(moved[i], jacobian[k], units_);
      }
      total += covariance_[i][i] += job_.drift;
    }
    for (int i = 0; i < units_ && total > kMostVariance; ++i) {
      for (int k = 0; k < units_; ++k) covariance_[i][k] *= kMostVariance / total;
    }
    if (job_.slopes) {
      for (int i = 0; i < units_; ++i) {
        network_.by_weights(i, spare_ + i * size_);
        add_through_state(spare_ + i * size_, jacobian[i]);
      }
      float* const earlier = by_weights_;
      by_weights_ = spare_, spare_ = earlier;
    }
    return !network_.confine(state_) && total <= kMostVariance;
  }

  void add_through_state(float* slopes, const double* by_state) const {
    for (int i = 0; i < units_; ++i) {
      add_scaled<float>(slopes, by_state[i], by_weights_ + i * size_, size_);
    }
  }

  void store_covariance(int64_t place) const {
    for (int i = 0; i < units_; ++i) {
      copy(job_.covariances + (place * units_ + i) * units_, covariance_[i], units_);
    }
  }

  const FilterJob& job_;
  Network network_;
  int units_, values_, size_;
  float *by_weights_, *spare_;  // (units, size): the state's derivatives
  double state_[kMaxUnits], covariance_[kMaxUnits][kMaxUnits];
};

}  // namespace
}  // namespace fnn::flow
