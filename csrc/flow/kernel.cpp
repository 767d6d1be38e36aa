// Compiled once for each instruction set, with FNN_KERNELS naming the table that it defines.
#include "flow/kernel.hpp"

#include "flow/filter.hpp"

namespace fnn::flow {

static void run(const Model& model, const RunJob& job) {
  const int units = model.units;
  Network network(model);
  const double* next = job.start;
  for (int64_t t = 0; t < job.steps; ++t, next = network.outputs) {
    double* state = job.states + t * units;
    copy(state, next, units);
    network.confine(state);
    network.step(state);
    copy(job.values + t * model.values, network.outputs + units, model.values);
    if (!job.jacobians) continue;
    network.differentiate();
    network.store_jacobian(job.jacobians + t * units * units);
  }
}

static void filter(const Model& model, const FilterJob& job) { Filter(model, job).run(); }

const Kernels FNN_KERNELS{run, filter};

}  // namespace fnn::flow
