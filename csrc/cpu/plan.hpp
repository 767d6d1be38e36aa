// Chooses how to search. The choice changes the time taken, never the result.
#pragma once

#include <algorithm>
#include <vector>

#include "search/moments.hpp"
#include "search/tree.hpp"

namespace fnn::cpu {

// Whether only a few units have over a hundredth of the largest variance, as after training.
inline bool is_flat(const std::vector<Moments>& moments, int rows) {
  double largest = 0;
  for (const Moments& unit : moments) largest = std::max(largest, unit.spread(rows));
  const auto is_live = [&](const Moments& unit) { return unit.spread(rows) > largest / 100; };
  return std::ranges::count_if(moments, is_live) <= 6;
}

inline bool pruning_wins(const Batch& batch, const Request& request,
                         const std::vector<Moments>& moments) {
  const int queries = request.end - request.begin;
  if (request.k > 1) return queries >= 64 && batch.rows >= 256;
  return batch.rows >= 400 && queries >= (is_flat(moments, batch.rows) ? 320 : 800);
}

// The edge of a leaf's box, if `leaves` equal boxes tiled a cloud of these deviations.
inline double leaf_edge(const std::vector<double>& descending, double leaves) {
  double log_volume = -std::log(leaves);
  double edge = 0;
  for (size_t split = 0; split < descending.size() && descending[split] > edge; ++split) {
    log_volume += std::log(descending[split]);
    edge = std::exp(log_volume / double(split + 1));
  }
  return edge;
}

// Groups the steps into runs that each get a tree. A tree that also splits on later units stacks
// its leaves on top of each other as an early prefix sees them, so a run ends before that
// overlap would cost more than another tree.
inline std::vector<Span> plan_trees(const Batch& batch, const Request& request,
                                    const std::vector<Moments>& moments) {
  // Few rows in many dimensions are mostly scanned anyway, so another tree gains little.
  const double largest_overlap =
      batch.rows < (is_flat(moments, batch.rows) ? 2000 : 4000) ? 256 : 10;
  constexpr int kMostTrees = 5;
  const int steps = step_count(batch, request);
  const double leaves = std::max(1.0, double(batch.rows) / std::max(kLeafRows, request.k));
  const auto deviation = [&](int unit) { return std::sqrt(moments[unit].spread(batch.rows)); };

  std::vector<Span> runs{{0, 1}};
  std::vector<double> descending{deviation(0)};
  for (int step = 1; step < steps && runs.size() < kMostTrees; ++step) {
    const double added = deviation(step);
    descending.insert(std::ranges::upper_bound(descending, added, std::greater()), added);
    const double edge = leaf_edge(descending, leaves);
    double overlap = 1;
    for (int unit = runs.back().first + 1; unit <= step && edge > 0; ++unit) {
      overlap *= std::max(1.0, deviation(unit) / edge);
    }
    if (overlap > largest_overlap) runs.push_back({step, step});
    ++runs.back().last;
    if (step == 32) break;  // Later units cannot all be split on anyway.
  }
  runs.back().last = steps;
  return runs;
}

}  // namespace fnn::cpu
