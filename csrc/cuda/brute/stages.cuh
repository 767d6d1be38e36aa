// How the scan for k > 1 paces itself. It reads the scrambled rows in stages that grow from one
// tile, and after each one cuts every list down, which tightens its bound.
#pragma once

#include "cuda/brute/columns.cuh"

namespace fnn::cuda {

// A scan that leaves a list short or overflowing is repeated with the next of these.
enum class Caution {
  guess,   // Keep only as many as are likely to be among the final k.
  keep_k,  // Cannot end short.
  crawl,   // Cannot overflow either, since a stage has no more rows than a list has room.
};

struct Stages {
  static constexpr float kMostGrowth = 8;

  int rows;
  int k;

  FNN_ANYWHERE int capacity() const { return k + k / 2 + 384; }

  // How many to keep of the first `seen` rows. On average `mean` of the final k are among them.
  FNN_INLINE int kept(int seen, Caution caution) const {
    if (caution != Caution::guess || seen >= rows) return k;
    const float mean = float(k) * seen / rows;
    return lesser(k, int(mean + 5 * sqrtf(mean)) + 6);
  }

  // The next stage's rows, in whole tiles. Each `seen` more bring about `kept` more keys.
  FNN_INLINE int next(int seen, int kept, Caution caution) const {
    const int room = capacity() - kept;
    const int likely = int(fminf(kMostGrowth - 1, room / (1.5f * kept + 24)) * seen);
    const int safe = caution == Caution::guess ? kTileRows : room;
    return (caution == Caution::crawl ? safe : greater(likely, safe)) / kTileRows * kTileRows;
  }
};

}  // namespace fnn::cuda
