// Kernels that measure each model's cloud, and start its results.
#pragma once

#include "cuda/brute/columns.cuh"
#include "cuda/each.cuh"

namespace fnn::cuda {

// A block sums the moments of each unit of each model. Those are few and slow, so the rest of the
// GPU copies the columns meanwhile.
template <class T>
struct MeasureAndCopy {
  static constexpr int kMostThreads = kMomentLanes, kLeastResident = 0;
  Problem<T> problem;
  Columns<T> columns;

  FNN_INLINE void operator()() const {
    const int64_t summing = problem.batch.models * problem.batch.units;
    if (blockIdx.x < summing) return sum_moments();
    const int64_t item = (blockIdx.x - summing) * kMostThreads + threadIdx.x;
    const int64_t model = item / columns.length;
    if (model < problem.batch.models) {
      columns.copy(problem.job(model), model, int(item % columns.length));
    }
  }

  FNN_INLINE void sum_moments() const {
    __shared__ Moments lanes[kMomentLanes];
    const Job<T> job = problem.job(blockIdx.x / problem.batch.units);
    const int unit = blockIdx.x % job.units;
    const int lane = threadIdx.x;
    const double origin = job.at(0, unit);

    Moments own{0, 0};
#pragma unroll 16
    for (int row = lane; row < job.rows; row += kMomentLanes) own.add(job.at(row, unit) - origin);
    lanes[lane] = own;
    for (int half = kMomentLanes / 2; half > 0; half /= 2) {
      __syncthreads();
      if (lane < half) lanes[lane].merge(lanes[lane + half]);
    }
    if (lane == 0) problem.moments[blockIdx.x] = lanes[0];
  }
};

template <class T>
struct StartModel {
  Problem<T> problem;

  FNN_INLINE void operator()(int64_t model) const {
    const Batch& batch = problem.batch;
    const Request& request = problem.request;
    const int64_t start = model * batch.units;
    problem.usable[model] =
        measure_prefixes(problem.moments + start, batch, request, problem.far + start);
    problem.visits[model] = 0;
    if (model == 0) *problem.tasks_taken = 0;
    for (int unit = 0; request.counts && unit < batch.units; ++unit) {
      request.counts[start + unit] = 0;
    }
  }
};

// Blanks the lists of the models that will not be searched.
template <class T>
struct BlankList {
  Problem<T> problem;

  FNN_INLINE void operator()(int64_t list) const {
    const int64_t lists = int64_t{problem.batch.units} * problem.queries();
    if (problem.usable[list / lists]) return;
    const Job<T> job = problem.job(list / lists);
    for (int j = 0; j < job.request.k; ++j)
      job.write_entry(list % lists * job.request.k + j, NAN, -1);
  }
};

template <class T>
void start_models(const Problem<T>& problem, const Columns<T>& columns, void* stream) {
  const int64_t models = problem.batch.models, units = models * problem.batch.units;
  const int64_t copying =
      problem.tries_brute ? divide_up<int64_t>(models * columns.length, kMomentLanes) : 0;
  launch(MeasureAndCopy<T>{problem, columns}, units + copying, kMomentLanes, stream);
  for_each(models, StartModel<T>{problem}, stream);
  if (!problem.request.counts) for_each(units * problem.queries(), BlankList<T>{problem}, stream);
}

}  // namespace fnn::cuda
