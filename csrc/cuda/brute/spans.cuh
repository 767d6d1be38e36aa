// The scan for k = 1. A block compares a group of queries with a span of the rows. Each thread
// holds its queries against a chunk of 32 rows, and notes only which chunk came nearest.
#pragma once

#include <algorithm>

#include "cuda/brute/columns.cuh"
#include "cuda/brute/keys.cuh"

namespace fnn::cuda {

constexpr int kChunkRows = 32;

template <class T>
struct NearestPlan : Problem<T> {
  static constexpr int kThreads = kTileRows;
  static constexpr int kOwn = 8 / sizeof(T);  // A thread's queries: 64 registers of distances.
  static constexpr int kGroup = kOwn * kThreads;

  // A block's shared memory for one prefix.
  struct alignas(16) Staged {
    T tile[kTileRows];
    T query[kGroup];
    T least[kGroup];
  };

  Columns<T> columns;
  bool staged;  // Whether all the prefixes fit in shared memory.
  // Whether to note the row itself. Finding it in the chunk afterwards takes time that grows with
  // the square of the units, but not with the rows.
  bool notes_rows;
  float rough_theiler;
  int groups;
  int span_rows;
  int spans;
  // (models, spans, prefixes, groups * kGroup): the least distance, and its chunk's first row.
  T* least;
  int* where;

  NearestPlan(const Problem<T>& problem, const Columns<T>& columns, Arena& arena)
      : Problem<T>(problem),
        columns(columns),
        staged(columns.units * sizeof(Staged) <= kMostSharedBytes),
        notes_rows(!staged && 25 * columns.units > problem.batch.rows),
        rough_theiler(float(std::min(problem.request.theiler, 4 * kLatestRoughTime))),
        groups(divide_up(problem.queries(), kGroup)) {
    const int64_t all_groups = problem.batch.models * groups;
    const int64_t entries = all_groups * kGroup * columns.units;
    const int64_t affordable = kScratchBudget / 4 / (entries * (sizeof(T) + sizeof(int)));
    const int64_t enough = divide_up<int64_t>(16 * problem.processors, all_groups);
    const int piece = staged ? kTileRows : kChunkRows;
    const int pieces = divide_up(problem.batch.rows, piece);
    span_rows = divide_up(pieces, int(std::clamp<int64_t>(affordable, 1, enough))) * piece;
    spans = divide_up(problem.batch.rows, span_rows);
    least = arena.take<T>(entries * spans);
    where = arena.take<int>(entries * spans);
  }

  FNN_INLINE int64_t entry(int64_t model, int span, int m, int query) const {
    return ((model * spans + span) * columns.units + m) * (groups * kGroup) + query;
  }
};

template <class T, bool kStaged>
class SpanScan {
  using Plan = NearestPlan<T>;
  static constexpr int kOwn = Plan::kOwn, kThreads = Plan::kThreads;

 public:
  FNN_INLINE SpanScan(const Plan& plan, int64_t model, int span, int group)
      : plan_(plan),
        columns_(plan.columns.of(model)),
        times_(plan.columns.times_of(model)),
        rough_times_(plan.columns.rough_times_of(model)),
        entry_(plan.entry(model, span, 0, group * Plan::kGroup + threadIdx.x)),
        first_(plan.request.begin + group * Plan::kGroup),
        begin_(span * plan.span_rows) {}

  FNN_INLINE void run() const {
    each_state([&](int m, int r) {
      if (kStaged) staged(m).query[slot(r)] = column(m)[own(r)];
      least(m, r) = infinity<T>();
      where(m, r) = begin_;
    });
    const int end = lesser(begin_ + plan_.span_rows, plan_.batch.rows);
#pragma unroll 1
    for (int start = begin_; start < end; start += kChunkRows) {
      if (kStaged && start % kTileRows == 0) stage_tile(start);
      scan_chunk(start);
    }
    if (!kStaged) return;
    each_state([&](int m, int r) { plan_.least[entry(m, r)] = least(m, r); });
  }

 private:
  using Distances = T[kOwn][kChunkRows];

  FNN_INLINE void stage_tile(int start) const {
    __syncthreads();
    for (int m = 0; m < prefixes(); ++m)
      staged(m).tile[threadIdx.x] = column(m)[start + threadIdx.x];
    __syncthreads();
  }

  FNN_INLINE void scan_chunk(int start) const {
    Distances distance = {};
    exclude(distance, start);
#pragma unroll 1
    for (int m = 0; m < prefixes(); ++m) {
      const T* values = kStaged ? staged(m).tile + start % kTileRows : column(m) + start;
      T query[kOwn], best[kOwn];
      FNN_UNROLL
      for (int r = 0; r < kOwn; ++r) {
        query[r] = kStaged ? staged(m).query[slot(r)] : column(m)[own(r)];
        best[r] = least(m, r);
      }
      FNN_UNROLL
      for (int j = 0; j < kChunkRows; j += 4) {
        const Quad<T> quad = quad_at(values + j);
        FNN_UNROLL
        for (int i = 0; i < 4 * kOwn; ++i) {
          distance[i / 4][j + i % 4] += square(query[i / 4] - quad.value[i % 4]);
        }
      }
      FNN_UNROLL
      for (int r = 0; r < kOwn; ++r) {
        const T low = least_of(distance[r]);
        if (!(low < best[r])) continue;  // In a tie the earlier chunk stays.
        least(m, r) = low;
        where(m, r) = start + (!kStaged && plan_.notes_rows ? first_equal(distance[r], low) : 0);
      }
    }
  }

  FNN_INLINE void exclude(Distances& distance, int start) const {
    if (start + kChunkRows > first_ && start < first_ + Plan::kGroup) {
      FNN_UNROLL
      for (int i = 0; i < kOwn * kChunkRows; ++i) {
        const int r = i / kChunkRows, j = i % kChunkRows;
        if (own(r) - start == j) distance[r][j] = infinity<T>();
      }
    }
    if (!times_) return;
    float own_time[kOwn], reach[kOwn];
    FNN_UNROLL
    for (int r = 0; r < kOwn; ++r) {
      own_time[r] = rough_times_[own(r)];
      reach[r] = rough_window(own_time[r], plan_.rough_theiler);
    }
    FNN_UNROLL
    for (int j = 0; j < kChunkRows; j += 4) {
      const Quad<float> rough = quad_at(rough_times_ + start + j);
      bool close = false;
      FNN_UNROLL
      for (int i = 0; i < 4 * kOwn; ++i) {
        close |= fabsf(own_time[i / 4] - rough.value[i % 4]) <= reach[i / 4];
      }
      if (!warp_any(close)) continue;
      const Quad<double> times = quad_at(times_ + start + j);
      FNN_UNROLL
      for (int i = 0; i < 4 * kOwn; ++i) {
        if (in_window(times_[own(i / 4)], times.value[i % 4], plan_.request)) {
          distance[i / 4][j + i % 4] = infinity<T>();
        }
      }
    }
  }

  // Distances compare as their bits do, and newer GPUs take the least of three integers at once.
  static FNN_INLINE T least_of(const T (&values)[kChunkRows]) {
    Word<T> low = reinterpret<Word<T>>(values[0]);
    FNN_UNROLL
    for (int j = 1; j < kChunkRows; ++j) low = lesser(low, reinterpret<Word<T>>(values[j]));
    return reinterpret<T>(low);
  }

  static FNN_INLINE int first_equal(const T (&values)[kChunkRows], T wanted) {
    int found = 0;
    FNN_UNROLL
    for (int j = kChunkRows - 1; j >= 0; --j) found = values[j] == wanted ? j : found;
    return found;
  }

  template <class Visitor>
  FNN_INLINE void each_state(Visitor visit) const {
    for (int m = 0; m < prefixes(); ++m) {
      FNN_UNROLL
      for (int r = 0; r < kOwn; ++r) visit(m, r);
    }
  }

  // A thread's query r, in prefix m. Slots past the last query repeat it.
  FNN_INLINE int prefixes() const { return plan_.columns.units; }
  FNN_INLINE int slot(int r) const { return r * kThreads + threadIdx.x; }
  FNN_INLINE int own(int r) const { return lesser(first_ + slot(r), plan_.request.end - 1); }
  FNN_INLINE const T* column(int m) const { return columns_ + int64_t{m} * plan_.columns.length; }
  FNN_INLINE int64_t entry(int m, int r) const {
    return entry_ + plan_.entry(0, 0, m, r * kThreads);
  }

  FNN_INLINE auto& staged(int m) const {
    return static_cast<typename Plan::Staged*>(shared_memory())[m];
  }
  FNN_INLINE T& least(int m, int r) const {
    return kStaged ? staged(m).least[slot(r)] : plan_.least[entry(m, r)];
  }
  FNN_INLINE int& where(int m, int r) const { return plan_.where[entry(m, r)]; }

  const Plan& plan_;
  const T* columns_;
  const double* times_;
  const float* rough_times_;
  int64_t entry_;
  int first_;
  int begin_;
};

}  // namespace fnn::cuda
