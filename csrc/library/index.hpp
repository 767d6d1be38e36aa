// A tree over a library's rows or over its queries, and the searches on it.
#pragma once

#include <string>
#include <vector>

#include "cpu/forest.hpp"
#include "library/kernel.hpp"

namespace fnn::library {

struct Hardware {
  std::string instruction_set;
  int threads;
};

// It copies the first `units` columns of the rows, which must be finite and have times.
template <class T>
class Index {
 public:
  // Runs of `grain` positions keep the rows' order. If all do, `nearest` uses brute force.
  Index(const Rows<T>& rows, int units, int grain, const Hardware& hardware)
      : rows_(rows.rows),
        plain_(grain >= rows.rows),
        forest_(rows, {{units, units}}, std::max(grain, kLeafRows),
                cpu::kernels_for(hardware.instruction_set), hardware.threads) {}

  int rows() const { return rows_; }
  const Tree<T>& tree() const { return forest_[0]; }

  // Fills (queries, k).
  void nearest(const Index& queries, int k, double theiler, T* distances, int64_t* indices,
               const Hardware& hardware) const {
    const Kernel<T>& kernel = kernels_for(hardware.instruction_set);
    const NearestJob<T> job{tree(), queries.tree(), theiler, k, distances, indices};
    // Even if nothing is pruned, one item is short enough for Ctrl-C.
    const double products = double(rows_) * tree().units + 2000.0 * k;
    const int threads = cpu::threads_for(products * queries.rows_ / 4, hardware.threads);
    const double even = std::max(1.0 * kLeafRows, queries.rows_ / (8.0 * threads));
    const int run =
        std::bit_floor(unsigned(std::clamp(std::min(even, 1e9 / products), 1.0, 1024.0)));
    std::vector<void*> scratch(threads);
    const cpu::Memory memory = cpu::allocate([&](Arena& arena) {
      for (void*& own : scratch) own = arena.take<char>(plain_ ? kernel.scan_bytes(job) : 0);
    });
    cpu::parallel_for(divide_up(queries.rows_, run), threads, [&](int64_t item, int thread) {
      const int begin = int(item) * run, end = std::min(begin + run, queries.rows_);
      plain_ ? kernel.scan(job, begin, end, scratch[thread]) : kernel.nearest(job, begin, end);
    });
  }

  // For each limit, the pairs whose times differ by at most `window`.
  void count_pairs(const T* limits, int radii, double window, int64_t* counts,
                   const Hardware& hardware) const {
    const Kernel<T>& kernel = kernels_for(hardware.instruction_set);
    const PairJob<T> job{tree(), rows_, window, limits, radii};
    const int threads = pair_threads(hardware);
    const size_t stride = radii + Arena::kAlignment / sizeof(int64_t);  // No shared cache lines.
    std::vector<int64_t> steps(threads * stride);
    cpu::parallel_for(tree().leaves, threads, [&](int64_t leaf, int thread) {
      kernel.count_pairs(job, int(leaf), &steps[thread * stride]);
    });
    int64_t count = 0;
    for (int j = 0; j < radii; ++j) {
      for (int thread = 0; thread < threads; ++thread) count += steps[thread * stride + j];
      counts[j] = count;
    }
  }

  // The pairs outside the Theiler window, in any order.
  void list_pairs(T limit, double theiler, PairList& list, const Hardware& hardware) const {
    const Kernel<T>& kernel = kernels_for(hardware.instruction_set);
    const PairJob<T> job{tree(), rows_, theiler, &limit, 1};
    cpu::parallel_for(tree().leaves, pair_threads(hardware),
                      [&](int64_t leaf, int) { kernel.list_pairs(job, int(leaf), list); });
  }

 private:
  int pair_threads(const Hardware& hardware) const {
    return cpu::threads_for(0.25 * rows_ * rows_ * tree().units, hardware.threads);
  }

  int rows_;
  bool plain_;
  cpu::Forest<T> forest_;
};

// How many pairs of ascending times differ by at most `window`.
inline int64_t pairs_in_window(const double* times, int64_t size, double window) {
  int64_t pairs = 0;
  for (int64_t first = 0, last = 0; last < size; ++last) {
    while (first < last && times[last] - times[first] > window) ++first;
    pairs += last - first;
  }
  return pairs;
}

}  // namespace fnn::library
