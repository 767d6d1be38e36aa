// The k nearest rows by brute force, which beats a tree when k is a large share of them.
#pragma once

#include "cpu/dense_scan.hpp"
#include "library/kernel.hpp"
#include "library/shortlists.hpp"

namespace fnn::library {
namespace {

template <class Lanes, class T = typename Lanes::Real>
size_t scan_bytes(const NearestJob<T>& job) {
  Arena arena(nullptr);
  cpu::DenseScan<Lanes>(arena, job.library.leaves * kLeafRows, job.k);
  return arena.used();
}

template <class Lanes, class T = typename Lanes::Real>
void scan(const NearestJob<T>& job, int begin, int end, void* scratch) {
  Arena arena(scratch);
  cpu::DenseScan<Lanes> dense(arena, job.library.leaves * kLeafRows, job.k);
  for (int position = begin; position < end; ++position) {
    const int leaf = position / kLeafRows, slot = position % kLeafRows;
    const auto point = [&](int m) { return job.queries.leaf(leaf)[m].value[slot]; };
    const int64_t start = int64_t(job.queries.rows[leaf].value[slot]) * job.k;
    const auto write = [&](int rank, T distance, auto row) {
      Neighbor<T>{distance, T(row)}.write(job.distances[start + rank], job.indices[start + rank]);
    };
    dense.start(job.library, job.queries.times[leaf].value[slot], job.theiler);
    int rank = dense.nearest(job.library, point, job.library.units, true, write);
    for (; rank < job.k; ++rank) write(rank, infinity<T>(), infinity<T>());
  }
}

}  // namespace
}  // namespace fnn::library
