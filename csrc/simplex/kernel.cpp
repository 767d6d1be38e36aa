// Compiled once for each instruction set, with FNN_KERNELS naming the table that it defines.
#include "simplex/kernel.hpp"

#include "simplex/lags.hpp"
#include "simplex/scan.hpp"
#include "simplex/score.hpp"
#include "simplex/smap.hpp"

namespace fnn::simplex {

static void score_lists(const ListJob& job, int begin, int end, float* scratch, double* sums) {
  float squared[kMaxNeighbors] = {};
  for (int query = begin; query < end; ++query) {
    const int64_t first = int64_t{query} * job.k;
    int found = 0;
    for (; found < job.k && job.indices[first + found] >= 0; ++found) {
      squared[found] = job.distances[first + found];
    }
    score(job.targets, query, squared[0], squared, job.indices + first, found, scratch, sums);
  }
}

const Kernels FNN_KERNELS{score_lists, score_scan, score_lag, smap_sums};

}  // namespace fnn::simplex
