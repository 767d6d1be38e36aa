// Runs a request on the GPU. All models of a batch share every launch.
#include <algorithm>
#include <optional>

#include "cuda/brute/k_nearest.cuh"
#include "cuda/brute/nearest.cuh"
#include "cuda/cuda.hpp"
#include "cuda/measure.cuh"
#include "cuda/trees/search.cuh"
#include "search/weigh.hpp"

namespace fnn::cuda {
namespace {

template <class T>
struct Weigh {
  Problem<T> problem;

  FNN_INLINE void operator()(int64_t) const {
    weigh(problem.job(0), problem.moments, problem.usable[0]);
  }
};

template <class T>
struct WriteDistances {
  Batch batch;
  T* out;

  FNN_INLINE void operator()(int64_t pair) const {
    const T* z = static_cast<const T*>(batch.z);
    const int64_t a = pair / batch.rows;
    const int64_t b = a - a % batch.rows + pair % batch.rows;
    write_prefix_distances(z + a * batch.units, z + b * batch.units, batch.units,
                           out + pair * batch.units);
  }
};

// The searches that may serve a request. Each passes over the models that are not its own.
template <class T>
class Searches {
 public:
  // With a null `scratch` it only measures.
  Searches(const Batch& batch, const Request& request, Pruning pruning, void* scratch)
      : arena_(scratch), problem_(batch, request, pruning, arena_), columns_(problem_, arena_) {
    if (problem_.queries() == 0) return;
    Arena reused = arena_;  // The trees are done with before brute force starts.
    if (problem_.tries_trees) trees_.emplace(problem_, reused);
    if (problem_.tries_brute && request.k == 1) nearest_.emplace(problem_, columns_, arena_);
    if (problem_.tries_brute && request.k > 1) k_nearest_.emplace(problem_, columns_, arena_);
    if (reused.used() > arena_.used()) arena_ = reused;
  }

  size_t bytes() const { return arena_.used(); }

  void run(void* stream) const {
    start_models(problem_, columns_, stream);
    if (trees_) search_trees(*trees_, stream);
    if (nearest_) search_nearest(*nearest_, stream);
    if (k_nearest_) search_k_nearest(*k_nearest_, stream);
    if (problem_.request.weighing.loss) for_each(1, Weigh<T>{problem_}, stream);
  }

 private:
  Arena arena_;
  Problem<T> problem_;
  Columns<T> columns_;
  std::optional<TreePlan<T>> trees_;
  std::optional<NearestPlan<T>> nearest_;
  std::optional<KNearestPlan<T>> k_nearest_;
};

}  // namespace

std::string probe() { return launch_obstacle<MeasureAndCopy<float>>(); }

size_t scratch_bytes(const Batch& batch, const Request& request, Pruning pruning) {
  if (batch.models == 0) return 0;
  return batch.is_double ? Searches<double>(batch, request, pruning, nullptr).bytes()
                         : Searches<float>(batch, request, pruning, nullptr).bytes();
}

void search(const Batch& batch, const Request& request, Pruning pruning, void* scratch,
            void* stream) {
  if (batch.models == 0) return;
  if (batch.is_double) {
    Searches<double>(batch, request, pruning, scratch).run(stream);
  } else {
    Searches<float>(batch, request, pruning, scratch).run(stream);
  }
}

void distances(const Batch& batch, void* out, void* stream) {
  const int64_t pairs = batch.models * batch.rows * batch.rows;
  if (batch.is_double) {
    for_each(pairs, WriteDistances<double>{batch, static_cast<double*>(out)}, stream);
  } else {
    for_each(pairs, WriteDistances<float>{batch, static_cast<float*>(out)}, stream);
  }
}

}  // namespace fnn::cuda
