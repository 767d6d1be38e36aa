// Brute force for k = 1: one kernel scans the spans, and a second merges them and reports.
#pragma once

#include "cuda/brute/spans.cuh"

namespace fnn::cuda {

// A block for each group, span and model.
template <class T, bool kStaged>
struct ScanSpans {
  static constexpr int kMostThreads = NearestPlan<T>::kThreads, kLeastResident = 4;
  NearestPlan<T> plan;

  FNN_INLINE void operator()() const {
    const int group = blockIdx.x % plan.groups, span = blockIdx.x / plan.groups % plan.spans;
    const int64_t model = blockIdx.x / plan.groups / plan.spans;
    if (plan.by_brute(model)) SpanScan<T, kStaged>(plan, model, span, group).run();
  }
};

// A team of eight threads takes one query in one prefix: they share its spans, and then the rows
// of its best chunk. The blocks of a model share its tasks.
template <class T>
struct ReportNearest {
  static constexpr int kMostThreads = 256, kLeastResident = 0;
  static constexpr int kTeam = kChunkRows / 4, kTeams = kMostThreads / kTeam;
  NearestPlan<T> plan;
  int blocks_of_model;

  // At most 2^19 * 2^12, which is one too many for an int.
  static FNN_ANYWHERE uint32_t tasks(const NearestPlan<T>& plan) {
    return uint32_t(divide_up(plan.queries(), kTeams)) * step_count(plan.batch, plan.request);
  }

  FNN_INLINE void operator()() const {
    const int64_t model = blockIdx.x / blocks_of_model;
    if (!plan.by_brute(model)) return;
    const Job<T> job = plan.job(model);
    const uint32_t rounds = divide_up(plan.queries(), kTeams);
    for (uint32_t task = blockIdx.x % blocks_of_model; task < tasks(plan);
         task += blocks_of_model) {
      report(job, model, task / rounds, task % rounds * kTeams + threadIdx.x / kTeam);
    }
  }

 private:
  FNN_INLINE void report(const Job<T>& job, int64_t model, int m, int number) const {
    const bool speaks = number < plan.queries() && member() == 0;
    const int query = lesser(number, plan.queries() - 1), own = job.request.begin + query;
    Key<T> nearest = best_of_spans(model, m, query);
    if (!plan.notes_rows) nearest = best_of_chunk(model, m, own, row_of(nearest));
    if (!job.request.counts) {
      if (speaks) write_neighbor(job, m, own, 0, nearest);
      return;
    }
    const T rank =
        compares_ranks(job.request) ? distance_of<T>(best_of_spans(model, m + 1, query)) : 0;
    const bool found = speaks && distance_of<T>(nearest) < infinity<T>();
    if (m == 0) count(job.request.counts, found);
    count(job.request.counts + m + 1, found && is_false(job, m, own, nearest, rank));
  }

  FNN_INLINE Key<T> best_of_spans(int64_t model, int m, int query) const {
    Key<T> best = ~Key<T>(0);
    for (int span = member(); span < plan.spans; span += kTeam) {
      const int64_t entry = plan.entry(model, span, m, query);
      best = lesser(best, key_of(plan.least[entry], plan.where[entry]));
    }
    return least_in_team(best);
  }

  FNN_INLINE Key<T> best_of_chunk(int64_t model, int m, int own, int start) const {
    const int first = start + 4 * member();
    const T* column = plan.columns.of(model);
    T distance[4] = {};
    for (int unit = 0; unit <= m; ++unit, column += plan.columns.length) {
      const Quad<T> quad = quad_at(column + first);
      FNN_UNROLL
      for (int j = 0; j < 4; ++j) distance[j] += square(column[own] - quad.value[j]);
    }
    const double* times = plan.columns.times_of(model);
    Key<T> best = key_of(infinity<T>(), 0);
    FNN_UNROLL
    for (int j = 0; j < 4; ++j) {
      const int row = first + j;
      const bool excluded =
          row == own || (times && in_window(times[own], times[row], plan.request));
      if (!excluded) best = lesser(best, key_of(distance[j], row));
    }
    return least_in_team(best);
  }

  static FNN_INLINE int member() { return threadIdx.x % kTeam; }

  static FNN_INLINE Key<T> least_in_team(Key<T> key) {
    FNN_UNROLL
    for (int gap = 1; gap < kTeam; gap *= 2) key = lesser(key, from_lane(key, own_lane() ^ gap));
    return key;
  }

  static FNN_INLINE void count(int64_t* total, bool vote) {
    const int votes = __syncthreads_count(vote);
    if (threadIdx.x == 0 && votes) atomic_add(total, votes);
  }
};

template <class T>
void search_nearest(const NearestPlan<T>& plan, void* stream) {
  using Plan = NearestPlan<T>;
  const int64_t models = plan.batch.models, blocks = models * plan.spans * plan.groups;
  if (plan.staged) {
    const size_t shared_bytes = plan.columns.units * sizeof(typename Plan::Staged);
    launch(ScanSpans<T, true>{plan}, blocks, Plan::kThreads, stream, shared_bytes);
  } else {
    launch(ScanSpans<T, false>{plan}, blocks, Plan::kThreads, stream);
  }
  using Report = ReportNearest<T>;
  const int each =
      int(std::min<int64_t>(Report::tasks(plan), divide_up<int64_t>(32 * plan.processors, models)));
  launch(Report{plan, each}, models * each, Report::kMostThreads, stream);
}

}  // namespace fnn::cuda
