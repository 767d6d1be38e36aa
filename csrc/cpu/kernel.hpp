// What each instruction set's build of kernel.cpp offers.
#pragma once

#include "cpu/dispatch.hpp"
#include "cpu/grid.hpp"
#include "search/tree.hpp"

namespace fnn::cpu {

// Row r of unit u is `values[r * row_step + u * unit_step]`.
template <class T>
struct Layout {
  const T* values;
  int64_t row_step, unit_step;
};

// A tree while it is being built.
template <class T>
struct Sapling {
  Tree<T> tree;
  int live;          // Only these leading units are split on.
  int grain;         // No part of a split has fewer positions than this.
  int32_t* keys;     // Scratch, one for each position.
  Layout<T> source;  // What splits read.
};

template <class T>
struct Stage : Pass<T> {
  int live;              // The units after these are tiny.
  const Tree<T>* plain;  // The rows in their own order, for brute force at k > 1; or null.
  Grid<T> grid;
};

template <class T>
struct Kernel {
  void (*split)(const Rows<T>&, const Sapling<T>&, int begin, int half);
  void (*grow)(const Rows<T>&, const Sapling<T>&, int begin, int span);

  int packet_queries;
  bool reads_grids;
  size_t (*scratch_bytes)(const Batch&, int k, const Stage<T>&);
  // Adds to the job's counts, or fills its lists. `without_boxes` counts down the packets that this
  // thread takes by brute force before it tries the stage's boxes again.
  void (*search)(const Batch&, const Job<T>&, const Stage<T>&, Span packets, void* scratch,
                 int& without_boxes);
};

struct Kernels : Kernel<float>, Kernel<double> {};

FNN_DECLARE_KERNELS

}  // namespace fnn::cpu
