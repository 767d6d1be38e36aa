// What each instruction set's build of kernel.cpp offers.
#pragma once

#include "cpu/dispatch.hpp"
#include "search/tree.hpp"

namespace fnn::cpu {

// A tree while it is being built.
template <class T>
struct Sapling {
  Tree<T> tree;
  int grain;      // No part of a split has fewer positions than this.
  int32_t* keys;  // Scratch, one for each position.
};

template <class T>
struct Kernel {
  void (*split)(const Rows<T>&, const Sapling<T>&, int begin, int half);
  void (*grow)(const Rows<T>&, const Sapling<T>&, int begin, int span);

  int packet_queries;
  size_t (*workspace_bytes)(const Batch&, const Request&, int prefixes);
  // Searches packets begin..end, and adds to the job's counts or fills its lists.
  void (*search)(const Batch&, const Job<T>&, const Pass<T>&, int begin, int end, void* workspace);
};

struct Kernels : Kernel<float>, Kernel<double> {};

FNN_DECLARE_KERNELS

}  // namespace fnn::cpu
