// The searches for k > 1: by brute force, or in a tree.
#pragma once

#include "cpu/dense_scan.hpp"
#include "cpu/kernel.hpp"
#include "search/k_nearest.hpp"
#include "search/traverse.hpp"

namespace fnn::cpu {
namespace {

// Scans for one query at a time, and reports the packet's lists together.
template <class Lanes>
class BruteSearch {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  using Bits = typename Lanes::Bits;

 public:
  FNN_INLINE BruteSearch(Arena& arena, int rows, int k, int prefixes)
      : scan_(arena, rows, k),
        distances_(arena.take<Bits>(size_t(prefixes) * k)),
        rows_(arena.take<V>(size_t(prefixes) * k)) {}

  // `plain` holds the rows in their own order.
  void run(Packet<Lanes> packet, const Tree<T>& plain) {
    const Request& request = packet.job.request;
    const bool ordered = !request.counts || compares_ranks(request);
    const auto turn_to = [&](int m) {
      packet.sorted = {distances_ + int64_t{m - packet.prefixes.first} * request.k};
      packet.sorted_row = {rows_ + int64_t{m - packet.prefixes.first} * request.k};
    };
    for (int lane = 0; lane < Lanes::kWidth; ++lane) {
      const auto point = [&](int m) { return packet.query[m][lane]; };
      const auto write = [&](int rank, T distance, auto row) {
        packet.sorted[rank][lane] = __builtin_bit_cast(typename Lanes::Key, distance);
        packet.sorted_row[rank][lane] = T(row);
      };
      scan_.start(plain, packet.time[lane], request.theiler);
      scan_.exclude(int(packet.row[lane]));
      for (int m = packet.prefixes.first; m < packet.prefixes.last; ++m) {
        turn_to(m);
        int rank = scan_.nearest(plain, point, m + 1, ordered, write);
        for (; rank < request.k; ++rank) write(rank, infinity<T>(), infinity<T>());
      }
    }
    for (int m = packet.prefixes.first; m < packet.prefixes.last; ++m) {
      turn_to(m);
      report_sorted(packet, m);
    }
  }

 private:
  DenseScan<Lanes> scan_;
  Bits* distances_;  // (prefixes, k)
  V* rows_;
};

// Adds to `scans` one for each leaf and prefix.
template <class Lanes>
KNearest<Lanes> collect(const Packet<Lanes>& packet, double& scans) {
  KNearest<Lanes> nearest(packet);
  int leaves = 0;
  traverse_tree(packet, {}, [&](int leaf, Need need) {
    scan_leaf(packet, nearest, leaf, need.depth);
    ++leaves;
  });
  scans += double(leaves) * (packet.prefixes.last - packet.prefixes.first);
  return nearest;
}

// Adds unit m to the distances of the k sorted neighbours. Distances only grow, so if all still
// come before the runner-up as it was found, they are the neighbours in prefix m too.
template <class Lanes>
bool carry_into(const Packet<Lanes>& packet, int m) {
  using Bits = typename Lanes::Bits;
  const int k = packet.job.request.k;
  const auto distances = packet.sorted;
  const auto rows = packet.sorted_row;
  const auto follows = [&](int i, int j) {
    return distances[j] < distances[i] + Lanes::ones(rows[j] < rows[i]);
  };
  Bits overtaken{}, swapped{};
  for (int j = 0; j < k; ++j) {
    distances[j] = Lanes::bits(Lanes::from_bits(distances[j]) + squared_gap(packet, rows[j], m));
    overtaken |= follows(j, k);
    swapped |= follows(greater(j - 1, 0), j);
  }
  if (Lanes::any(overtaken)) return false;
  if (Lanes::any(swapped)) sort_lanes<Lanes>(distances, rows, k);
  return true;
}

// The units after the first `live` are too small to change many lists. So the search stops short
// of them, with one neighbour more to vouch for the rest, and is repeated only if that fails.
template <class Lanes, class T = typename Lanes::Real>
void search_and_carry(const Packet<Lanes>& packet, const Stage<T>& stage, int number,
                      double& scans) {
  const Span all = packet.prefixes;
  Job<T> job = packet.job;
  ++job.request.k;
  const auto search = [&](Span prefixes) {
    const Pass<T> pass{prefixes, stage.tree, stage.queries};
    const Packet<Lanes> part(packet, job, pass, number);
    const KNearest<Lanes> nearest = collect(part, scans);
    for (int m = prefixes.first; m < prefixes.last; ++m) {
      nearest.sort(m);
      report_sorted(packet, m);
    }
  };
  int m = greater(stage.live, all.first + 1);
  search({all.first, m});
  for (; m < all.last && carry_into(packet, m); ++m) report_sorted(packet, m);
  if (m < all.last) search({m, all.last});
}

// Returns the share of brute force's work that the boxes left.
template <class Lanes, class T = typename Lanes::Real>
double search_tree(const Packet<Lanes>& packet, const Stage<T>& stage, int number) {
  double scans = 0;
  if (stage.live < stage.prefixes.last) {
    search_and_carry(packet, stage, number, scans);
  } else {
    collect(packet, scans).report();
  }
  return scans / stage.tree.leaves / (stage.prefixes.last - stage.prefixes.first);
}

}  // namespace
}  // namespace fnn::cpu
