// The scan for k > 1. A block owns a few queries, and its threads share the rows, four each at a
// time. A row within a list's bound joins that list, in scratch memory.
#pragma once

#include "cuda/brute/columns.cuh"
#include "cuda/brute/select.cuh"
#include "cuda/brute/stages.cuh"

namespace fnn::cuda {

constexpr int kListThreads = 128, kListWarps = kListThreads / kWarp;

// Queries from row `first` on, in some prefixes of one model.
struct ListTask {
  int64_t model;
  int first;
  Span prefixes;
};

// Shared memory starts with this, and goes on with a ListHeads for each prefix of the task. The
// task is kept here because the scan has no registers to spare.
struct ListsShared {
  Histogram histograms[kListWarps];
  ListTask task;
  const double* times;  // The model's column of them.
  double own_time[8];
};

template <class T, int kQueries>
struct alignas(16) ListHeads {
  T query[kQueries];  // The coordinate in the prefix's last unit.
  T reach[kQueries];  // The least distance beyond the bound's.
  Key<T> bound[kQueries];
  int row[kQueries];   // The query's own.
  int held[kQueries];  // Counts on past the capacity.
};

// The lists of the block's task. Those past the last query repeat it, and go unreported.
template <class T, int kQueries>
struct Lists {
  using K = Key<T>;
  using Heads = ListHeads<T, kQueries>;
  static constexpr int kTests = 4 * kQueries;  // A thread's distances: a bit for each.
  static_assert(kTests <= 32);

  const Problem<T>& problem;
  const Columns<T>& columns;
  int capacity;
  K* keys;

  static FNN_ANYWHERE constexpr size_t shared_bytes(int prefixes) {
    return sizeof(ListsShared) + prefixes * sizeof(Heads);
  }
  static FNN_INLINE ListsShared& shared() { return *static_cast<ListsShared*>(shared_memory()); }

  static FNN_INLINE const ListTask& task() { return shared().task; }
  static FNN_INLINE int width() { return task().prefixes.last - task().prefixes.first; }

  // List p * kQueries + q is that of the task's query q in its prefix p.
  static FNN_INLINE Heads& heads(int p) { return reinterpret_cast<Heads*>(&shared() + 1)[p]; }
  static FNN_INLINE int count() { return width() * kQueries; }
  FNN_INLINE K* list(int number) const { return keys + number * capacity; }
  FNN_INLINE int own(int q) const { return lesser(task().first + q, problem.request.end - 1); }
  FNN_INLINE Stages stages() const { return {problem.batch.rows, problem.request.k}; }

  // Leaves each list with its k neighbours, or all that it has. Returns false if it must be
  // repeated with more caution. The whole block calls it, and gets the same answer.
  FNN_INLINE bool collect(Caution caution) const {
    clear();
    __syncthreads();
    for (int begin = 0, end = kTileRows;;) {
      scan(begin, end);
      __syncthreads();
      const bool last = end >= problem.batch.rows;
      const int kept = stages().kept(end, caution);
      if (__syncthreads_count(!cut_down(kept, last))) return false;
      if (last) return true;
      begin = end;
      end = lesser(end + stages().next(end, kept, caution), columns.length);
    }
  }

 private:
  using Distances = T[kTests];  // Of query q and a thread's row j, at 4 * q + j.

  FNN_INLINE void clear() const {
    const Job<T> job = problem.job(task().model);
    if (threadIdx.x == 0) shared().times = columns.times_of(task().model);
    for (int number = threadIdx.x; number < count(); number += kListThreads) {
      const int p = number / kQueries, q = number % kQueries;
      heads(p).query[q] = job.at(own(q), task().prefixes.first + p);
      heads(p).reach[q] = largest<T>();
      heads(p).bound[q] = ~K(0);
      heads(p).row[q] = own(q);
      heads(p).held[q] = 0;
      if (p == 0 && job.times) shared().own_time[q] = job.times[own(q)];
    }
  }

  FNN_INLINE void scan(int begin, int end) const {
    const int prefixes = width();
    // Stages are whole tiles, so a warp stays whole.
    static_assert(kTileRows == 4 * kWarp);
    for (uint32_t position = begin + 4 * threadIdx.x; position < uint32_t(end);
         position += 4 * kListThreads) {
      const T* column = columns.of(task().model) + position;
      Distances distance = {};
#pragma unroll 1
      for (int unit = 0; unit < task().prefixes.first; ++unit, column += columns.length) {
        const T value = problem.job(task().model).at(own(own_lane() % kQueries), unit);
        add_unit(distance, quad_at(column),
                 [&](int q) { return reinterpret<T>(from_lane(reinterpret<Word<T>>(value), q)); });
      }
      Quad<T> next = quad_at(column);
#pragma unroll 1
      for (int p = 0; p < prefixes; ++p) {
        const Quad<T> values = next;
        if (p + 1 < prefixes) next = quad_at(column += columns.length);
        add_unit(distance, values, [&](int q) { return heads(p).query[q]; });
        // Compares and selects run at half rate, so shift in the sign of a difference.
        uint32_t hits = 0;
        FNN_UNROLL
        for (int i = kTests - 1; i >= 0; --i) {
          hits = __funnelshift_l(top_bits(distance[i] - heads(p).reach[i / 4]), hits, 1);
        }
        take(hits, distance, position, p);
      }
    }
  }

  template <class Query>
  static FNN_INLINE void add_unit(Distances& distance, const Quad<T>& values, Query query) {
    FNN_UNROLL
    for (int q = 0; q < kQueries; ++q) {
      const T value = query(q);
      FNN_UNROLL
      for (int j = 0; j < 4; ++j) distance[4 * q + j] += square(value - values.value[j]);
    }
  }

  FNN_INLINE void take(uint32_t hits, const Distances& distance, uint32_t position, int p) const {
    // So many hits are likely to be ties with the bound, most of which lose on their rows.
    if (warp_any(__popc(hits) > kTests / 4)) {
      const Quad<int> rows = quad_at(columns.rows + position);
      FNN_UNROLL
      for (int i = 0; i < kTests; ++i) {
        if (key_of(distance[i], rows.value[i % 4]) > heads(p).bound[i / 4]) hits &= ~(1u << i);
      }
    }
    // Without this vote the warp would split, and stay split.
    while (warp_any(hits)) {
      const uint32_t hit = 31 - __clz(hits | 1), q = hit / 4, place = position + hit % 4;
      const int row = columns.rows[place];
      const K bound = heads(p).bound[q], key = key_of(pick<kTests>(distance, hit), row);
      if ((hits != 0) & (key <= bound) & (row != heads(p).row[q]) && !in_own_window(q, place)) {
        const int slot = atomic_add(&heads(p).held[q], 1);
        if (slot < capacity) keys[(p * kQueries + q) * capacity + slot] = key;
      }
      hits &= ~(1u << hit);
    }
  }

  FNN_INLINE bool in_own_window(uint32_t q, uint32_t position) const {
    return columns.times &&
           in_window(shared().own_time[q], shared().times[position], problem.request);
  }

  // values[index % kCount], by a tree of selects: indexing would move them out of registers.
  template <int kCount>
  static FNN_INLINE T pick(const T* values, uint32_t index) {
    if constexpr (kCount == 1) {
      return values[0];
    } else {
      const T low = pick<kCount / 2>(values, index);
      const T high = pick<kCount / 2>(values + kCount / 2, index);
      return index & kCount / 2 ? high : low;
    }
  }

  // A warp for each list. Returns whether this warp's lists are sound.
  FNN_INLINE bool cut_down(int kept, bool last) const {
    const int warp = threadIdx.x / kWarp;
    for (int number = warp; number < count(); number += kListWarps) {
      Heads& head = heads(number / kQueries);
      const int q = number % kQueries, size = head.held[q];
      // A short list that never had a bound is whole: its window leaves it too few rows.
      const bool is_short = last && size < kept && head.bound[q] != ~K(0);
      if (is_short || size > capacity) return false;
      if (size <= kept) continue;
      const K bound = select_bound(list(number), size, kept, shared().histograms[warp]);
      keep_within(list(number), size, bound);
      if (own_lane() == 0) {
        head.reach[q] = distance_of<T>(bound + (K(1) << 32));
        head.bound[q] = bound;
        head.held[q] = kept;
      }
    }
    return true;
  }
};

}  // namespace fnn::cuda
