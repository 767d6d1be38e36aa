// Chooses how to search. The choice changes the time taken, never the result.
#pragma once

#include <algorithm>
#include <vector>

#include "cpu/forest.hpp"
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
  if (is_flat(moments, batch.rows)) return queries >= 256;
  return batch.rows >= 1500 && queries >= 800;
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

inline std::vector<double> descending_deviations(const std::vector<Moments>& moments, int units,
                                                 int rows) {
  std::vector<double> descending(units);
  for (int unit = 0; unit < units; ++unit)
    descending[unit] = std::sqrt(moments[unit].spread(rows)) / rows;
  std::ranges::sort(descending, std::greater());
  return descending;
}

// For a grid that spans five deviations each way; 0 where the rows lie too close together for one.
inline double grid_scale(const std::vector<Moments>& moments, int units, int rows) {
  if (units < 4 || units > Grid<float>::kMostUnits) return 0;
  const std::vector<double> descending = descending_deviations(moments, units, rows);
  const double widest = descending[0];
  const bool suits = widest > 1e-10 && widest < 1e10 && leaf_edge(descending, rows) > widest / 8;
  return suits ? Grid<float>::kEdge / (5 * widest) : 0;
}

// How many of the first `units` are left without the last ones that are tiny beside the gaps
// between rows, as training leaves the spare ones.
inline int live_units(const std::vector<Moments>& moments, int units, int rows) {
  const double tiny = leaf_edge(descending_deviations(moments, units, rows), rows) / 32;
  while (units > 1 && std::sqrt(moments[units - 1].spread(rows)) / rows <= tiny) --units;
  return units;
}

// Groups the steps into runs that each get a tree. A tree that also splits on later units stacks
// its leaves on top of each other as an early prefix sees them, so a run ends before that
// overlap would cost more than another tree.
inline std::vector<Span> plan_trees(const Batch& batch, const Request& request,
                                    const std::vector<Moments>& moments, int steps,
                                    bool overlapping) {
  constexpr int kMostTrees = 8;
  const double leaves = std::max(1.0, double(batch.rows) / std::max(kLeafRows, request.k));
  // A tree that splits on about as many units as it has levels is not worth a pass of its own.
  const double levels = std::log2(leaves) - (request.k > 1 ? 2 : 0);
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
    const auto split_on = std::ranges::count_if(descending, [&](double d) { return d > edge; });
    // With k = 1, an early prefix rides free on the many leaves that a wide one needs anyway.
    const double largest_overlap = overlapping ? 40 : request.k == 1 && split_on > 3 ? 10 : 4;
    if (overlap > largest_overlap && split_on < levels + 1) runs.push_back({step, step});
    ++runs.back().last;
    if (step == 32) break;  // Later units cannot all be split on anyway.
  }
  runs.back().last = steps;
  return runs;
}

struct Plan {
  std::vector<Span> prefixes;  // For each tree.
  std::vector<Widths> widths;
  int grain = 0;  // As for a Forest.
  bool needs_plain_copy = false;
  bool has_seams;  // Under "paper", if they are small. Otherwise passes overlap by a prefix.

  Plan(const Batch& batch, const Request& request, const std::vector<Moments>& moments,
       Pruning pruning, int packet_queries) {
    constexpr int kMostCachedRows = 1 << 17;  // Brute force at k > 1 rereads a distance for each.
    constexpr int64_t kMostSeamEntries = 1 << 22;
    const int64_t entries = int64_t{request.end - request.begin} * request.k;
    has_seams = compares_ranks(request) && entries <= kMostSeamEntries;
    const int steps = step_count(batch, request) + has_seams;
    std::vector<Span> runs{{0, steps}};
    if (pruning.value_or(pruning_wins(batch, request, moments))) {
      runs = plan_trees(batch, request, moments, steps, compares_ranks(request) && !has_seams);
      // With k > 1 a packet's queries share their candidates, so they should be close together.
      grain = request.k > 1 ? packet_queries : kLeafRows;
      needs_plain_copy = request.k > 1 && batch.rows <= kMostCachedRows;
    }
    for (const Span run : runs) {
      const int units = prefixes.emplace_back(has_seams ? run : prefixes_for(run, request)).last;
      widths.push_back({units, grain ? live_units(moments, units, batch.rows) : units});
    }
  }
};

}  // namespace fnn::cpu
