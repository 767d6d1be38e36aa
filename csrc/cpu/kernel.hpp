// What each instruction set's build of kernel.cpp offers.
#pragma once

#include "cpu/dispatch.hpp"
#include "search/tree.hpp"

namespace fnn::cpu {

// Rows in spatial order are scattered in memory, so they are asked for a little ahead.
template <class T>
FNN_INLINE void prefetch_row(const Job<T>& job, const Tree<T>& tree, int position) {
  if (!tree.order || position >= job.rows) return;
  const T* row = job.z + int64_t{tree.order[position]} * job.units;
  __builtin_prefetch(row);
  __builtin_prefetch(row + tree.units - 1);
}

template <class T>
struct Kernel {
  int packet_queries;
  size_t (*workspace_bytes)(const Batch&, const Request&, int prefixes);
  // Searches packets begin..end, and adds to the job's counts or fills its lists.
  void (*search)(const Batch&, const Job<T>&, const Pass<T>&, int begin, int end, void* workspace);
};

struct Kernels {
  Kernel<float> for_float;
  Kernel<double> for_double;
};

FNN_DECLARE_KERNELS

}  // namespace fnn::cpu
