// Runs a request on the CPU: measures the batch, builds its trees and shares out the packets.
#include <algorithm>
#include <atomic>
#include <cfenv>
#include <memory>
#include <stdexcept>

#include "cpu/cpu.hpp"
#include "cpu/kd_order.hpp"
#include "cpu/kernel.hpp"
#include "cpu/plan.hpp"
#include "cpu/threads.hpp"
#include "search/weigh.hpp"

namespace fnn::cpu {
namespace {

template <class T>
std::vector<Moments> measure_units(const Job<T>& job) {
  const size_t units = job.units;
  const int used = std::min(job.rows, kMomentLanes);
  std::vector<Moments> lanes(used * units);
  for (int row = 0; row < job.rows; ++row) {
    Moments* lane = &lanes[row % kMomentLanes * units];
    for (size_t unit = 0; unit < units; ++unit) {
      lane[unit].add(double(job.at(row, unit)) - double(job.at(0, unit)));
    }
  }
  for (size_t half = kMomentLanes / 2 * units; half >= units; half /= 2) {
    for (size_t i = half; i < lanes.size(); ++i) lanes[i - half].merge(lanes[i]);
    lanes.resize(std::min(half, lanes.size()));
  }
  return lanes;
}

// One model's search. All memory is taken up front: no exception may leave a parallel region.
template <class T>
class Search {
 public:
  Search(const Batch& batch, const Job<T>& job, const Kernel<T>& kernel,
         const std::vector<Span>& runs, bool spatial, int threads)
      : batch_(batch), job_(job), kernel_(kernel), spatial_(spatial), threads_(threads) {
    Arena measure(nullptr);
    lay_out(measure, runs);
    size_t space = measure.used() + Arena::kAlignment;
    memory_.reset(new char[space]);
    void* start = memory_.get();
    Arena arena(std::align(Arena::kAlignment, measure.used(), start, space));
    lay_out(arena, runs);
  }

  void run() {
    std::atomic<int> next_worker{0};
    std::fenv_t callers;
    std::fegetenv(&callers);
#pragma omp parallel num_threads(threads_) if (threads_ > 1)
    {
      // If only the caller flushed denormals, the result would depend on who took which packet.
      std::fenv_t own;
      std::fegetenv(&own);
      std::fesetenv(&callers);
      if (spatial_) order_rows();
      fill_trees();
      search_packets(workers_[next_worker++]);
      std::fesetenv(&own);
    }
  }

 private:
  struct Stage {
    Pass<T> pass;
    uint64_t* keys;
    int* queries;
  };

  struct Worker {
    void* workspace;
    int64_t* counts;
  };

  void lay_out(Arena& arena, const std::vector<Span>& runs) {
    stages_.clear();
    workers_.clear();
    const bool lists_queries = spatial_ && job_.queries() < job_.rows;
    int widest = 0;
    for (const Span steps : runs) {
      const Span prefixes = prefixes_for(steps, job_.request);
      Tree<T> tree(arena, batch_, prefixes.last, spatial_);
      if (spatial_) tree.order = arena.take<int>(job_.rows);
      uint64_t* keys = arena.take<uint64_t>(spatial_ ? job_.rows : 0);
      int* queries = lists_queries ? arena.take<int>(job_.queries()) : nullptr;
      stages_.push_back({{prefixes, tree, queries}, keys, queries});
      widest = std::max(widest, prefixes.last - prefixes.first);
    }
    const size_t bytes = kernel_.workspace_bytes(batch_, job_.request, widest);
    for (int thread = 0; thread < threads_; ++thread) {
      workers_.push_back({arena.take<char>(bytes), arena.take<int64_t>(job_.units)});
    }
  }

  void order_rows() const {
#pragma omp for schedule(dynamic)
    for (size_t i = 0; i < stages_.size(); ++i) {
      const Stage& stage = stages_[i];
      KdOrder<T>(job_, stage.pass.tree, stage.keys).build(kernel_.packet_queries);
    }
  }

  void fill_trees() const {
    for (const Stage& stage : stages_) {
      const Tree<T>& tree = stage.pass.tree;
#pragma omp for schedule(static, 16) nowait
      for (int leaf = 0; leaf < std::max(tree.leaves, tree.first_leaf); ++leaf) {
        for (int slot = 0; slot < kLeafRows && leaf < tree.leaves; ++slot) {
          prefetch_row(job_, tree, (leaf + 1) * kLeafRows + slot);
          tree.place(job_, leaf * kLeafRows + slot);
        }
        if (spatial_) tree.enclose_leaf(job_, leaf);
      }
    }
#pragma omp barrier
    if (!spatial_) return;
#pragma omp for schedule(dynamic)
    for (size_t i = 0; i < stages_.size(); ++i) {
      const Tree<T>& tree = stages_[i].pass.tree;
      for (int node = tree.first_leaf - 1; node > 0; --node) tree.enclose_children(node);
      int* queries = stages_[i].queries;
      for (int position = 0; queries && position < job_.rows; ++position) {
        if (job_.is_query(tree.order[position])) *queries++ = position;
      }
    }
  }

  void search_packets(const Worker& worker) const {
    Job<T> job = job_;
    if (job.request.counts) job.request.counts = worker.counts;
    std::fill_n(worker.counts, job.units, 0);

    const int packets = divide_up(job.queries(), kernel_.packet_queries);
    const int run = std::clamp(packets / (8 * threads_), 1, 32);
    for (const Stage& stage : stages_) {
#pragma omp for schedule(dynamic) nowait
      for (int begin = 0; begin < packets; begin += run) {
        const int end = std::min(begin + run, packets);
        kernel_.search(batch_, job, stage.pass, begin, end, worker.workspace);
      }
    }
    for (int unit = 0; job.request.counts && unit < job.units; ++unit) {
#pragma omp atomic
      job_.request.counts[unit] += worker.counts[unit];
    }
  }

  const Batch& batch_;
  const Job<T>& job_;
  const Kernel<T>& kernel_;
  const bool spatial_;
  const int threads_;
  std::unique_ptr<char[]> memory_;
  std::vector<Stage> stages_;
  std::vector<Worker> workers_;
};

template <class T>
void search_models(const Batch& batch, const Request& request, Pruning pruning,
                   const Kernel<T>& kernel, int threads) {
  if (request.counts) std::fill_n(request.counts, batch.models * batch.units, 0);
  if (request.begin == request.end) return;
  threads = threads_for(double(request.end - request.begin) * batch.rows * batch.units, threads);

  std::vector<T> far(batch.units);
  for (int64_t model = 0; model < batch.models; ++model) {
    const Job<T> job(batch, request, model, far.data());
    const std::vector<Moments> moments = measure_units(job);
    const bool usable = measure_prefixes(moments.data(), batch, request, far.data());
    if (usable) {
      const bool spatial = pruning.value_or(pruning_wins(batch, request, moments));
      const auto runs = spatial ? plan_trees(batch, request, moments)
                                : std::vector<Span>{{0, step_count(batch, request)}};
      Search<T>(batch, job, kernel, runs, spatial, threads).run();
    } else if (!request.counts) {
      for (int64_t i = 0; i < job.list_size(); ++i) job.write_entry(i, NAN, -1);
    }
    if (request.weighing.loss) weigh(job, moments.data(), usable);
  }
}

template <class T>
void write_distances(const Batch& batch, T* out, int threads) {
  const T* z = static_cast<const T*>(batch.z);
  const int64_t rows = batch.rows, units = batch.units;
  threads = threads_for(4.0 * batch.models * rows * rows * units, threads);
#pragma omp parallel for num_threads(threads) if (threads > 1)
  for (int64_t a = 0; a < batch.models * rows; ++a) {
    const T* others = z + (a - a % rows) * units;
    for (int64_t b = 0; b < rows; ++b) {
      write_prefix_distances(z + a * units, others + b * units, units,
                             out + (a * rows + b) * units);
    }
  }
}

}  // namespace

void search(const Batch& batch, const Request& request, Pruning pruning,
            const std::string& instruction_set, int threads) {
  const Kernels& kernels = kernels_for(instruction_set);
  if (batch.is_double) {
    search_models(batch, request, pruning, kernels.for_double, threads);
  } else {
    search_models(batch, request, pruning, kernels.for_float, threads);
  }
}

void distances(const Batch& batch, void* out, int threads) {
  if (batch.is_double) {
    write_distances(batch, static_cast<double*>(out), threads);
  } else {
    write_distances(batch, static_cast<float*>(out), threads);
  }
}

}  // namespace fnn::cpu
