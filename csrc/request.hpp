// What Python asks of a back end. Addresses are on the host or the GPU, as the back end is.
#pragma once

#include <cstdint>
#include <optional>

namespace fnn {

enum class Criterion { kennel, paper, gilpin };

struct Batch {
  const void* z;        // (models, rows, units)
  const double* times;  // (models, rows), or null
  bool is_double;
  int64_t models;
  int rows;
  int units;
};

// Set for a batch of one model whose loss is wanted along with its counts.
struct Weighing {
  double strength;
  double cutoff;
  void* loss;
  void* fractions;  // (units): those that set the weights
  void* slopes;     // (units): the gradient is z times these.

  void* smoothed = nullptr;  // (units): a running mean of the fractions, moved and then used
  double momentum = 1;
  bool monotone = false;  // Weigh each unit by the least fraction up to it.
  bool soft = false;
  double spared = cutoff;  // The fraction from which a weight is zero.
};

// Either `counts` is set, or `distances` and `indices` are.
struct Request {
  int k;
  double theiler;
  int begin;  // Rows begin..end are the queries.
  int end;

  int64_t* counts = nullptr;  // (models, units): all pairs, then the false ones of each unit
  Criterion criterion = Criterion::kennel;
  double rtol = 0;
  double atol = 0;
  Weighing weighing = {};

  void* distances = nullptr;  // (models, units, queries, k)
  int64_t* indices = nullptr;
};

// Whether to build spatial trees; unset leaves the choice to the back end.
using Pruning = std::optional<bool>;

}  // namespace fnn
