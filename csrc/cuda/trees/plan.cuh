// How the search in trees is cut into tasks, and where its parts lie in scratch memory.
#pragma once

#include <algorithm>

#include "cuda/problem.cuh"
#include "cuda/trees/lanes.cuh"
#include "search/packet.hpp"

namespace fnn::cuda {

constexpr int kCodeBits = 30;

// One bit of a row's Morton code: bit `level`, from the top, of its place along `unit`.
struct CodeBit {
  int unit;
  int level;
  double centre;
  double inverse_deviation;
};

template <class T>
struct TreePlan : Problem<T> {
  using Problem<T>::batch;
  using Problem<T>::request;
  using Problem<T>::queries;
  static constexpr int kMostTrees = 4;
  static constexpr int kMostParts = 16;
  static constexpr int kMostPasses = 16;

  int steps;
  int trees;       // For each model: they end at steps 1, 2, 4 and the last.
  int pass_steps;  // With k > 1 a pass takes this many steps; with k = 1, a whole tree's.
  int passes;
  int packets;
  int parts;  // Warps that share a packet, when there are too few packets to fill the GPU.
  int64_t blocks;

  char* tree_memory;
  size_t forest_bytes;  // One model's trees.
  char* workspaces;
  size_t workspace_bytes;

  int* split_units;  // For each tree: how many leading units decide its leaves.

  // A segment of `rows` items for each tree of each model.
  CodeBit* code_bits = nullptr;
  uint64_t* keys = nullptr;
  uint64_t* sorted_keys = nullptr;
  int* positions = nullptr;
  int* order = nullptr;
  bool* is_query = nullptr;
  int* query_positions = nullptr;  // Null if every row is a query.
  int64_t* query_total = nullptr;
  void* library_scratch = nullptr;
  size_t library_bytes = 0;

  TreePlan(const Problem<T>& problem, Arena& arena)
      : Problem<T>(problem), steps(step_count(batch, request)) {
    for (trees = 1; trees < kMostTrees && 1 << (trees - 1) < steps;) ++trees;
    cut_into_tasks();

    Arena forest(nullptr);
    last_tree(forest, trees - 1);
    forest_bytes = forest.used();
    tree_memory = arena.take<char>(batch.models * forest_bytes);
    workspaces = arena.take<char>(blocks * parts * workspace_bytes);
    split_units = arena.take<int>(segments());
    lay_out_sorting(arena);
  }

  FNN_ANYWHERE int64_t segments() const { return batch.models * trees; }
  FNN_ANYWHERE int64_t tasks() const { return batch.models * passes * packets; }

  FNN_ANYWHERE int widest_pass() const {
    return prefixes_for({0, request.k == 1 ? steps : pass_steps}, request).last;
  }

  int key_bits() const {
    int bits = 0;
    while (int64_t{1} << bits < segments()) ++bits;
    return kCodeBits + bits;
  }

  FNN_ANYWHERE Span tree_steps(int tree) const {
    return {(1 << tree) / 2, tree == trees - 1 ? steps : 1 << tree};
  }

  FNN_INLINE Tree<T> tree(int64_t segment) const {
    Arena arena(tree_memory + segment / trees * forest_bytes);
    Tree<T> found = last_tree(arena, int(segment % trees));
    found.order = order + segment * batch.rows;
    return found;
  }

  // With k = 1. If a tree's last units are dead, the one before is alike, and needs no pass.
  FNN_INLINE bool is_absorbed(int64_t model, int number) const {
    return request.k == 1 && number + 1 < trees &&
           split_units[model * trees + number + 1] <=
               prefixes_for(tree_steps(number), request).last;
  }

  FNN_INLINE Pass<T> pass(int64_t model, int number) const {
    int earliest = number;
    while (earliest > 0 && is_absorbed(model, earliest - 1)) --earliest;
    const Span own = request.k == 1
                         ? Span{tree_steps(earliest).first, tree_steps(number).last}
                         : Span{number * pass_steps, lesser((number + 1) * pass_steps, steps)};
    int widest = 0;
    while (tree_steps(widest).last < own.last) ++widest;
    const int64_t segment = model * trees + widest;
    return {prefixes_for(own, request), tree(segment),
            query_positions ? query_positions + segment * queries() : nullptr};
  }

 private:
  FNN_ANYWHERE Tree<T> last_tree(Arena& arena, int number) const {
    for (int t = 0;; ++t) {
      const Tree<T> next(arena, batch, prefixes_for(tree_steps(t), request).last, true);
      if (t == number) return next;
    }
  }

  void cut_into_tasks() {
    // Narrow passes make more warps and smaller workspaces, but each sums its prefix anew.
    pass_steps = std::max(divide_up(steps, kMostPasses), compares_ranks(request) ? 3 : 1);
    passes = request.k == 1 ? trees : divide_up(steps, pass_steps);
    packets = divide_up(queries(), kWarp);

    const int64_t busy_warps = 16 * this->processors;
    parts = 1;
    while (request.k == 1 && parts < kMostParts && 2 * parts * kLeafRows <= batch.rows &&
           2 * parts * batch.models * packets <= busy_warps) {
      parts *= 2;
    }
    workspace_bytes = Workspace<WarpLanes<T>>::bytes(batch, request, widest_pass());
    const int64_t warps = std::min<int64_t>(kScratchBudget / workspace_bytes, 4 * busy_warps);
    blocks = std::min(tasks(), std::max<int64_t>(warps / parts, 1));
  }

  void lay_out_sorting(Arena& arena) {
    const int64_t items = segments() * batch.rows;
    code_bits = arena.take<CodeBit>(segments() * kCodeBits);
    keys = arena.take<uint64_t>(items);
    sorted_keys = arena.take<uint64_t>(items);
    positions = arena.take<int>(items);
    order = arena.take<int>(items);
    stable_sort(nullptr, library_bytes, keys, sorted_keys, positions, order, items, key_bits(),
                nullptr);
    if (queries() < batch.rows) {
      is_query = arena.take<bool>(items);
      query_positions = arena.take<int>(segments() * queries());
      query_total = arena.take<int64_t>(1);
      size_t bytes = 0;
      keep_flagged(nullptr, bytes, positions, is_query, query_positions, query_total, items,
                   nullptr);
      library_bytes = std::max(library_bytes, bytes);
    }
    library_scratch = arena.take<char>(library_bytes);
  }
};

}  // namespace fnn::cuda
