// What each instruction set's build of kernel.cpp offers. Every tree here has times.
#pragma once

#include "cpu/dispatch.hpp"
#include "search/tree.hpp"

namespace fnn::library {

// The k nearest rows of `library` to each row of `queries`, outside the Theiler window.
template <class T>
struct NearestJob {
  Tree<T> library;
  Tree<T> queries;
  double theiler;
  int k;
  T* distances;  // (queries, k)
  int64_t* indices;
};

// The pairs of a tree's rows within some squared distances, which ascend and are finite.
template <class T>
struct PairJob {
  Tree<T> tree;
  int rows;
  double window;
  const T* limits;
  int radii;
};

// Pairs as 2³² × the lower row + the higher. Threads append to it.
struct PairList {
  int64_t* pairs;
  int64_t capacity;
  int64_t size;
};

template <class T>
struct Kernel {
  // For the queries at positions begin..end.
  void (*nearest)(const NearestJob<T>&, int begin, int end);
  // The same by brute force, for a large k. The library must keep its rows' order.
  void (*scan)(const NearestJob<T>&, int begin, int end, void* scratch);
  size_t (*scan_bytes)(const NearestJob<T>&);

  // These two pair the rows of one leaf with each other and with those of all later leaves.
  // Pairs inside the window: each limit's count rises by its entry in `steps` and all before it.
  void (*count_pairs)(const PairJob<T>&, int leaf, int64_t* steps);
  // Pairs outside the window, within the one limit.
  void (*list_pairs)(const PairJob<T>&, int leaf, PairList&);
};

struct Kernels : Kernel<float>, Kernel<double> {};

FNN_DECLARE_KERNELS

}  // namespace fnn::library
