// Runs a request on the CPU: measures the batch, builds its trees and shares out the packets.
#include <algorithm>

#include "cpu/cpu.hpp"
#include "cpu/fill_grid.hpp"
#include "cpu/forest.hpp"
#include "cpu/plan.hpp"
#include "cpu/threads.hpp"
#include "search/weigh.hpp"

namespace fnn::cpu {
namespace {

template <class T>
std::vector<Moments> measure_units(const Job<T>& job) {
  // One row for each lane makes a flat block, which vectorises whatever the number of units.
  const size_t units = job.units, total = job.rows * units;
  const size_t block = std::min(job.rows, kMomentLanes) * units;
  std::vector<Moments> lanes(block);
  std::vector<T> origins(block);
  for (size_t i = 0; i < block; i += units) std::copy_n(job.z, units, &origins[i]);
  for (size_t start = 0; start < total; start += block) {
    for (size_t i = 0, count = std::min(block, total - start); i < count; ++i) {
      lanes[i].add(double(job.z[start + i]) - double(origins[i]));
    }
  }
  for (size_t half = kMomentLanes / 2 * units; half >= units; half /= 2) {
    for (size_t i = half; i < lanes.size(); ++i) lanes[i - half].merge(lanes[i]);
    lanes.resize(std::min(half, lanes.size()));
  }
  return lanes;
}

// The trees that one model's search goes through, each for a run of its steps.
template <class T>
class Stages : public std::vector<Stage<T>> {
 public:
  Stages(const Job<T>& job, const Plan& plan, const std::vector<Moments>& moments,
         const Kernel<T>& kernel, int threads)
      : forest_(job, plan.widths, plan.grain, kernel, threads) {
    if (plan.needs_plain_copy) plain_.emplace(job, std::vector{plan.widths.back()}, 0, kernel, 1);
    const Tree<T>* plain = plain_                             ? &(*plain_)[0]
                           : job.request.k > 1 && !plan.grain ? &forest_[0]
                                                              : nullptr;
    std::vector<Seam<T>> seams(plan.prefixes.size() + 1);
    seam_memory_ = allocate([&](Arena& arena) {
      for (size_t i = 1; plan.has_seams && i < plan.prefixes.size(); ++i) {
        seams[i] = {arena.take<T>(seam_entries(job)), arena.take<T>(seam_entries(job))};
      }
    });
    for (size_t i = plan.prefixes.size(); i-- > 0;) {  // The slowest first.
      const int* queries = list_queries(job, forest_[i]);
      const Pass<T> pass{plan.prefixes[i], forest_[i], queries, seams[i], seams[i + 1]};
      const int live = plan.widths[i].live;
      Grid<T> grid;
      if (kernel.reads_grids && job.request.k == 1 && plan.grain) {
        grid_memory_.push_back(fill_grid(grid, job, moments, forest_[i], live, threads));
      }
      this->push_back({pass, live, plain, grid});
    }
  }

  // Once every stage has been searched.
  void count_across_seams(const Job<T>& job) const {
    for (const Stage<T>& stage : *this) {
      const auto [lifted, ranks] = stage.before;
      const T rtol = T(job.request.rtol), far = job.far[stage.prefixes.first];
      int64_t parted = 0;
      for (size_t i = 0; ranks && i < seam_entries(job); ++i) {
        parted += (ranks[i] < infinity<T>()) & false_by_paper(lifted[i], ranks[i], rtol, far);
      }
      if (ranks) job.request.counts[stage.prefixes.first] += parted;
    }
  }

 private:
  static size_t seam_entries(const Job<T>& job) { return size_t(job.queries()) * job.request.k; }

  const int* list_queries(const Job<T>& job, const Tree<T>& tree) {
    if (!tree.order || job.queries() == job.rows) return nullptr;
    std::vector<int>& positions = positions_.emplace_back();
    for (int position = 0; position < job.rows; ++position) {
      if (job.is_query(tree.order[position])) positions.push_back(position);
    }
    return positions.data();
  }

  Forest<T> forest_;
  std::optional<Forest<T>> plain_;
  std::vector<std::vector<int>> positions_;
  Memory seam_memory_;
  std::vector<Memory> grid_memory_;
};

template <class T>
void search_stages(const Batch& batch, const Job<T>& job, const Stages<T>& stages,
                   const Kernel<T>& kernel, int threads) {
  struct Worker {
    Job<T> job;  // With counts of its own.
    void* scratch;
    int* without_boxes;  // For each stage.
  };
  const int packets = divide_up(job.queries(), kernel.packet_queries);
  threads = std::min(threads, packets);
  const int counted = job.request.counts ? job.units : 0;
  size_t bytes = 0;
  for (const Stage<T>& stage : stages)
    bytes = std::max(bytes, kernel.scratch_bytes(batch, job.request.k, stage));
  std::vector<Worker> workers(threads, {job});
  const Memory memory = allocate([&](Arena& arena) {
    for (Worker& worker : workers) {
      worker.scratch = arena.take<char>(bytes);
      worker.without_boxes = arena.take<int>(stages.size());
      if (counted) worker.job.request.counts = arena.take<int64_t>(counted);
    }
  });
  for (const Worker& worker : workers) {
    std::fill_n(worker.without_boxes, stages.size(), 0);
    std::fill_n(worker.job.request.counts, counted, 0);
  }

  // Even by brute force, one item is short enough for Ctrl-C.
  const double brief = 1e8 / (job.units * (job.rows + 200.0 * job.request.k));
  const int run = int(std::clamp(std::min(packets / (8.0 * threads), brief), 1.0, 32.0));
  const int items = divide_up(packets, run);
  parallel_for(stages.size() * items, threads, [&](int64_t item, int thread) {
    const Worker& worker = workers[thread];
    const int stage = int(item / items), begin = int(item % items) * run;
    kernel.search(batch, worker.job, stages[stage], {begin, std::min(begin + run, packets)},
                  worker.scratch, worker.without_boxes[stage]);
  });
  for (const Worker& worker : workers) {
    for (int unit = 0; unit < counted; ++unit)
      job.request.counts[unit] += worker.job.request.counts[unit];
  }
  stages.count_across_seams(job);
}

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
      const Plan plan(batch, request, moments, pruning, kernel.packet_queries);
      search_stages(batch, job, Stages<T>(job, plan, moments, kernel, threads), kernel, threads);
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
  parallel_for(batch.models * rows, threads, [&](int64_t a, int) {
    const T* others = z + (a - a % rows) * units;
    for (int64_t b = 0; b < rows; ++b) {
      write_prefix_distances(z + a * units, others + b * units, units,
                             out + (a * rows + b) * units);
    }
  });
}

}  // namespace

void search(const Batch& batch, const Request& request, Pruning pruning,
            const std::string& instruction_set, int threads) {
  const Kernels& kernels = kernels_for(instruction_set);
  if (batch.is_double) {
    search_models<double>(batch, request, pruning, kernels, threads);
  } else {
    search_models<float>(batch, request, pruning, kernels, threads);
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
