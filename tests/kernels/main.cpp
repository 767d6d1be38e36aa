// Checks the CPU kernels against plain loops, with no Python, so that it can be cross-compiled.
// scripts/check-arm builds and runs it.
#include <cstdio>
#include <random>

#include "cpu/cpu.hpp"
#include "library/index.hpp"

void fnn::cpu::check_signals() {}

namespace {

using namespace fnn;

constexpr int kRows = 333, kUnits = 4, kThreads = 2;
constexpr double kTheiler = 5;

template <class T>
struct Cloud {
  std::vector<T> z = std::vector<T>(kRows * kUnits);
  std::vector<double> times = std::vector<double>(kRows);

  // With `ties` it is rounded to a grid. Without, its last unit is tiny, as after training.
  explicit Cloud(bool ties) {
    std::mt19937 generator;
    std::normal_distribution<T> normal;
    for (int i = 0; i < kRows * kUnits; ++i) {
      const T value = normal(generator);
      z[i] = ties ? std::round(value) : i % kUnits == kUnits - 1 ? value / 500 : value;
    }
    std::iota(times.begin(), times.end(), 0);
  }

  // Every (distance, row) outside the window, in order.
  std::vector<std::pair<T, int64_t>> ranking(int query, int units) const {
    std::vector<std::pair<T, int64_t>> others;
    for (int row = 0; row < kRows; ++row) {
      T distance = 0;
      for (int m = 0; m < units; ++m) {
        const T gap = z[query * kUnits + m] - z[row * kUnits + m];
        distance += gap * gap;
      }
      if (std::abs(row - query) > kTheiler) others.emplace_back(distance, row);
    }
    std::ranges::sort(others);
    return others;
  }

  int wrong_neighbors(int units, int k, const T* distances, const int64_t* indices) const {
    int wrong = 0;
    for (int query = 0; query < kRows; ++query) {
      const auto expected = ranking(query, units);
      for (int j = 0; j < k; ++j) {
        wrong += expected[j] != std::pair(distances[query * k + j], indices[query * k + j]);
      }
    }
    return wrong;
  }
};

template <class T>
int wrong_lists(const Cloud<T>& cloud, const library::Index<T>& index, bool pruning, int k,
                const library::Hardware& hardware) {
  std::vector<T> distances(kUnits * kRows * k);
  std::vector<int64_t> indices(distances.size());
  index.nearest(index, k, kTheiler, distances.data(), indices.data(), hardware);
  int wrong = cloud.wrong_neighbors(kUnits, k, distances.data(), indices.data());

  const Batch batch{cloud.z.data(), cloud.times.data(), sizeof(T) == 8, 1, kRows, kUnits};
  Request request{k, kTheiler, 0, kRows};
  request.distances = distances.data();
  request.indices = indices.data();
  cpu::search(batch, request, pruning, hardware.instruction_set, kThreads);
  for (int m = 0; m < kUnits; ++m) {
    wrong += cloud.wrong_neighbors(m + 1, k, &distances[m * kRows * k], &indices[m * kRows * k]);
  }
  return wrong;
}

template <class T>
int wrong_counts(const Cloud<T>& cloud, const library::Index<T>& index,
                 const library::Hardware& hardware) {
  const T limits[] = {0, 1, 9};
  int64_t every[3], inside[3];
  index.count_pairs(limits, 3, INFINITY, every, hardware);
  index.count_pairs(limits, 3, kTheiler, inside, hardware);
  int64_t twice[3] = {};
  for (int query = 0; query < kRows; ++query) {
    for (const auto& [distance, row] : cloud.ranking(query, kUnits)) {
      for (int j = 0; j < 3; ++j) twice[j] += distance <= limits[j];
    }
  }
  int wrong = 0;
  for (int j = 0; j < 3; ++j) wrong += twice[j] != 2 * (every[j] - inside[j]);

  std::vector<int64_t> pairs(twice[1] / 2);
  library::PairList list{pairs.data(), int64_t(pairs.size()), 0};
  index.list_pairs(limits[1], kTheiler, list, hardware);
  return wrong + (list.size != list.capacity);
}

template <class T>
int wrong_results(const library::Hardware& hardware) {
  int wrong = 0;
  for (const bool ties : {false, true}) {
    const Cloud<T> cloud(ties);
    const Rows<T> rows{cloud.z.data(), cloud.times.data(), kRows, kUnits};
    for (const bool pruning : {false, true}) {
      const library::Index<T> index(rows, kUnits, pruning ? 1 : kRows, hardware);
      for (const int k : {1, 3, 20, 250}) wrong += wrong_lists(cloud, index, pruning, k, hardware);
      wrong += wrong_counts(cloud, index, hardware);
    }
  }
  return wrong;
}

}  // namespace

int main() {
  int status = 0;
  for (const std::string& set : cpu::instruction_sets()) {
    const int wrong =
        wrong_results<float>({set, kThreads}) + wrong_results<double>({set, kThreads});
    std::printf("%s: %d wrong results\n", set.c_str(), wrong);
    status |= wrong != 0;
  }
  return status;
}
