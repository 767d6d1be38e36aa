// The search of search/, with a warp for each packet.
#pragma once

#include "cuda/trees/forest.cuh"
#include "cuda/trees/survey.cuh"
#include "search/k_nearest.hpp"
#include "search/nearest.hpp"
#include "search/traverse.hpp"

namespace fnn::cuda {

// A block takes one packet and pass at a time, and each of its warps a share of the leaves.
template <class T, bool kNearestOnly>
struct SearchPackets {
  using Lanes = WarpLanes<T>;
  using Collector = std::conditional_t<kNearestOnly, Nearest<Lanes>, KNearest<Lanes>>;
  static constexpr int kMostThreads = kNearestOnly ? kWarp * TreePlan<T>::kMostParts : kWarp;
  static constexpr int kLeastResident = 0;
  TreePlan<T> plan;

  FNN_INLINE Workspace<Lanes> workspace(int part) const {
    Arena arena(plan.workspaces + (int64_t{blockIdx.x} * plan.parts + part) * plan.workspace_bytes);
    return {arena, Lanes::thread(), plan.batch, plan.request, plan.widest_pass()};
  }

  FNN_INLINE void operator()() const {
    const Share share{int(threadIdx.x / kWarp), plan.parts};
    for (int64_t task = blockIdx.x; task < plan.tasks(); task += gridDim.x) {
      const int64_t model = task / plan.packets % plan.batch.models;
      if (!plan.by_trees(model)) continue;
      // The last passes take longest, so they start first.
      const int number = plan.passes - 1 - int(task / plan.packets / plan.batch.models);
      if (plan.is_absorbed(model, number)) continue;
      const Job<T> job = plan.job(model);
      const Pass<T> pass = plan.pass(model, number);
      const Packet<Lanes> packet(workspace(share.part), job, pass, int(task % plan.packets));
      Collector collector(packet);
      traverse_tree(packet, share,
                    [&](int leaf, Need need) { scan_leaf(packet, collector, leaf, need.depth); });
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
void search_trees(const TreePlan<T>& plan, void* stream) {
  build_forest(plan, stream);
  if (plan.tries_brute) survey(plan, stream);
  if (plan.request.k == 1) {
    launch(SearchPackets<T, true>{plan}, plan.blocks, plan.parts * kWarp, stream);
  } else {
    launch(SearchPackets<T, false>{plan}, plan.blocks, kWarp, stream);
  }
}

}  // namespace fnn::cuda
