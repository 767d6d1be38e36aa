// The collector for k > 1. It keeps every row within the bound, and tightens the bound whenever
// enough have gathered, so scratch memory depends on k and not on the batch.
#pragma once

#include "search/report.hpp"
#include "search/select.hpp"
#include "search/sort.hpp"

namespace fnn {

template <class Lanes>
class KNearest {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  using Bits = typename Lanes::Bits;

 public:
  static constexpr bool kNotesAll = false;

  FNN_INLINE explicit KNearest(const Packet<Lanes>& packet)
      : packet_(packet), k_(packet.job.request.k) {
    for (int m = packet.prefixes.first; m < packet.prefixes.last; ++m) {
      packet.held[m] = 0;
      plan_tightening(m);
    }
  }

  FNN_INLINE void offer(int m, const V (&distance)[Lanes::kChunk], const T* rows, V, Bits limit) {
    const auto distances = candidates(m);
    const auto numbers = candidate_rows(m);
    int held = packet_.held[m];
    FNN_UNROLL
    for (int j = 0; j < Lanes::kChunk; ++j) {
      const bool keep = Lanes::any(Lanes::bits(distance[j]) < limit);
      if (keep || Lanes::kStoresAreCheap) {
        distances[held] = Lanes::bits(distance[j]);
        numbers[held] = rows[j];
      }
      held += keep;
    }
    packet_.held[m] = held;
  }

  FNN_INLINE void finish_leaf(int depth) {
    for (int m = packet_.prefixes.first; m < depth; ++m) {
      if (Lanes::packet_max(packet_.held[m] >= packet_.tighten_at[m])) tighten(m);
    }
  }

  FNN_FUNCTION void report() const {
    const Request& request = packet_.job.request;
    for (int m = packet_.prefixes.first; m < packet_.prefixes.last; ++m) {
      if (request.counts && !compares_ranks(request)) {
        count_unsorted(m);
      } else {
        sort(m);
        report_sorted(packet_, m);
      }
    }
  }

  // Leaves the neighbours in prefix m in `sorted` and `sorted_row`.
  FNN_FUNCTION void sort(int m) const {
    const auto sorted = packet_.sorted;
    const auto sorted_row = packet_.sorted_row;
    int filled[Lanes::kWidth] = {};
    lower_bound(m, true);
    discard(m);
    each_candidate(m, [&](Bits distance, T row, auto within) {
      const Bits step = Lanes::ones(within);
      for (int lane = 0; lane < Lanes::kWidth; ++lane) {
        Lanes::lanes(sorted[filled[lane]])[lane] = Lanes::lanes(distance)[lane];
        Lanes::lanes(sorted_row[filled[lane]])[lane] = row;
        filled[lane] += int(Lanes::lanes(step)[lane]);
      }
    });
    const Bits absent = Selection<Lanes>::absent();
    for (int lane = 0; lane < Lanes::kWidth; ++lane) {
      for (int j = filled[lane]; j < k_; ++j) {
        Lanes::lanes(sorted[j])[lane] = Lanes::lanes(absent)[lane];
        Lanes::lanes(sorted_row[j])[lane] = infinity<T>();
      }
    }
    sort_lanes<Lanes>(sorted, sorted_row, k_);
  }

 private:
  static constexpr int kRoughPasses = 3;
  static constexpr int kFinePasses = 6;

  FNN_INLINE int64_t start(int m) const {
    return int64_t{m - packet_.prefixes.first} * packet_.capacity;
  }
  FNN_INLINE auto candidates(int m) const { return packet_.candidate.from(start(m)); }
  FNN_INLINE auto candidate_rows(int m) const { return packet_.candidate_row.from(start(m)); }

  FNN_INLINE void plan_tightening(int m) const {
    const int next = greater(2 * packet_.held[m], 2 * k_);
    packet_.tighten_at[m] = lesser(next, packet_.capacity - kLeafRows);
  }

  FNN_FUNCTION void tighten(int m) const {
    const int before = packet_.held[m];
    lower_bound(m, false);
    discard(m);
    // Ties, or distances of very mixed sizes, defeat a rough bound.
    if (packet_.held[m] == before || packet_.held[m] > 2 * k_ * Lanes::kWidth) {
      lower_bound(m, true);
      discard(m);
    }
    plan_tightening(m);
  }

  // Leaves at least k candidates within the bound; if `exact`, no more either.
  FNN_FUNCTION void lower_bound(int m, bool exact) const {
    const Bits k = Bits{} + k_;
    Selection<Lanes> nearest(candidates(m), packet_.held[m], packet_.bound[m], k);
    nearest.narrow(exact ? kFinePasses : kRoughPasses);
    if (exact) nearest.settle(packet_.spare);

    const auto lower = (nearest.wanted == k) & (nearest.high < packet_.bound[m]);
    packet_.bound[m] = lower ? nearest.high : packet_.bound[m];
    packet_.bound_row[m] = lower ? Lanes::splat(infinity<T>()) : packet_.bound_row[m];
    const auto tied = nearest.through > k;
    if (!exact || !Lanes::any(tied)) return;

    // Among the rows at exactly the k-th distance, the lowest numbers win.
    const auto distances = candidates(m);
    const auto numbers = candidate_rows(m);
    int size = 0;
    for (int i = 0, held = packet_.held[m]; i < held; ++i) {
      const auto level = tied & (distances[i] == nearest.high);
      packet_.spare[size] = level ? Lanes::bits(Lanes::splat(numbers[i])) : nearest.absent();
      size += Lanes::any(level);
    }
    Selection<Lanes> lowest(packet_.spare, size, nearest.absent() - 1, k - nearest.below);
    lowest.narrow(kFinePasses);
    lowest.settle(packet_.spare);
    packet_.bound_row[m] = tied ? Lanes::from_bits(lowest.high) : packet_.bound_row[m];
  }

  // Calls visit(distance, row, is it within the bound?) on each candidate.
  template <class Visitor>
  FNN_INLINE void each_candidate(int m, Visitor visit) const {
    const auto distances = candidates(m);
    const auto numbers = candidate_rows(m);
    const Bits bound = packet_.bound[m];
    const V bound_row = packet_.bound_row[m];
    for (int i = 0, held = packet_.held[m]; i < held; ++i) {
      const Bits distance = distances[i];
      const T row = numbers[i];
      visit(distance, row, distance < bound + Lanes::ones(row <= bound_row));
    }
  }

  FNN_INLINE void discard(int m) const {
    const auto distances = candidates(m);
    const auto numbers = candidate_rows(m);
    int kept = 0;
    each_candidate(m, [&](Bits distance, T row, auto within) {
      distances[kept] = distance;
      numbers[kept] = row;
      kept += Lanes::any(within);
    });
    packet_.held[m] = kept;
  }

  FNN_INLINE void count_unsorted(int m) const {
    lower_bound(m, true);
    const V query = packet_.query[m + 1];
    Bits pairs{}, false_pairs{};
    each_candidate(m, [&](Bits distance, T row, auto within) {
      const V before = Lanes::from_bits(distance);
      const V gap = query - packet_.job.at(int(row), m + 1);
      pairs += Lanes::ones(within);
      false_pairs += Lanes::ones(within & parts_next(packet_, m, before, V(before + gap * gap)));
    });
    if (m == 0) add_count(packet_, 0, pairs);
    add_count(packet_, m + 1, false_pairs);
  }

  const Packet<Lanes>& packet_;
  const int k_;
};

}  // namespace fnn
