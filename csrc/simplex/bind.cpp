// The bindings behind fnnfast/dynamics/scoring.py and regression.py, which check the arrays'
// values.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "cpu/threads.hpp"
#include "simplex/kernel.hpp"
#include "simplex/normal_equations.hpp"

namespace py = pybind11;
using namespace fnn::simplex;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style>;

void require(bool condition) {
  if (!condition) throw std::invalid_argument("the arrays do not fit each other");
}

// Zeros that start on a cache line.
class Floats {
 public:
  explicit Floats(int64_t count) : lines_(count / kLine + 1) {}
  float* data() { return reinterpret_cast<float*>(lines_.data()); }

 private:
  static constexpr int kLine = 16;
  struct alignas(kLine * sizeof(float)) Line {
    float values[kLine];
  };
  std::vector<Line> lines_;
};

double pearson(const double* sums, int targets, int target) {
  const auto mean = [&](Sum sum) { return sums[sum * targets + target] / sums[kCount * targets]; };
  const double x = mean(kEstimateSquared) - mean(kEstimate) * mean(kEstimate);
  const double y = mean(kTruthSquared) - mean(kTruth) * mean(kTruth);
  if (!(x > 1e-12 && y > 1e-12)) return NAN;
  return std::clamp((mean(kProduct) - mean(kEstimate) * mean(kTruth)) / std::sqrt(x * y), -1., 1.);
}

// Calls score(begin, end, scratch, sums) on runs of queries, and returns ρ as (prefixes, targets).
// Each run has its own sums, so that the result does not depend on the threads.
template <class Score>
Array<double> correlate(int queries, int prefixes, int targets, int scratch, double products,
                        int threads, Score score) {
  const int length = std::max(128, queries / 64),
            runs = std::max(1, (queries + length - 1) / length);
  const int64_t size = int64_t{prefixes} * kSums * targets;
  Array<double> rho({prefixes, targets});
  double* out = rho.mutable_data();
  std::vector<double> sums(runs * size);
  {
    const py::gil_scoped_release unlocked;
    fnn::cpu::parallel_for(runs, fnn::cpu::threads_for(products, threads), [&](int64_t run, int) {
      Floats memory(scratch + targets);
      std::vector<double> own(size);  // Neighbouring runs' sums would share cache lines.
      score(int(run * length), int(std::min<int64_t>(queries, (run + 1) * length)), memory.data(),
            own.data());
      std::ranges::copy(own, sums.begin() + run * size);
    });
  }
  for (int64_t i = size; i < runs * size; ++i) sums[i % size] += sums[i];
  for (int64_t i = 0; i < int64_t{prefixes} * targets; ++i) {
    out[i] = pearson(&sums[i / targets * kSums * targets], targets, int(i % targets));
  }
  return rho;
}

Array<double> from_lists(const Array<float>& distances, const Array<int64_t>& indices,
                         const Array<float>& known, const Array<float>& truth,
                         const std::string& set, int threads) {
  require(distances.ndim() == 2 && indices.size() == distances.size());
  require(distances.shape(1) <= kMaxNeighbors);
  require(known.ndim() == 2 && truth.size() == distances.shape(0) * known.shape(1));
  const int queries = int(distances.shape(0)), targets = int(known.shape(1));
  const ListJob job{{known.data(), truth.data(), targets},
                    distances.data(),
                    indices.data(),
                    int(distances.shape(1))};
  const auto kernel = kernels_for(set).score_lists;
  return correlate(queries, 1, targets, 0, double(queries) * job.k * (targets + 16), threads,
                   [&](auto... arguments) { kernel(job, arguments...); });
}

Array<double> from_scan(const Array<float>& states, const Array<int64_t>& times, int64_t theiler,
                        const Array<int>& widths, const Array<float>& known, const std::string& set,
                        int threads) {
  require(states.ndim() == 2 && known.ndim() == 2 && theiler >= 0);
  const int rows = int(states.shape(0)), width = int(states.shape(1)),
            prefixes = int(widths.size());
  require(times.size() == rows && known.shape(0) == rows && width < kStripes);
  require(std::all_of(widths.data(), widths.data() + prefixes, [&](int w) { return w <= width; }));
  const int stride = (rows + kStripes - 1) / kStripes * kStripes, targets = int(known.shape(1));
  Floats memory(int64_t{width} * stride);
  float* columns = memory.data();
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t m = 0; m < width; ++m) columns[m * stride + row] = states.data()[row * width + m];
  }
  const ScanJob job{{known.data(), known.data(), targets},
                    columns,
                    times.data(),
                    theiler,
                    rows,
                    stride,
                    widths.data(),
                    prefixes};
  const auto kernel = kernels_for(set).score_scan;
  return correlate(rows, prefixes, targets, stride, double(rows) * rows * width, threads,
                   [&](auto... arguments) { kernel(job, arguments...); });
}

// Returns ρ as (offsets, blocks * kBlock), with each offset added to every row number.
Array<double> at_offsets(const Array<int64_t>& rows, const Array<int64_t>& neighbors,
                         const Array<float>& weights, const Array<int64_t>& offsets,
                         const Array<float>& blocks, const std::string& set, int threads) {
  require(neighbors.ndim() == 2 && weights.size() == neighbors.size());
  require(rows.size() == neighbors.shape(0) && blocks.ndim() == 3 && blocks.shape(2) == kBlock);
  const LagJob job{rows.data(), neighbors.data(), weights.data(), int(rows.size()),
                   int(neighbors.shape(1))};
  const int64_t lags = offsets.size(), count = blocks.shape(0), length = blocks.shape(1);
  const auto kernel = kernels_for(set).score_lag;
  Array<double> rho({lags, count * kBlock});
  double* out = rho.mutable_data();
  const auto score = [&](int64_t item, int) {
    const int64_t block = item / lags, lag = item % lags;
    double sums[kBlock * kSums];
    kernel(job, blocks.data() + (block * length + offsets.data()[lag]) * kBlock, sums);
    for (int i = 0; i < kBlock; ++i) {
      out[(lag * count + block) * kBlock + i] = pearson(sums + i * kSums, 1, 0);
    }
  };
  threads = fnn::cpu::threads_for(double(rho.size()) * neighbors.size(), threads);
  {
    const py::gil_scoped_release unlocked;
    fnn::cpu::parallel_for(lags * count, threads, score);
  }
  return rho;
}

// Returns the least-squares coefficients, (queries, outcomes, design's columns). `states` only
// give the distances.
Array<double> smap(const Array<float>& states, const Array<double>& design,
                   const Array<double>& outcomes, const Array<float>& queries,
                   const Array<int>& excluded, float theta, const std::string& set, int threads) {
  require(states.ndim() == 2 && design.ndim() == 2 && outcomes.ndim() == 2 && queries.ndim() == 2);
  const int rows = int(states.shape(0)), width = int(states.shape(1)),
            asked = int(queries.shape(0));
  require(design.shape(0) == rows && outcomes.shape(0) == rows && queries.shape(1) == width);
  require(excluded.size() == 2 * int64_t{asked});
  const NormalEquations equations{int(design.shape(1)), int(outcomes.shape(1))};
  const int count = (equations.terms() + kTermTile - 1) / kTermTile * kTermTile;
  std::vector<double> terms(int64_t{rows} * count);
  for (int64_t row = 0; row < rows; ++row) {
    equations.write_terms(design.data(row), outcomes.data(row), &terms[row * count]);
  }
  const SMapJob job{states.data(), queries.data(), excluded.data(), terms.data(),
                    rows,          width,          count,           theta};
  const auto kernel = kernels_for(set).smap_sums;
  Array<double> coefficients({asked, equations.outcomes, equations.size});
  double* out = coefficients.mutable_data();
  threads = fnn::cpu::threads_for(double(asked) * rows * count, threads);
  std::vector<Floats> scratch(threads, Floats((int64_t{rows} + width + 2 * count) * kSMapQueries));
  const auto fit = [&](int64_t run, int thread) {
    const int begin = int(run * kSMapQueries), end = std::min(asked, begin + kSMapQueries);
    std::vector<double> sums(int64_t{kSMapQueries} * count);
    kernel(job, begin, end, scratch[thread].data(), sums.data());
    for (int64_t query = begin; query < end; ++query) {
      equations.solve(&sums[(query - begin) * count],
                      out + query * equations.outcomes * equations.size);
    }
  };
  {
    const py::gil_scoped_release unlocked;
    fnn::cpu::parallel_for((asked + kSMapQueries - 1) / kSMapQueries, threads, fit);
  }
  return coefficients;
}

}  // namespace

void bind_simplex(py::module_& module) {
  module.def("simplex_from_lists", from_lists);
  module.def("simplex_from_scan", from_scan);
  module.def("simplex_at_offsets", at_offsets);
  module.def("smap", smap);
}
