// Runs one block of CUDA threads, and stops the program if they disagree about where to meet.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "fiber.hpp"

namespace fnn::cuda {

constexpr int kWarp = 32;

struct Dimension {
  unsigned x;
};
inline Dimension threadIdx, blockIdx, blockDim, gridDim;

class Block {
 public:
  enum class Scope { warp, block, end };

  // A warp runs as far ahead of the others as the barriers allow, and so does each of its lanes.
  FNN_UNCHECKED void run(void (*kernel)(const void*), const void* argument) {
    kernel_ = kernel;
    argument_ = argument;
    const int threads = blockDim.x;
    __tsan_release(&started_);
    do {
      for (int first = 0; first < threads; first += kWarp) {
        const int last = first + kWarp < threads ? first + kWarp : threads;
        do {
          for (threadIdx.x = first; int(threadIdx.x) < last; ++threadIdx.x) {
            host_.yield_to(threads_[threadIdx.x].fiber, live);
          }
        } while (gather(first, last) == Scope::warp);
      }
    } while (gather(0, threads) == Scope::block);
    __tsan_acquire(&ended_);
  }

  // Waits for the warp or the block, and returns the values of its threads. Orders no memory.
  FNN_UNCHECKED const int* meet(Scope scope, int line, int value) {
    Thread& own = threads_[threadIdx.x];
    own.scope = scope;
    own.line = line;
    own.value = value;
    own.fiber.yield_to(host_);
    return scope == Scope::warp ? warp_values_ : block_values_;
  }

  FNN_UNCHECKED const int* meet_in_order(Scope scope, int line, int value) {
    // Two tokens take turns, or a thread that is already at the next barrier would seem to have
    // done its work before this one.
    const int turn = threads_[threadIdx.x].barriers[int(scope)]++ % 2;
    void* token = scope == Scope::warp ? &warp_tokens_[threadIdx.x / kWarp][turn] : &tokens_[turn];
    __tsan_release(token);
    const int* values = meet(scope, line, value);
    __tsan_acquire(token);
    return values;
  }

 private:
  static constexpr int kMostThreads = 1024;

  struct Thread {
    Fiber fiber;
    Scope scope;
    int line;
    int value;
    int barriers[2];
  };

  static void live();

  FNN_UNCHECKED Scope gather(int first, int last) {
    const Thread& leader = threads_[first];
    for (int i = first; i < last; ++i) {
      if (threads_[i].scope != leader.scope || threads_[i].line != leader.line) {
        fprintf(stderr, "divergence: thread %d waits at line %d, and thread %d at line %d\n", first,
                leader.line, i, threads_[i].line);
        abort();
      }
      if (leader.scope == Scope::warp) warp_values_[i - first] = threads_[i].value;
      if (last - first == int(blockDim.x)) block_values_[i] = threads_[i].value;
    }
    return leader.scope;
  }

  Fiber host_;
  Thread threads_[kMostThreads];
  int warp_values_[kWarp], block_values_[kMostThreads];
  long started_, ended_, tokens_[2], warp_tokens_[kMostThreads / kWarp][2];
  void (*kernel_)(const void*);
  const void* argument_;
};

inline Block the_block;

FNN_UNCHECKED inline void Block::live() {
  while (true) {
    int* barriers = the_block.threads_[threadIdx.x].barriers;
    barriers[0] = barriers[1] = 0;
    __tsan_acquire(&the_block.started_);
    the_block.kernel_(the_block.argument_);
    __tsan_release(&the_block.ended_);
    the_block.meet(Scope::end, 0, 0);
  }
}

}  // namespace fnn::cuda
