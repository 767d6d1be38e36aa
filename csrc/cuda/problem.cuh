// What both searches know about a request, and which of them takes each model.
//
// The host goes by sizes alone, because looking at the data would mean waiting for the GPU. Where
// either search might win it launches both, and a survey of the trees decides on the device.
#pragma once

#include "cuda/warp.cuh"
#include "search/job.hpp"
#include "search/moments.hpp"

namespace fnn::cuda {

// For the part of scratch memory that grows with the number of blocks.
constexpr size_t kScratchBudget = size_t{1} << 30;

// The survey tries this many pairs of a packet and a leaf, in each model.
constexpr int kSurveyPairs = 2048;

template <class T>
struct Problem {
  Batch batch;
  Request request;
  int processors;
  bool tries_trees;
  bool tries_brute;
  int most_visits;  // The trees take a model if the survey finds no more.

  Moments* moments;      // (models, units)
  T* far;                // (models, units)
  bool* usable;          // (models)
  int* visits;           // (models): the survey's pairs in which the leaf would be read
  int64_t* tasks_taken;  // For blocks that draw their tasks from a queue.

  Problem(const Batch& batch, const Request& request, Pruning pruning, Arena& arena)
      : batch(batch),
        request(request),
        processors(multiprocessors()),
        moments(arena.take<Moments>(batch.models * batch.units)),
        far(arena.take<T>(batch.models * batch.units)),
        usable(arena.take<bool>(batch.models)),
        visits(arena.take<int>(batch.models)),
        tasks_taken(arena.take<int64_t>(1)) {
    const double left = 1 - upkeep_in_trees();
    tries_trees = pruning.value_or(left > 0 && brute_work() >= kWorkWorthTrees * processors);
    tries_brute = !pruning.value_or(false);
    most_visits = !tries_trees ? -1 : !tries_brute ? 0 : int(kSurveyPairs * left / kCostOfVisit);
  }

  FNN_ANYWHERE int queries() const { return request.end - request.begin; }
  FNN_ANYWHERE bool sorts() const { return !request.counts || compares_ranks(request); }

  FNN_ANYWHERE int prefixes() const {
    return prefixes_for({0, step_count(batch, request)}, request).last;
  }

  FNN_INLINE Job<T> job(int64_t model) const {
    return {batch, request, model, far + model * batch.units};
  }

  FNN_INLINE bool by_trees(int64_t model) const {
    return usable[model] && visits[model] <= most_visits;
  }

  FNN_INLINE bool by_brute(int64_t model) const {
    return usable[model] && visits[model] > most_visits;
  }

 private:
  // These figures come from a prototype's timings. `bench loss --brute --trees` checks them.

  // For each multiprocessor: half a millisecond's work, a few times what building trees takes.
  static constexpr double kWorkWorthTrees = 2.3e7;
  // A leaf's cost in a tree, where its cost by brute force is 1.
  static constexpr double kCostOfVisit = 3.5;

  // In pairs of rows times units, at the speed of k = 1.
  double brute_work() const {
    return double(queries()) * batch.rows * prefixes() * (request.k == 1 ? 1 : 2.5);
  }

  // What keeping k neighbours costs in a tree, as a share of the whole brute-force search.
  double upkeep_in_trees() const { return (request.k - 1) * (sorts() ? 2048.0 : 512) / batch.rows; }
};

}  // namespace fnn::cuda
