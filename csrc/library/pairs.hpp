// Counts or lists the close pairs between one leaf and the rest of its tree.
#pragma once

#include "cpu/leaf.hpp"
#include "library/kernel.hpp"

namespace fnn::library {
namespace {

using namespace cpu;

// The least and the greatest |a - b|, rounded as any pair's is.
template <class T>
FNN_INLINE Interval<T> gaps_between(Interval<T> a, Interval<T> b) {
  return {greater(greater(a.low - b.high, b.low - a.high), T(0)),
          greater(a.high - b.low, b.high - a.low)};
}

// One leaf, as the first of each pair.
template <class Lanes>
struct Home {
  using T = typename Lanes::Real;
  using Distances = LeafDistances<Lanes>;

  const PairJob<T>& job;
  const Tree<T>& tree;
  int leaf;

  FNN_INLINE int node() const { return tree.first_leaf + leaf; }

  FNN_INLINE int rows_under(int node) const {
    const int height = __builtin_clz(node) - __builtin_clz(tree.first_leaf);
    const int begin = ((node << height) - tree.first_leaf) * kLeafRows;
    return greater(lesser(job.rows - begin, kLeafRows << height), 0);
  }

  // Calls visit(node) on subtrees that hold the later leaves, each once.
  template <class Visitor>
  FNN_INLINE void for_later_subtrees(Visitor visit) const {
    for (int ancestor = node(); ancestor > 1; ancestor /= 2) {
      if (ancestor % 2 == 0) visit(ancestor + 1);
    }
  }

  FNN_INLINE Interval<T> distances_to(int other) const {
    Interval<T> squared{0, 0};
    for (int m = 0; m < tree.units; ++m) {
      const Interval<T> gaps = gaps_between(tree.box(node())[m], tree.box(other)[m]);
      squared = {squared.low + gaps.low * gaps.low, squared.high + gaps.high * gaps.high};
    }
    return squared;
  }

  FNN_INLINE Interval<double> times_to(int other) const {
    return gaps_between(tree.periods[node()], tree.periods[other]);
  }

  // Calls visit(slot, its distances to the other leaf, the slots there that it pairs with) on
  // each row that comes within `limit` of that leaf's box.
  template <class Visitor>
  FNN_INLINE void scan(int other, T limit, Visitor visit) const {
    const LeafValues<T>* own = tree.leaf(leaf);
    const Distances to_box = Distances::to_box(own, tree.box(tree.first_leaf + other), tree.units);
    for_each_slot(to_box.up_to(limit), [&](int slot) {
      const Slots partners = other == leaf ? ~first_slots(slot + 1) : ~Slots{0};
      visit(slot, Distances::to_row(tree.leaf(other), own, slot, tree.units), partners);
    });
  }

  FNN_INLINE Slots in_window(int slot, int other) const {
    return slots_within(tree.times[other], tree.times[leaf].value[slot], job.window);
  }
};

template <class Lanes>
class PairCounter {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;

 public:
  FNN_INLINE PairCounter(const Home<Lanes>& home, int64_t* steps) : home_(home), steps_(steps) {}

  // `open` are the limits that the node's ancestors left unsettled.
  void visit(int node, Span open) {
    const Interval<double> apart = home_.times_to(node);
    if (!home_.rows_under(node) || apart.low > home_.job.window) return;
    const Interval<T> distances = home_.distances_to(node);
    open.first = first_reaching(distances.low, open);
    const bool all_pair = apart.high <= home_.job.window && node != home_.node();
    if (all_pair && open.first < open.last) {
      const int enclosing = first_reaching(distances.high, open);
      add({enclosing, open.last}, int64_t{home_.rows_under(node)} * home_.rows_under(home_.node()));
      open.last = enclosing;
    }
    if (open.first == open.last) return;
    if (node >= home_.tree.first_leaf) return scan(node - home_.tree.first_leaf, open, all_pair);
    visit(2 * node, open);
    visit(2 * node + 1, open);
  }

 private:
  // With more limits than this, looking up each distance beats a pass for each limit.
  static constexpr int kMostPasses = 32 * Lanes::kWidth;

  FNN_INLINE int first_reaching(T distance, Span among) const {
    const T* limits = home_.job.limits;
    int first = among.first;
    for (int size = among.last - first; size > 1; size -= size / 2) {
      first += limits[first + size / 2 - 1] < distance ? size / 2 : 0;
    }
    return first + (limits[first] < distance);
  }

  FNN_INLINE void add(Span limits, int64_t pairs) {
    steps_[limits.first] += pairs;
    steps_[limits.last] -= pairs;
  }

  __attribute__((noinline)) void scan(int leaf, Span open, bool all_pair) {
    const T* limits = home_.job.limits;
    alignas(kVectorBytes) T stored[kLeafRows * kLeafRows];
    int size = 0;
    home_.scan(leaf, limits[open.last - 1], [&](int slot, auto distances, Slots partners) {
      if (!all_pair) distances.keep_only(partners & home_.in_window(slot, leaf));
      distances.store(stored + size);
      size += kLeafRows;
    });

    if (open.last - open.first > kMostPasses) {
      for (int i = 0; i < size; ++i) add({first_reaching(stored[i], open), open.last}, 1);
      return;
    }
    for (int j = open.first; j < open.last; ++j) {
      typename Lanes::Bits counts{};
      for (int i = 0; i < size; i += kLeafRows) {
        const V* distances = reinterpret_cast<const V*>(stored + i);
        FNN_UNROLL
        for (int v = 0; v < kLeafVectors<Lanes>; ++v)
          counts += Lanes::ones(distances[v] <= limits[j]);
      }
      int64_t pairs = 0;
      Lanes::add_total(&pairs, counts);
      add({j, j + 1}, pairs);
    }
  }

  const Home<Lanes> home_;
  int64_t* steps_;
};

template <class Lanes>
void count_pairs(const PairJob<typename Lanes::Real>& job, int leaf, int64_t* steps) {
  const Home<Lanes> home{job, job.tree, leaf};
  PairCounter<Lanes> counter(home, steps);
  counter.visit(home.node(), {0, job.radii});
  home.for_later_subtrees([&](int node) { counter.visit(node, {0, job.radii}); });
}

template <class Lanes>
void list_under(const Home<Lanes>& home, int node, PairList& list) {
  const auto limit = home.job.limits[0];
  if (home.distances_to(node).low > limit || home.times_to(node).high <= home.job.window) return;
  if (node < home.tree.first_leaf) {
    list_under(home, 2 * node, list);
    list_under(home, 2 * node + 1, list);
    return;
  }
  const int leaf = node - home.tree.first_leaf;
  int64_t pairs[kLeafRows * kLeafRows];
  int size = 0;
  home.scan(leaf, limit, [&](int slot, const auto& distances, Slots partners) {
    const auto a = int64_t(home.tree.rows[home.leaf].value[slot]);
    for_each_slot(partners & distances.up_to(limit) & ~home.in_window(slot, leaf), [&](int other) {
      const auto b = int64_t(home.tree.rows[leaf].value[other]);
      pairs[size++] = lesser(a, b) << 32 | greater(a, b);
    });
  });
  const int64_t start = __atomic_fetch_add(&list.size, size, __ATOMIC_RELAXED);
  if (start + size <= list.capacity)
    __builtin_memcpy(list.pairs + start, pairs, size * sizeof *pairs);
}

template <class Lanes>
void list_pairs(const PairJob<typename Lanes::Real>& job, int leaf, PairList& list) {
  const Home<Lanes> home{job, job.tree, leaf};
  list_under(home, home.node(), list);
  home.for_later_subtrees([&](int node) { list_under(home, node, list); });
}

}  // namespace
}  // namespace fnn::library
