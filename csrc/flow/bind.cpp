// The bindings behind fnnfast/flows/model.py.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "cpu/threads.hpp"
#include "flow/kernel.hpp"

namespace py = pybind11;
using namespace fnn::flow;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Doubles = Array<double>;

void require(bool condition) {
  if (!condition) throw std::invalid_argument("the arrays do not fit each other");
}

template <class T = double>
Array<T> filled(const std::vector<int64_t>& shape, T value = NAN) {
  Array<T> array(shape);
  std::fill_n(array.mutable_data(), array.size(), value);
  return array;
}

// A saved model's arrays end up here, so every size is checked.
Model checked(const Doubles& weights, const Doubles& box, int64_t values) {
  const int64_t units = box.size() / 2;
  require(0 < units && units <= kMaxUnits && 0 < values && values <= kMaxValues);
  require(weights.size() == weight_count(units, values));
  return {weights.data(), box.data(), int(units), int(values), int(weights.size())};
}

py::tuple run(const Doubles& weights, const Doubles& box, int values, const Doubles& starts,
              int64_t steps, bool with_jacobians, const std::string& set, int threads) {
  const Model model = checked(weights, box, values);
  const int64_t runs = starts.shape(0), units = model.units;
  require(starts.size() == runs * units);
  Doubles states({runs, steps, units}), results({runs, steps, int64_t{values}});
  Doubles jacobians({runs * with_jacobians, steps, units, units});
  double *to_states = states.mutable_data(), *to_values = results.mutable_data();
  double* to_jacobians = jacobians.mutable_data();
  const Kernels& kernels = kernels_for(set);
  const auto run_one = [&](int64_t i, int) {
    const int64_t first = i * steps;
    kernels.run(model, {starts.data() + i * units, steps, to_states + first * units,
                        to_values + first * values,
                        with_jacobians ? to_jacobians + first * units * units : nullptr});
  };
  {
    const py::gil_scoped_release unlocked;
    const double products = double(runs) * steps * model.size;
    fnn::cpu::parallel_for(runs, fnn::cpu::threads_for(products, threads), run_one);
  }
  return py::make_tuple(states, results, jacobians);
}

py::tuple filter(const Doubles& weights, const Doubles& box, const Doubles& noise, double drift,
                 const Doubles& observed, const Doubles& anchors, const Array<bool>& breaks,
                 bool with_slopes, const std::string& set) {
  const Model model = checked(weights, box, noise.size());
  const int64_t steps = breaks.size(), units = model.units, values = model.values;
  require(observed.size() == steps * values && anchors.size() == steps * units);
  Doubles states = filled({steps, units}), updates = filled({steps, units});
  Doubles covariances = filled({steps, 2, units, units});
  Doubles jacobians = filled({steps, units, units});
  Doubles errors = filled({steps, values}), variances = filled({steps, values});
  Array<float> slopes = filled({steps * with_slopes, values, model.size}, 0.f);
  std::vector<float> scratch(2 * units * model.size);
  const FilterJob job{observed.data(),
                      anchors.data(),
                      breaks.data(),
                      noise.data(),
                      drift,
                      steps,
                      states.mutable_data(),
                      updates.mutable_data(),
                      covariances.mutable_data(),
                      jacobians.mutable_data(),
                      errors.mutable_data(),
                      variances.mutable_data(),
                      with_slopes ? slopes.mutable_data() : nullptr,
                      scratch.data()};
  const Kernels& kernels = kernels_for(set);
  {
    const py::gil_scoped_release unlocked;
    kernels.filter(model, job);
  }
  return py::make_tuple(states, updates, covariances, jacobians, errors, variances, slopes);
}

}  // namespace

void bind_flow(py::module_& module) {
  module.attr("flow_hidden") = kHidden;
  module.attr("flow_max_units") = kMaxUnits;
  module.attr("flow_max_values") = kMaxValues;
  module.def("flow_run", run);
  module.def("flow_filter", filter);
}
