// Runs a request on the GPU. All models of a batch share every launch.
#include "cuda/cuda.hpp"
#include "cuda/forest.cuh"
#include "cuda/measure.cuh"
#include "search/k_nearest.hpp"
#include "search/nearest.hpp"
#include "search/traverse.hpp"
#include "search/weigh.hpp"

namespace fnn::cuda {
namespace {

// A block takes one packet and pass at a time, and each of its warps a share of the leaves.
template <class T, bool kNearestOnly>
struct SearchPackets {
  using Lanes = WarpLanes<T>;
  using Collector = std::conditional_t<kNearestOnly, Nearest<Lanes>, KNearest<Lanes>>;
  static constexpr int kMostThreads = kNearestOnly ? kWarp * Plan<T>::kMostParts : kWarp;
  Plan<T> plan;

  FNN_INLINE Workspace<Lanes> workspace(int part) const {
    Arena arena(plan.workspaces + (int64_t{blockIdx.x} * plan.parts + part) * plan.workspace_bytes);
    return {arena, Lanes::thread(), plan.batch, plan.request, plan.widest_pass()};
  }

  FNN_INLINE void operator()() const {
    const Share share{int(threadIdx.x / kWarp), plan.parts};
    for (int64_t task = blockIdx.x; task < plan.tasks(); task += gridDim.x) {
      const int64_t model = task / plan.packets % plan.batch.models;
      if (!plan.usable[model]) continue;
      // The last passes take longest, so they start first.
      const int number = plan.passes - 1 - int(task / plan.packets / plan.batch.models);
      const Job<T> job = plan.job(model);
      const Pass<T> pass = plan.pass(model, number);
      const Packet<Lanes> packet(workspace(share.part), job, pass, int(task % plan.packets));
      Collector collector(packet);
      if (plan.spatial) {
        traverse_tree(packet, share,
                      [&](int leaf, Need need) { scan_leaf(packet, collector, leaf, need.depth); });
      } else {
        traverse_all(packet, collector, share);
      }
      if constexpr (kNearestOnly) {
        __syncthreads();
        for (int part = 1; share.part == 0 && part < share.parts; ++part) {
          collector.merge(workspace(part));
        }
        __syncthreads();
      }
      if (share.part == 0) collector.report();
    }
  }
};

template <class T>
struct Weigh {
  Plan<T> plan;

  FNN_INLINE void operator()(int64_t) const { weigh(plan.job(0), plan.moments, plan.usable[0]); }
};

template <class T>
struct WriteDistances {
  Batch batch;
  T* out;

  FNN_INLINE void operator()(int64_t pair) const {
    const T* z = static_cast<const T*>(batch.z);
    const int64_t a = pair / batch.rows;
    const int64_t b = a - a % batch.rows + pair % batch.rows;
    write_prefix_distances(z + a * batch.units, z + b * batch.units, batch.units,
                           out + pair * batch.units);
  }
};

template <class T>
void run(const Plan<T>& plan, void* stream) {
  const Batch& batch = plan.batch;
  launch(SumMoments<T>{plan}, batch.models * batch.units, kMomentLanes, stream);
  for_each(batch.models, StartModel<T>{plan}, stream);
  if (plan.queries() == 0) return;
  if (!plan.request.counts) {
    for_each(batch.models * batch.units * plan.queries(), BlankList<T>{plan}, stream);
  }
  build_forest(plan, stream);
  if (plan.request.k == 1) {
    launch(SearchPackets<T, true>{plan}, plan.blocks, plan.parts * kWarp, stream);
  } else {
    launch(SearchPackets<T, false>{plan}, plan.blocks, kWarp, stream);
  }
  if (plan.request.weighing.loss) for_each(1, Weigh<T>{plan}, stream);
}

}  // namespace

std::string probe() { return launch_obstacle<SumMoments<float>>(); }

size_t scratch_bytes(const Batch& batch, const Request& request, Pruning pruning) {
  Arena arena(nullptr);
  if (batch.is_double) {
    Plan<double>(batch, request, pruning, arena);
  } else {
    Plan<float>(batch, request, pruning, arena);
  }
  return arena.used();
}

void search(const Batch& batch, const Request& request, Pruning pruning, void* scratch,
            void* stream) {
  if (batch.models == 0) return;
  Arena arena(scratch);
  if (batch.is_double) {
    run(Plan<double>(batch, request, pruning, arena), stream);
  } else {
    run(Plan<float>(batch, request, pruning, arena), stream);
  }
}

void distances(const Batch& batch, void* out, void* stream) {
  const int64_t pairs = batch.models * batch.rows * batch.rows;
  if (batch.is_double) {
    for_each(pairs, WriteDistances<double>{batch, static_cast<double*>(out)}, stream);
  } else {
    for_each(pairs, WriteDistances<float>{batch, static_cast<float*>(out)}, stream);
  }
}

}  // namespace fnn::cuda
