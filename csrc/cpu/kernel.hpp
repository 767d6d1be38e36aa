// What each instruction set's build of kernel.cpp offers.
#pragma once

#include "search/tree.hpp"

namespace fnn::cpu {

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

extern const Kernels baseline_kernels;
extern const Kernels avx2_kernels;
extern const Kernels avx512_kernels;

}  // namespace fnn::cpu
