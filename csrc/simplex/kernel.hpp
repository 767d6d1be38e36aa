// Simplex and the S-map: what each instruction set's build of kernel.cpp offers.
#pragma once

#include <cstdint>

#include "cpu/dispatch.hpp"

namespace fnn::simplex {

// A scan takes rows this many at a time, and finds at most this many neighbours.
constexpr int kStripes = 32;
constexpr int kMaxNeighbors = 128;  // in a list

// What Pearson's ρ needs. Each sum has one value for each target.
enum Sum { kEstimate, kEstimateSquared, kTruth, kTruthSquared, kProduct, kCount, kSums };

struct Targets {
  const float* known;  // (library rows, count)
  const float* truth;  // (queries, count)
  int count;
};

// Neighbours that a search has listed, in order. A missing one has the index -1.
struct ListJob {
  Targets targets;
  const float* distances;  // (queries, k), squared
  const int64_t* indices;
  int k;
};

// Every row's width + 1 nearest others, in each of some ascending numbers of leading columns.
struct ScanJob {
  Targets targets;
  const float* columns;  // (width, stride); the stride is a multiple of kStripes
  const int64_t* times;  // Ascending.
  int64_t theiler;
  int rows;
  int stride;
  const int* widths;
  int prefixes;
};

// Weighted neighbours, as rows of a block of kBlock series in which NaN is a gap.
struct LagJob {
  const int64_t* rows;       // (queries)
  const int64_t* neighbors;  // (queries, k)
  const float* weights;
  int queries;
  int k;
};
constexpr int kBlock = 16;  // A multiple of every vector's width.

// Sums of each row's terms, weighted by exp(-2 θ d / mean d) up to a factor for each query.
struct SMapJob {
  const float* states;   // (rows, width)
  const float* queries;  // (queries, width)
  const int* excluded;   // (queries, 2): the first row left out, and the first one kept after it
  const double* terms;   // (rows, count); the count is a multiple of kTermTile
  int rows;
  int width;
  int count;
  float theta;
};
constexpr int kTermTile = 4;
constexpr int kSMapQueries = 16;  // A multiple of every vector's width.

// The first two add queries begin..end to `sums`: (kSums, targets), for each prefix. `scratch`
// holds a float for each target and, for a scan, `stride` more.
struct Kernels {
  void (*score_lists)(const ListJob&, int begin, int end, float* scratch, double* sums);
  void (*score_scan)(const ScanJob&, int begin, int end, float* scratch, double* sums);
  // Fills `sums`, (kBlock, kSums). A lag is an offset of the block.
  void (*score_lag)(const LagJob&, const float* block, double* sums);
  // Fills `sums`, (end - begin, count), for at most kSMapQueries. `scratch` holds that many floats
  // for each row and each column, and twice as many for each term.
  void (*smap_sums)(const SMapJob&, int begin, int end, float* scratch, double* sums);
};

FNN_DECLARE_KERNELS

}  // namespace fnn::simplex
