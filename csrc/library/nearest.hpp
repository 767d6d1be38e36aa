// The k nearest rows in one prefix. The queries of one leaf walk the library's tree together, so
// that a box is tested for all of them at once; a leaf is scanned only for those that need it.
#pragma once

#include "cpu/leaf.hpp"
#include "library/kernel.hpp"
#include "library/shortlists.hpp"

namespace fnn::library {
namespace {

using namespace cpu;

// No less than the `rank`-th smallest distance, and near it: that of the least in each of
// `kGroups` groups.
template <int kGroups, class Lanes, class T = typename Lanes::Real>
FNN_INLINE T bound_on_rank(const LeafDistances<Lanes>& distances, int rank) {
  using V = typename Lanes::Vector;
  constexpr int kVectors = divide_up(kGroups, Lanes::kWidth);
  V least[kVectors];
  FNN_UNROLL
  for (int v = 0; v < kLeafVectors<Lanes>; ++v) {
    V& group = least[v % kVectors];
    group = v < kVectors ? distances.part[v] : Lanes::min(group, distances.part[v]);
  }
  typename Lanes::Bits ranks[kVectors] = {};
  FNN_UNROLL
  for (int i = 0; i < kVectors * Lanes::kWidth; ++i) {
    const T other = least[i / Lanes::kWidth][i % Lanes::kWidth];
    FNN_UNROLL
    for (int v = 0; v < kVectors; ++v) ranks[v] += Lanes::ones(other <= least[v]);
  }
  V bounds = Lanes::splat(infinity<T>());
  FNN_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    bounds = ranks[v] >= rank ? Lanes::min(bounds, least[v]) : bounds;
  }
  return Lanes::smallest(bounds);
}

template <class Lanes, class Shortlist>
class Walk {
  using T = typename Lanes::Real;
  using Distances = LeafDistances<Lanes>;

 public:
  FNN_INLINE explicit Walk(const NearestJob<T>& job) : job_(job), shape_(job.k) {}

  FNN_INLINE void answer(int leaf, Slots queries) {
    points_ = job_.queries.leaf(leaf);
    times_ = &job_.queries.times[leaf];
    const auto start = [&](int query) {
      return int64_t(job_.queries.rows[leaf].value[query]) * job_.k;
    };
    bounded_ = 0;
    for (int query = 0; query < kLeafRows; ++query) set_bound(query, {});
    for_each_slot(queries, [&](int query) {
      __builtin_prefetch(job_.distances + start(query), 1);
      __builtin_prefetch(job_.indices + start(query), 1);
      lists_[query].start(shape_, job_.distances + start(query), job_.indices + start(query));
    });
    visit(1, queries);
    for_each_slot(queries, [&](int query) {
      lists_[query].finish(shape_, job_.distances + start(query), job_.indices + start(query));
    });
  }

 private:
  FNN_INLINE void visit(int node, Slots queries) {
    if (!queries) return;
    if (node < job_.library.first_leaf) return visit_children(node, queries);
    scan(node - job_.library.first_leaf, queries);
  }

  // A query with no bound yet takes its nearer child first, so the first child may be visited
  // twice. The others keep together, and follow the majority.
  void visit_children(int node, Slots queries) {
    const Tree<T>& tree = job_.library;
    const int first = 2 * node, second = first + 1;
    const Distances to_first = Distances::to_box(points_, tree.box(first), tree.units);
    const Distances to_second = Distances::to_box(points_, tree.box(second), tree.units);
    const Slots nearer =
        slots_where<Lanes>([&](int v) { return to_first.part[v] <= to_second.part[v]; });
    const bool most = __builtin_popcount(queries & nearer) >= __builtin_popcount(queries & ~nearer);
    const Slots early = (nearer & ~bounded_) | (most ? bounded_ : 0);
    visit(first, needing(first, to_first, queries & early));
    visit(second, needing(second, to_second, queries));
    visit(first, needing(first, to_first, queries & ~early));
  }

  // Those of `queries` whose lists a row of the node may enter.
  FNN_INLINE Slots needing(int node, const Distances& distances, Slots queries) const {
    if (!queries) return 0;
    const Tree<T>& tree = job_.library;
    const T lowest_row = tree.nodes[node].lowest_row;
    queries &= slots_where<Lanes>([&](int v) {
      const auto lower = lowest_row < vectors<Lanes>(bound_row_)[v];
      return Lanes::bits(distances.part[v]) <
             Lanes::bits(vectors<Lanes>(bound_)[v]) + Lanes::ones(lower);
    });
    if (!tree.fits_window(node, job_.theiler)) return queries;
    return queries & ~(slots_within(*times_, tree.periods[node].low, job_.theiler) &
                       slots_within(*times_, tree.periods[node].high, job_.theiler));
  }

  __attribute__((noinline)) void scan(int leaf, Slots queries) {
    const Tree<T>& tree = job_.library;
    const auto shape = shape_;
    const T* rows = tree.rows[leaf].value;
    const LeafValues<double>& times = tree.times[leaf];
    for_each_slot(queries, [&](int query) {
      const Distances distances = Distances::to_row(tree.leaf(leaf), points_, query, tree.units);
      const Neighbor<T> bound{bound_.value[query], bound_row_.value[query]};
      if (!Lanes::any(distances.least() <= bound.distance)) return;

      const double time = times_->value[query];
      Slots slots = distances.up_to(bound.distance);
      if (__builtin_popcount(slots) >= job_.k + 6) {
        slots = thinned(distances, slots, slots_within(times, time, job_.theiler));
      }
      alignas(kVectorBytes) T stored[kLeafRows];
      distances.store(stored);
      for_each_slot(slots, [&](int slot) {
        if (stored[slot] == bound.distance && rows[slot] > bound.row) return;
        if (__builtin_fabs(times.value[slot] - time) <= job_.theiler) return;
        lists_[query].insert(shape, {stored[slot], rows[slot]});
      });
      set_bound(query, lists_[query].last(shape));
    });
  }

  // Leaves out the excluded candidates, and most of those that k others in the same leaf beat.
  FNN_INLINE Slots thinned(const Distances& distances, Slots candidates, Slots excluded) const {
    const int rank = job_.k + __builtin_popcount(candidates & excluded);
    const T bound = rank <= 5    ? bound_on_rank<8>(distances, rank)
                    : rank <= 12 ? bound_on_rank<16>(distances, rank)
                                 : bound_on_rank<32>(distances, rank);
    return candidates & ~excluded & distances.up_to(bound);
  }

  FNN_INLINE void set_bound(int query, Neighbor<T> last) {
    bound_.value[query] = last.distance;
    bound_row_.value[query] = last.row;
    bounded_ |= Slots{last.row < infinity<T>()} << query;
  }

  const NearestJob<T> job_;
  const typename Shortlist::Shape shape_;
  const LeafValues<T>* points_;
  const LeafValues<double>* times_;
  alignas(kVectorBytes) LeafValues<T> bound_;  // The last of each query's list.
  alignas(kVectorBytes) LeafValues<T> bound_row_;
  Slots bounded_;
  Shortlist lists_[kLeafRows];
};

template <class Lanes, class Shortlist>
void walk_leaves(const NearestJob<typename Lanes::Real>& job, int begin, int end) {
  Walk<Lanes, Shortlist> walk(job);
  for (int leaf = begin / kLeafRows; leaf * kLeafRows < end; ++leaf) {
    const int start = leaf * kLeafRows;
    walk.answer(leaf, first_slots(end - start) & ~first_slots(greater(begin - start, 0)));
  }
}

template <class Lanes>
void nearest(const NearestJob<typename Lanes::Real>& job, int begin, int end) {
  if (job.k <= SortedList<Lanes>::kLargestK) {
    walk_leaves<Lanes, SortedList<Lanes>>(job, begin, end);
  } else {
    walk_leaves<Lanes, Heap<Lanes>>(job, begin, end);
  }
}

}  // namespace
}  // namespace fnn::library
