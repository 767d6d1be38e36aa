// Kernels that measure each model's cloud, and start its results.
#pragma once

#include "cuda/plan.cuh"

namespace fnn::cuda {

// A block for each unit of each model.
template <class T>
struct SumMoments {
  static constexpr int kMostThreads = kMomentLanes;
  Plan<T> plan;

  FNN_INLINE void operator()() const {
    __shared__ Moments lanes[kMomentLanes];
    const Job<T> job = plan.job(blockIdx.x / plan.batch.units);
    const int unit = blockIdx.x % job.units;
    const int lane = threadIdx.x;
    const double origin = job.at(0, unit);

    Moments own{0, 0};
    for (int row = lane; row < job.rows; row += kMomentLanes) own.add(job.at(row, unit) - origin);
    lanes[lane] = own;
    for (int half = kMomentLanes / 2; half > 0; half /= 2) {
      __syncthreads();
      if (lane < half) lanes[lane].merge(lanes[lane + half]);
    }
    if (lane == 0) plan.moments[blockIdx.x] = lanes[0];
  }
};

template <class T>
struct StartModel {
  Plan<T> plan;

  FNN_INLINE void operator()(int64_t model) const {
    const int64_t start = model * plan.batch.units;
    plan.usable[model] =
        measure_prefixes(plan.moments + start, plan.batch, plan.request, plan.far + start);
    for (int unit = 0; plan.request.counts && unit < plan.batch.units; ++unit) {
      plan.request.counts[start + unit] = 0;
    }
  }
};

// Blanks the lists of the models that will not be searched.
template <class T>
struct BlankList {
  Plan<T> plan;

  FNN_INLINE void operator()(int64_t list) const {
    const int64_t lists = int64_t{plan.batch.units} * plan.queries();
    if (plan.usable[list / lists]) return;
    const Job<T> job = plan.job(list / lists);
    for (int j = 0; j < job.request.k; ++j)
      job.write_entry(list % lists * job.request.k + j, NAN, -1);
  }
};

}  // namespace fnn::cuda
