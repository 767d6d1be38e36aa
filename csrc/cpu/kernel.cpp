// Compiled once for each instruction set, with FNN_KERNELS naming the table that it defines.
#include "cpu/kernel.hpp"

#include "cpu/kd_order.hpp"
#include "cpu/lane_scan.hpp"
#include "cpu/lanes.hpp"
#include "search/k_nearest.hpp"
#include "search/nearest.hpp"
#include "search/traverse.hpp"

namespace fnn::cpu {
namespace {

// Rows in spatial order are scattered in memory, so they are asked for a little ahead.
template <class T>
FNN_INLINE void prefetch_row(const Job<T>& job, const Tree<T>& tree, int position) {
  if (!tree.order || position >= job.rows) return;
  const T* row = job.row(tree.order[position]);
  __builtin_prefetch(row);
  __builtin_prefetch(row + tree.units - 1);
}

// Returns the share of brute force's work that the boxes left.
template <class Lanes>
double search_nearest(const Packet<Lanes>& packet, Nearest<Lanes>& nearest) {
  int scans = 0;
  traverse_tree(packet, {}, [&](int leaf, Need need) {
    const int count = __builtin_popcount(need.lanes);
    scans += count;
    if (count == Lanes::kWidth) return scan_leaf(packet, nearest, leaf, need.depth);
    for (uint32_t lanes = need.lanes; lanes; lanes &= lanes - 1) {
      scan_for_lane(packet, __builtin_ctz(lanes), leaf, need);
    }
  });
  return double(scans) / Lanes::kWidth / packet.tree.leaves;
}

template <class Lanes, class T = typename Lanes::Real>
void search(const Batch& batch, const Job<T>& job, const Pass<T>& pass, int begin, int end,
            void* memory) {
  // In many dimensions the boxes skip too little. Then they are only tried now and again.
  constexpr double kFutileShare = 0.55;
  constexpr int kRetryAfter = 7;
  Arena arena(memory);
  const int prefixes = pass.prefixes.last - pass.prefixes.first;
  const Workspace<Lanes> workspace(arena, 0, batch, job.request, prefixes);
  int without_boxes = 0;
  for (int number = begin; number < end; ++number) {
    const Packet<Lanes> packet(workspace, job, pass, number);
    for (int lane = 0; lane < Lanes::kWidth && !pass.queries; ++lane) {
      prefetch_row(job, pass.tree, (number + 1) * Lanes::kWidth + lane);
    }
    const bool brute = !pass.tree.first_leaf || without_boxes-- > 0;
    if (job.request.k == 1) {
      Nearest<Lanes> nearest(packet);
      if (brute) {
        traverse_all(packet, nearest, {});
      } else if (search_nearest(packet, nearest) > kFutileShare) {
        without_boxes = kRetryAfter;
      }
      nearest.report();
    } else {
      KNearest<Lanes> nearest(packet);
      if (brute) {
        traverse_all(packet, nearest, {});
      } else {
        traverse_tree(packet, {},
                      [&](int leaf, Need need) { scan_leaf(packet, nearest, leaf, need.depth); });
      }
      nearest.report();
    }
  }
}

template <class Lanes, class T = typename Lanes::Real>
constexpr Kernel<T> kernel{split<T>, grow<T>, Lanes::kWidth, Workspace<Lanes>::bytes,
                           search<Lanes>};

}  // namespace

const Kernels FNN_KERNELS{kernel<FloatLanes>, kernel<DoubleLanes>};

}  // namespace fnn::cpu
