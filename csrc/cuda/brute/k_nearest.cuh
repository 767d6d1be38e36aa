// Brute force for k > 1. A block collects the lists of a few queries, sorts them if their order
// matters, reports them, and then reuses their memory for its next task.
#pragma once

#include <algorithm>

#include "cuda/brute/lists.cuh"
#include "cuda/brute/sort.cuh"

namespace fnn::cuda {

template <class T>
struct KNearestPlan : Problem<T> {
  // A block's queries. Many share each row that is loaded, and few make more blocks.
  static constexpr int kFew = 2, kMany = 32 / sizeof(T);
  static constexpr int kResident = 8;  // Blocks that a multiprocessor runs at once.
  static constexpr int kLeastWidth = 4, kMostWidth = 224;
  static_assert(Lists<T, kMany>::shared_bytes(kMostWidth) <= kMostSharedBytes);

  Columns<T> columns;
  int capacity;
  int width;  // Prefixes in a pass. Each pass sums the earlier units anew, so wider is quicker.
  int passes;
  int group;
  int64_t blocks;
  int64_t block_keys;
  Key<T>* keys;

  KNearestPlan(const Problem<T>& problem, const Columns<T>& columns, Arena& arena)
      : Problem<T>(problem), columns(columns) {
    capacity = Stages{problem.batch.rows, problem.request.k}.capacity();
    const int64_t affordable_lists = kScratchBudget / (capacity * sizeof(Key<T>));
    const int64_t busy = kResident * problem.processors;
    const int64_t affordable_width = affordable_lists / (kFew * busy / 2);
    width =
        lesser(columns.units, int(std::clamp<int64_t>(affordable_width, kLeastWidth, kMostWidth)));
    passes = divide_up(step_count(problem.batch, problem.request), pass_steps());

    const auto shape = [&](int queries) {
      group = queries;
      const int64_t tasks = problem.batch.models * passes * groups();
      blocks = std::clamp<int64_t>(affordable_lists / (width * group), 1, std::min(tasks, busy));
    };
    shape(kMany);
    if (blocks <= busy / 2) shape(kFew);
    block_keys = int64_t{width} * group * capacity;
    keys = arena.take<Key<T>>(blocks * block_keys);
  }

  FNN_ANYWHERE int pass_steps() const { return width - compares_ranks(this->request); }
  FNN_ANYWHERE int groups() const { return divide_up(this->queries(), group); }

  FNN_INLINE ListTask task(int64_t number) const {
    const int64_t turn = number / groups();
    const int step = int(turn % passes) * pass_steps();
    const int stop = lesser(step + pass_steps(), step_count(this->batch, this->request));
    return {turn / passes, this->request.begin + int(number % groups()) * group,
            prefixes_for({step, stop}, this->request)};
  }
};

template <class T, int kQueries>
struct SearchLists {
  static constexpr int kMostThreads = kListThreads;
  static constexpr int kLeastResident = KNearestPlan<T>::kResident * 4 / sizeof(T);
  using Own = Lists<T, kQueries>;
  KNearestPlan<T> plan;

  FNN_INLINE void operator()() const {
    const Own lists{plan, plan.columns, plan.capacity, plan.keys + blockIdx.x * plan.block_keys};
    while (take_task()) {
      for (auto caution = Caution::guess; !lists.collect(caution);) {
        if (caution == Caution::crawl) fail();  // Only a bug gets here, and must not hang the GPU.
        caution = Caution(int(caution) + 1);
      }
      if (plan.sorts()) {
        each_list(Own::count(), [&](int number, int size) { sort_keys(lists.list(number), size); });
        __syncthreads();
      }
      // With "paper" the last prefix only supplies ranks.
      each_list(Own::count() - compares_ranks(plan.request) * kQueries,
                [&](int number, int size) { report(lists, number, size); });
    }
  }

 private:
  // From a queue, because tasks differ in length and not every block need be running.
  FNN_INLINE bool take_task() const {
    __syncthreads();
    ListTask& task = Own::shared().task;
    while (threadIdx.x == 0) {
      const int64_t number = atomic_add(plan.tasks_taken, 1);
      task = plan.task(number);
      if (task.model >= plan.batch.models || plan.by_brute(task.model)) break;
    }
    __syncthreads();
    return task.model < plan.batch.models;
  }

  // A warp for each of the first `count` lists, except those of repeated queries.
  template <class Visitor>
  FNN_INLINE void each_list(int count, Visitor visit) const {
    for (int number = threadIdx.x / kWarp; number < count; number += kListWarps) {
      const int q = number % kQueries;
      if (Own::task().first + q < plan.request.end)
        visit(number, Own::heads(number / kQueries).held[q]);
    }
  }

  FNN_INLINE void report(const Own& lists, int number, int size) const {
    const Job<T> job = plan.job(Own::task().model);
    const int m = Own::task().prefixes.first + number / kQueries,
              own = lists.own(number % kQueries);
    const Key<T>* keys = lists.list(number);
    if (!job.request.counts) {
      for (int j = own_lane(); j < job.request.k; j += kWarp) {
        write_neighbor(job, m, own, j, j < size ? keys[j] : key_of(infinity<T>(), 0));
      }
      return;
    }
    const Key<T>* ranks = compares_ranks(job.request) ? lists.list(number + kQueries) : keys;
    int false_pairs = 0;
    for (int j = own_lane(); j < size; j += kWarp) {
      false_pairs += is_false(job, m, own, keys[j], distance_of<T>(ranks[j]));
    }
    false_pairs = warp_sum(false_pairs);
    if (own_lane() == 0 && m == 0) atomic_add(job.request.counts, size);
    if (own_lane() == 0 && false_pairs) atomic_add(job.request.counts + m + 1, false_pairs);
  }
};

template <class T, int kQueries>
void launch_lists(const KNearestPlan<T>& plan, void* stream) {
  launch(SearchLists<T, kQueries>{plan}, plan.blocks, kListThreads, stream,
         Lists<T, kQueries>::shared_bytes(plan.width));
}

template <class T>
void search_k_nearest(const KNearestPlan<T>& plan, void* stream) {
  if (plan.group == plan.kMany) {
    launch_lists<T, KNearestPlan<T>::kMany>(plan, stream);
  } else {
    launch_lists<T, KNearestPlan<T>::kFew>(plan, stream);
  }
}

}  // namespace fnn::cuda
