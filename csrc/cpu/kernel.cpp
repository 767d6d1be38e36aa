// Compiled once for each instruction set, with FNN_KERNELS naming the table that it defines.
#include "cpu/kernel.hpp"

#include "cpu/lanes.hpp"
#include "search/k_nearest.hpp"
#include "search/nearest.hpp"
#include "search/traverse.hpp"

namespace fnn::cpu {
namespace {

template <class Lanes, template <class> class Collector, class T = typename Lanes::Real>
void search_with(const Workspace<Lanes>& workspace, const Job<T>& job, const Pass<T>& pass,
                 int begin, int end) {
  // In many dimensions the boxes skip nothing. Then they are only tried now and again.
  constexpr int kRetryAfter = 7;
  int without_boxes = 0;
  for (int number = begin; number < end; ++number) {
    const Packet<Lanes> packet(workspace, job, pass, number);
    Collector<Lanes> collector(packet);
    if (!pass.tree.first_leaf || without_boxes-- > 0) {
      traverse_all(packet, collector, {});
    } else {
      const bool futile = traverse_tree(packet, collector, {}) > 0.95 * pass.tree.leaves;
      without_boxes = futile && job.request.k == 1 ? kRetryAfter : 0;
    }
    collector.report();
  }
}

template <class Lanes, class T = typename Lanes::Real>
void search(const Batch& batch, const Job<T>& job, const Pass<T>& pass, int begin, int end,
            void* memory) {
  Arena arena(memory);
  const int prefixes = pass.prefixes.last - pass.prefixes.first;
  const Workspace<Lanes> workspace(arena, 0, batch, job.request, prefixes);
  if (job.request.k == 1) {
    search_with<Lanes, Nearest>(workspace, job, pass, begin, end);
  } else {
    search_with<Lanes, KNearest>(workspace, job, pass, begin, end);
  }
}

template <class Lanes>
constexpr Kernel<typename Lanes::Real> kernel{Lanes::kWidth, Workspace<Lanes>::bytes,
                                              search<Lanes>};

}  // namespace

const Kernels FNN_KERNELS{kernel<FloatLanes>, kernel<DoubleLanes>};

}  // namespace fnn::cpu
