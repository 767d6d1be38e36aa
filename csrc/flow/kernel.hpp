// A learned map on a small state: what each instruction set's build of kernel.cpp offers.
#pragma once

#include <cstdint>

#include "cpu/dispatch.hpp"

namespace fnn::flow {

constexpr int kHidden = 24;
constexpr int kMaxUnits = 16;
constexpr int kMaxValues = 16;

// Two SiLU layers take a state to its change over one step, and to the values of that step.
struct Model {
  // Three matrices in a row, each with its biases last: (units + 1, kHidden), (kHidden + 1,
  // kHidden), and (units + values, kHidden + units + 1), which also reads the state itself.
  const double* weights;
  const double* box;  // (2, units): the lowest and the highest state
  int units;
  int values;
  int size;  // of `weights`
};

constexpr int weight_count(int units, int values) {
  return (units + kHidden + 2) * kHidden + (units + values) * (kHidden + units + 1);
}

struct RunJob {
  const double* start;  // (units)
  int64_t steps;
  double* states;     // (steps, units): before each step
  double* values;     // (steps, values)
  double* jacobians;  // (steps, units, units), or null
};

// NaN is a gap. Results are left as they are at the steps before the first anchor of a stretch.
struct FilterJob {
  const double* observed;  // (steps, values)
  const double* anchors;   // (steps, units): rough states, from which to start or start again
  const bool* breaks;      // (steps): whether a step does not follow the one before it
  const double* noise;     // (values): variances
  double drift;            // the variance that a step adds to each unit
  int64_t steps;
  double* states;       // (steps, units): given only earlier steps
  double* updates;      // (steps, units): what the step's own values add to that
  double* covariances;  // (steps, 2, units, units): before and after the update
  double* jacobians;    // (steps, units, units); zero where the next step starts again
  double* errors;       // (steps, values): each given the values before it
  double* variances;    // (steps, values): expected of those errors
  float* slopes;        // (steps, values, size), or null: of each forecast by each weight
  float* scratch;       // (2, units, size), if there are slopes
};

struct Kernels {
  void (*run)(const Model&, const RunJob&);
  void (*filter)(const Model&, const FilterJob&);
};

FNN_DECLARE_KERNELS

}  // namespace fnn::flow
