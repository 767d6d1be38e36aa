// Compiled once for each instruction set, with FNN_KERNELS naming the table that it defines.
#include "cpu/kernel.hpp"

#include "cpu/chunk_search.hpp"
#include "cpu/k_search.hpp"
#include "cpu/kd_order.hpp"
#include "cpu/lane_search.hpp"

namespace fnn::cpu {
namespace {

// A thread's memory for one stage.
template <class Lanes, class T = typename Lanes::Real>
struct Scratch {
  int prefixes;
  Workspace<Lanes> workspace;  // With room for lists of one neighbour more.
  BruteSearch<Lanes> brute;
  typename Lanes::Vector* loose_bounds;

  FNN_INLINE Scratch(Arena& arena, const Batch& batch, int k, const Stage<T>& stage)
      : prefixes(stage.prefixes.last - stage.prefixes.first),
        workspace(arena, 0, batch, Request{k > 1 ? k + 1 : 1},
                  stage.tree.first_leaf ? prefixes : 0),
        brute(arena, stage.plain ? batch.rows : 0, k, stage.plain ? prefixes : 0),
        loose_bounds(arena.take<typename Lanes::Vector>(batch.units)) {}

  static size_t bytes(const Batch& batch, int k, const Stage<T>& stage) {
    Arena arena(nullptr);
    Scratch(arena, batch, k, stage);
    return arena.used();
  }
};

// These two search a packet, and return whether the boxes skipped too little to pay.
template <class Lanes, class T = typename Lanes::Real>
bool find_nearest(const Packet<Lanes>& packet, const Stage<T>& stage, Scratch<Lanes>& scratch,
                  bool brute) {
  Nearest<Lanes> nearest(packet);
  double share = 0;
  if (!stage.tree.order) {
    ChunkSearch<Lanes>(packet).run();
  } else if (brute) {
    for (int i = 0; i < stage.tree.leaves; ++i) {
      const int leaf = packet.home + i;  // From the home leaf round to it again.
      scan_leaf(packet, nearest, leaf < stage.tree.leaves ? leaf : leaf - stage.tree.leaves,
                stage.prefixes.last);
    }
  } else {
    share = LaneSearch<Lanes>(packet, stage.live, scratch.loose_bounds).run(stage.grid);
  }
  nearest.report();
  return share > 0.8;
}

template <class Lanes, class T = typename Lanes::Real>
bool find_k_nearest(const Packet<Lanes>& packet, const Stage<T>& stage, int number,
                    Scratch<Lanes>& scratch, bool brute) {
  if (!brute) return search_tree(packet, stage, number) > 0.55 && stage.plain;
  scratch.brute.run(packet, *stage.plain);
  return false;
}

template <class Lanes, class T = typename Lanes::Real>
void search(const Batch& batch, const Job<T>& job, const Stage<T>& stage, Span packets,
            void* memory, int& without_boxes) {
  constexpr int kRetryAfter = 31;
  Arena arena(memory);
  Scratch<Lanes> scratch(arena, batch, job.request.k, stage);
  for (int number = packets.first; number < packets.last; ++number) {
    const Packet<Lanes> packet(scratch.workspace, job, stage, number);
    for (int lane = 0; lane < Lanes::kWidth && !stage.queries; ++lane) {
      prefetch_row<T>(job, stage.tree, (number + 1) * Lanes::kWidth + lane);
    }
    const bool brute = !stage.tree.first_leaf || without_boxes > 0;
    const bool futile = job.request.k == 1 ? find_nearest(packet, stage, scratch, brute)
                                           : find_k_nearest(packet, stage, number, scratch, brute);
    if (futile || without_boxes > 0) without_boxes = futile ? kRetryAfter : without_boxes - 1;
  }
}

template <class Lanes, class T = typename Lanes::Real>
constexpr Kernel<T> kernel{
    split<T>, grow<T>, Lanes::kWidth, kHasGridScreen, Scratch<Lanes>::bytes, search<Lanes>};

}  // namespace

const Kernels FNN_KERNELS{kernel<FloatLanes>, kernel<DoubleLanes>};

}  // namespace fnn::cpu
