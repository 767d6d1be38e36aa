// Estimates the share of the leaves that a packet would read in each model's widest tree.
// Variances cannot tell: a curve through ten units prunes well, and a Gaussian cloud does not.
#pragma once

#include "cuda/trees/plan.cuh"

namespace fnn::cuda {

// A warp tries one packet against a few leaves. Each query is bounded by its own leaf.
template <class T>
struct Survey {
  static constexpr int kMostThreads = kWarp, kLeastResident = 0;
  static constexpr int kLeaves = 8, kPackets = kSurveyPairs / kLeaves;
  TreePlan<T> plan;

  FNN_INLINE void operator()() const {
    const int64_t model = blockIdx.x / kPackets;
    const int sample = blockIdx.x % kPackets;
    if (!plan.usable[model]) return;
    const Pass<T> pass = plan.pass(model, plan.passes - 1);
    const Tree<T>& tree = pass.tree;
    const int packet = int(int64_t{sample} * plan.packets / kPackets);
    const int query = lesser(packet * kWarp + own_lane(), plan.queries() - 1);
    const int position = pass.queries ? pass.queries[query] : query;
    const LeafValues<T>* home = tree.leaf(position / kLeafRows);
    const int own = tree.row_at(position);
    const Job<T> job = plan.job(model);

    int nodes[kLeaves];
    FNN_UNROLL
    for (int i = 0; i < kLeaves; ++i) {
      const uint32_t scattered = uint32_t(sample * kLeaves + i) * 2654435769u;  // 2^32 / φ
      nodes[i] = tree.first_leaf + int(uint64_t{scattered} * tree.leaves >> 32);
    }
    T to_rows[kLeafRows] = {}, to_boxes[kLeaves] = {};
    for (int unit = 0; unit < tree.units; ++unit) {
      const T value = job.at(own, unit);
      FNN_UNROLL
      for (int j = 0; j < kLeafRows; ++j) to_rows[j] += square(value - home[unit].value[j]);
      FNN_UNROLL
      for (int i = 0; i < kLeaves; ++i) {
        const Interval<T> box = tree.box(nodes[i])[unit];
        to_boxes[i] += square(value - lesser(greater(value, box.low), box.high));
      }
    }

    T bound = infinity<T>();
    FNN_UNROLL
    for (int j = 0; j < kLeafRows; ++j) {
      if (tree.rows[position / kLeafRows].value[j] != T(own)) bound = lesser(bound, to_rows[j]);
    }
    int visits = 0;
    FNN_UNROLL
    for (int i = 0; i < kLeaves; ++i) visits += warp_any(to_boxes[i] < bound);
    if (own_lane() == 0) atomic_add(plan.visits + model, visits);
  }
};

template <class T>
void survey(const TreePlan<T>& plan, void* stream) {
  launch(Survey<T>{plan}, plan.batch.models * Survey<T>::kPackets, kWarp, stream);
}

}  // namespace fnn::cuda
