// A packet of queries, and the scratch memory in which it is searched.
#pragma once

#include "search/tree.hpp"

namespace fnn {

// An array private to one thread. A warp's threads interleave theirs, so that accesses coalesce.
template <class Lanes, class X>
struct Column {
  X* start;

  FNN_INLINE X& operator[](int64_t i) const { return start[i * Lanes::kThreads]; }
  FNN_INLINE Column from(int64_t i) const { return {start + i * Lanes::kThreads}; }
};

template <class Lanes>
struct Workspace {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  using Bits = typename Lanes::Bits;

  Column<Lanes, V> query;  // Each unit's coordinates.
  // For each prefix, a (distance, row) that the k-th neighbour does not come after. Distances are
  // never negative, so their bits compare as they do.
  Column<Lanes, Bits> bound;
  Column<Lanes, V> bound_row;

  // With k > 1: each prefix's `capacity` candidates, of which `held` are in use.
  int capacity;
  Column<Lanes, Bits> candidate;
  Column<Lanes, T> candidate_row;
  Column<Lanes, int> held;
  Column<Lanes, int> tighten_at;
  Column<Lanes, Bits> spare;

  // One prefix's neighbours in order, and their distances in the next prefix.
  Column<Lanes, Bits> sorted;
  Column<Lanes, V> sorted_row;
  Column<Lanes, V> lifted;

  FNN_ANYWHERE Workspace(Arena& arena, int thread, const Batch& batch, const Request& request,
                         int prefixes) {
    const int k = request.k;
    // The lanes of a vector share their candidates, so they can need k apiece.
    capacity = k == 1 ? 0 : lesser(3 * k * Lanes::kWidth + kLeafRows, batch.rows) + 2 * kLeafRows;
    const size_t listed = k == 1 || !request.counts || compares_ranks(request) ? k + 1 : 0;
    take(query, arena, thread, batch.units);
    take(bound, arena, thread, batch.units);
    take(bound_row, arena, thread, batch.units);
    take(candidate, arena, thread, size_t(prefixes) * capacity);
    take(candidate_row, arena, thread, size_t(prefixes) * capacity);
    take(held, arena, thread, batch.units);
    take(tighten_at, arena, thread, batch.units);
    take(spare, arena, thread, capacity);
    take(sorted, arena, thread, listed);
    take(sorted_row, arena, thread, listed);
    take(lifted, arena, thread, listed);
  }

  static size_t bytes(const Batch& batch, const Request& request, int prefixes) {
    Arena arena(nullptr);
    Workspace(arena, 0, batch, request, prefixes);
    return arena.used();
  }

 private:
  template <class X>
  static FNN_ANYWHERE void take(Column<Lanes, X>& column, Arena& arena, int thread, size_t count) {
    column.start = arena.take<X>(count * Lanes::kThreads) + thread;
  }
};

template <class Lanes>
struct Packet : Workspace<Lanes> {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  using Bits = typename Lanes::Bits;
  static constexpr int kQueries = Lanes::kWidth * Lanes::kThreads;

  const Job<T>& job;
  const Tree<T>& tree;
  Span prefixes;
  T* first_ranks;  // With `last_lifted`, this pass's sides of its seams; or null.
  T* last_lifted;
  int home;  // The leaf of the packet's first query.
  V row;
  V is_real;  // Zero in the lanes that repeat the last query to fill the packet.
  typename Lanes::Times time;

  FNN_INLINE Packet(const Workspace<Lanes>& workspace, const Job<T>& job, const Pass<T>& pass,
                    int number)
      : Workspace<Lanes>(workspace),
        job(job),
        tree(pass.tree),
        prefixes(pass.prefixes),
        first_ranks(pass.before.ranks),
        last_lifted(pass.after.lifted) {
    const auto position = [&](int query) {
      query = lesser(query, job.queries() - 1);
      return pass.queries ? pass.queries[query] : job.request.begin + query;
    };
    home = position(number * kQueries) / kLeafRows;
    for (int lane = 0; lane < Lanes::kWidth; ++lane) {
      const int query = number * kQueries + Lanes::thread() + lane;
      const int own = tree.row_at(position(query));
      Lanes::lanes(row)[lane] = T(own);
      Lanes::lanes(is_real)[lane] = query < job.queries();
      Lanes::lanes(time)[lane] = job.times ? job.times[own] : 0;
      for (int unit = 0; unit < lesser(prefixes.last + 1, job.units); ++unit) {
        Lanes::lanes(this->query[unit])[lane] = job.at(own, unit);
      }
    }
    for (int m = prefixes.first; m < prefixes.last; ++m) {
      this->bound[m] = Lanes::bits(Lanes::splat(largest<T>()));
      this->bound_row[m] = Lanes::splat(infinity<T>());
    }
  }

  // A distance to a row numbered `lowest_row` or higher is within the bound only if below this.
  template <class Row>
  FNN_INLINE Bits limit(int m, Row lowest_row) const {
    return this->bound[m] + Lanes::ones(lowest_row <= this->bound_row[m]);
  }
};

}  // namespace fnn
