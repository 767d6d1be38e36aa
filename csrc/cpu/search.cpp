// Runs a request on the CPU: measures the batch, builds its trees and shares out the packets.
#include <algorithm>

#include "cpu/cpu.hpp"
#include "cpu/forest.hpp"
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

// The positions in `tree` of the queries, if they are not simply all rows or a run of them.
template <class T>
std::vector<int> query_positions(const Job<T>& job, const Tree<T>& tree) {
  std::vector<int> positions;
  if (!tree.order || job.queries() == job.rows) return positions;
  for (int position = 0; position < job.rows; ++position) {
    if (job.is_query(tree.order[position])) positions.push_back(position);
  }
  return positions;
}

// Each run of steps is searched in a tree of its own.
template <class T>
void search_model(const Batch& batch, const Job<T>& job, const Kernel<T>& kernel,
                  const std::vector<Span>& runs, bool spatial, int threads) {
  std::vector<int> units;
  for (const Span steps : runs) units.push_back(prefixes_for(steps, job.request).last);
  const Forest<T> forest(job, units, spatial ? kernel.packet_queries : 0, kernel, threads);

  std::vector<std::vector<int>> positions;
  std::vector<Pass<T>> passes;
  size_t bytes = 0;
  for (size_t i = 0; i < runs.size(); ++i) {
    const Span prefixes = prefixes_for(runs[i], job.request);
    const auto& listed = positions.emplace_back(query_positions(job, forest[i]));
    passes.push_back({prefixes, forest[i], listed.empty() ? nullptr : listed.data()});
    bytes =
        std::max(bytes, kernel.workspace_bytes(batch, job.request, prefixes.last - prefixes.first));
  }

  std::vector<Job<T>> jobs(threads, job);  // Each thread counts on its own.
  std::vector<void*> workspaces(threads);
  const Memory memory = allocate([&](Arena& arena) {
    for (int thread = 0; thread < threads; ++thread) {
      workspaces[thread] = arena.take<char>(bytes);
      if (job.request.counts) jobs[thread].request.counts = arena.take<int64_t>(job.units);
    }
  });
  const int counted = job.request.counts ? job.units : 0;
  for (const Job<T>& own : jobs) std::fill_n(own.request.counts, counted, 0);

  // Even by brute force, one item is short enough for Ctrl-C.
  const int packets = divide_up(job.queries(), kernel.packet_queries);
  const double brief = 2e8 / (job.units * (job.rows + 500.0 * job.request.k));
  const int run = int(std::clamp(std::min(packets / (8.0 * threads), brief), 1.0, 32.0));
  const int items = divide_up(packets, run);
  parallel_for(passes.size() * items, threads, [&](int64_t item, int thread) {
    const int begin = int(item % items) * run;
    const Pass<T>& pass = passes[passes.size() - 1 - item / items];  // The slowest first.
    kernel.search(batch, jobs[thread], pass, begin, std::min(begin + run, packets),
                  workspaces[thread]);
  });
  for (const Job<T>& own : jobs) {
    for (int unit = 0; unit < counted; ++unit) job.request.counts[unit] += own.request.counts[unit];
  }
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
      const bool spatial = pruning.value_or(pruning_wins(batch, request, moments));
      const auto runs = spatial ? plan_trees(batch, request, moments)
                                : std::vector<Span>{{0, step_count(batch, request)}};
      search_model(batch, job, kernel, runs, spatial, threads);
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
