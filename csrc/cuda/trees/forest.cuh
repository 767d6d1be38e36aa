// Kernels that build the trees. One radix sort of Morton codes orders all trees of all models.
#pragma once

#include "cuda/each.cuh"
#include "cuda/trees/plan.cuh"

namespace fnn::cuda {

// A warp for each tree gives each bit of the code to the unit whose cells are then widest, so
// that dead units get none.
template <class T>
struct ChooseCodeBits {
  static constexpr int kMostThreads = kWarp, kLeastResident = 0;
  TreePlan<T> plan;

  FNN_INLINE void operator()() const {
    const int64_t segment = blockIdx.x;
    const int64_t model = segment / plan.trees;
    if (!plan.usable[model]) return;
    const Job<T> job = plan.job(model);
    const Moments* moments = plan.moments + model * job.units;

    // Each thread stands for the widest of its units; with up to 32, that is all of them.
    int unit = 0;
    double spread = 0;
    for (int other = threadIdx.x, units = plan.tree(segment).units; other < units; other += kWarp) {
      if (moments[other].spread(job.rows) > spread) {
        spread = moments[other].spread(job.rows);
        unit = other;
      }
    }
    CodeBit next{unit, 0, job.at(0, unit) + moments[unit].sum / job.rows,
                 spread > 0 ? job.rows / sqrt(spread) : 0};
    // Sixteenths of a halving of the deviation, kept positive.
    int width = spread > 0 ? int(8 * (log2(spread) + 1200)) : 0;
    int split_units = 0;
    for (int bit = 0; bit < kCodeBits; ++bit) {
      const int bid = width * kWarp + (kWarp - 1 - int(threadIdx.x));
      if (warp_max(bid) != bid) continue;
      plan.code_bits[segment * kCodeBits + bit] = next;
      ++next.level;
      width -= 16;
      if (job.rows >> bit) split_units = unit + 1;
    }
    split_units = warp_max(split_units);
    if (threadIdx.x == 0) plan.split_units[segment] = split_units;
  }
};

template <class T>
struct WriteKey {
  TreePlan<T> plan;

  FNN_INLINE void operator()(int64_t item) const {
    const int64_t segment = item / plan.batch.rows;
    const int row = int(item % plan.batch.rows);
    const Job<T> job = plan.job(segment / plan.trees);
    const bool usable = plan.usable[segment / plan.trees];
    uint32_t code = 0;
    for (int i = 0; usable && i < kCodeBits; ++i) {
      const CodeBit bit = plan.code_bits[segment * kCodeBits + i];
      const float score = float((job.at(row, bit.unit) - bit.centre) * bit.inverse_deviation);
      // A sigmoid spreads the bulk over the cells and leaves room for outliers.
      const float place =
          fminf(fmaxf(0.5f + 0.5f * score / sqrtf(score * score + 2), 0), 0.9999999f);
      code = code << 1 | (uint32_t(place * (1 << kCodeBits)) >> (kCodeBits - 1 - bit.level) & 1);
    }
    plan.keys[item] = uint64_t(segment) << kCodeBits | code;
    plan.positions[item] = row;
  }
};

template <class T>
struct PlaceRow {
  TreePlan<T> plan;
  int padded_rows;

  FNN_INLINE void operator()(int64_t item) const {
    const int64_t segment = item / padded_rows;
    const int position = int(item % padded_rows);
    const Job<T> job = plan.job(segment / plan.trees);
    const Tree<T> tree = plan.tree(segment);
    tree.place(job, position);
    if (plan.is_query && position < job.rows) {
      plan.is_query[segment * job.rows + position] = job.is_query(tree.order[position]);
    }
  }
};

// Encloses the leaves, or the nodes above those already enclosed: a block takes `span` nodes of
// the level that starts at node `level`, and then their ancestors.
template <class T>
struct Enclose {
  static constexpr int kMostThreads = 128, kLeastResident = 0;
  TreePlan<T> plan;
  int level;
  int span;

  FNN_INLINE void operator()() const {
    const int64_t segment = blockIdx.x / (level / span);
    const Job<T> job = plan.job(segment / plan.trees);
    const Tree<T> tree = plan.tree(segment);
    int first = level + blockIdx.x % (level / span) * span;
    for (int count = span; count > 0; count /= 2, first /= 2) {
      const int node = first + threadIdx.x;
      if (int(threadIdx.x) < count) {
        if (node >= tree.first_leaf) {
          tree.enclose_leaf(job, node - tree.first_leaf);
        } else {
          tree.enclose_children(node);
        }
      }
      __syncthreads();
    }
  }
};

template <class T>
void build_forest(const TreePlan<T>& plan, void* stream) {
  const int64_t items = plan.segments() * plan.batch.rows;
  size_t bytes = plan.library_bytes;
  launch(ChooseCodeBits<T>{plan}, plan.segments(), kWarp, stream);
  for_each(items, WriteKey<T>{plan}, stream);
  stable_sort(plan.library_scratch, bytes, plan.keys, plan.sorted_keys, plan.positions, plan.order,
              items, plan.key_bits(), stream);
  const int padded_rows = divide_up(plan.batch.rows, kLeafRows) * kLeafRows;
  for_each(plan.segments() * padded_rows, PlaceRow<T>{plan, padded_rows}, stream);
  if (plan.query_positions) {
    keep_flagged(plan.library_scratch, bytes, plan.positions, plan.is_query, plan.query_positions,
                 plan.query_total, items, stream);
  }
  for (int level = first_leaf_node(plan.batch.rows); level > 0;) {
    const int span = lesser(level, Enclose<T>::kMostThreads);
    launch(Enclose<T>{plan, level, span}, plan.segments() * (level / span), span, stream);
    level /= 2 * span;
  }
}

}  // namespace fnn::cuda
