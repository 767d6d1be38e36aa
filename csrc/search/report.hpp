// Turns a packet's neighbours into what the request asks for: counts or lists.
#pragma once

#include "search/criteria.hpp"
#include "search/packet.hpp"

namespace fnn {

// Kennel's or Gilpin's test of neighbours found in prefix m, against unit m + 1.
template <class Lanes, class V>
FNN_INLINE auto parts_next(const Packet<Lanes>& packet, int m, V before, V after) {
  using T = typename Lanes::Real;
  const Request& request = packet.job.request;
  const T rtol_squared = T(request.rtol * request.rtol);
  return request.criterion == Criterion::gilpin
             ? false_by_gilpin(before, after, rtol_squared, packet.job.far[m])
             : false_by_kennel(before, after, rtol_squared, packet.job.far[m]);
}

// What a unit adds to the distance to each lane's neighbour; nothing, where that is missing.
template <class Lanes, class V>
FNN_INLINE V squared_gap(const Packet<Lanes>& packet, V neighbor, int unit) {
  const V row = neighbor < infinity<typename Lanes::Real>() ? neighbor : packet.row;
  V theirs{};
  for (int lane = 0; lane < Lanes::kWidth; ++lane) {
    Lanes::lanes(theirs)[lane] = packet.job.at(int(Lanes::lanes(row)[lane]), unit);
  }
  const V gap = packet.query[unit] - theirs;
  return gap * gap;
}

template <class Lanes>
FNN_INLINE void add_count(const Packet<Lanes>& packet, int entry, typename Lanes::Bits count) {
  Lanes::add_total(packet.job.request.counts + entry,
                   packet.is_real != 0 ? count : typename Lanes::Bits{});
}

template <class Lanes>
FNN_FUNCTION void write_sorted(const Packet<Lanes>& packet, int m) {
  using T = typename Lanes::Real;
  const Job<T>& job = packet.job;
  const int k = job.request.k;
  for (int lane = 0; lane < Lanes::kWidth; ++lane) {
    if (Lanes::lanes(packet.is_real)[lane] == 0) continue;
    const int query = int(Lanes::lanes(packet.row)[lane]) - job.request.begin;
    const int64_t start = (int64_t{m} * job.queries() + query) * k;
    for (int j = 0; j < k; ++j) {
      const auto distance = Lanes::from_bits(packet.sorted[j]);
      const T row = Lanes::lanes(packet.sorted_row[j])[lane];
      const bool found = row < infinity<T>();
      job.write_entry(start + j, found ? Lanes::lanes(distance)[lane] : infinity<T>(),
                      found ? int64_t(row) : -1);
    }
  }
}

// Writes each query's value for rank j into one side of a seam.
template <class Lanes, class V>
FNN_INLINE void leave(const Packet<Lanes>& packet, typename Lanes::Real* side, int j, V values) {
  const Request& request = packet.job.request;
  for (int lane = 0; lane < Lanes::kWidth; ++lane) {
    const int64_t query = int(Lanes::lanes(packet.row)[lane]) - request.begin;
    side[query * request.k + j] = Lanes::lanes(values)[lane];
  }
}

// Reports prefix m from `sorted` and `sorted_row`, in which a missing neighbour has an infinite
// row. Call it for each prefix in turn.
template <class Lanes>
FNN_FUNCTION void report_sorted(const Packet<Lanes>& packet, int m) {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  const Job<T>& job = packet.job;
  if (!job.request.counts) return write_sorted(packet, m);

  const bool by_rank = compares_ranks(job.request);
  const bool has_previous = m > packet.prefixes.first;
  const bool has_next = m + 1 < packet.prefixes.last;
  const bool lifts = !by_rank || has_next || packet.last_lifted;
  typename Lanes::Bits pairs{}, false_pairs{};
  for (int j = 0; j < job.request.k; ++j) {
    const V distance = Lanes::from_bits(packet.sorted[j]);
    const auto found = packet.sorted_row[j] < infinity<T>();
    pairs += Lanes::ones(found);
    if (by_rank && has_previous) {
      const auto parted =
          false_by_paper(packet.lifted[j], distance, T(job.request.rtol), job.far[m]);
      false_pairs += Lanes::ones(found & parted);
    }
    if (!has_previous && packet.first_ranks) {
      leave(packet, packet.first_ranks, j, found ? distance : Lanes::splat(infinity<T>()));
    }
    if (!lifts) continue;

    const V after = packet.lifted[j] = distance + squared_gap(packet, packet.sorted_row[j], m + 1);
    if (!has_next && packet.last_lifted) leave(packet, packet.last_lifted, j, after);
    if (!by_rank) false_pairs += Lanes::ones(found & parts_next(packet, m, distance, after));
  }
  if (m == 0) add_count(packet, 0, pairs);
  if (!by_rank || has_previous) add_count(packet, by_rank ? m : m + 1, false_pairs);
}

}  // namespace fnn
