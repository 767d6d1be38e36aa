// Threads that take turns on one host thread. A warp meets thousands of times in a search, which
// is too slow with the system's threads.
#pragma once

#include <ucontext.h>

#include <cstddef>

// For the stand-in's own bookkeeping, which all the fibers share.
#define FNN_UNCHECKED __attribute__((noinline, no_sanitize("address", "thread")))

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#else
inline void* __tsan_get_current_fiber() { return nullptr; }
inline void* __tsan_create_fiber(unsigned) { return nullptr; }
inline void __tsan_switch_to_fiber(void*, unsigned) {}
inline void __tsan_release(void*) {}
inline void __tsan_acquire(void*) {}
constexpr unsigned __tsan_switch_to_fiber_no_sync = 1;
#endif

class Fiber {
 public:
  // Goes on with `next`, which starts in `body` if this is its first turn. The thread sanitizer
  // takes the two as running at once.
  FNN_UNCHECKED void yield_to(Fiber& next, void (*body)() = nullptr) {
    identity_ = __tsan_get_current_fiber();
    if (__builtin_setjmp(place_)) return;
    if (next.stack_ || !body) next.resume();
    next.start(body);
  }

 private:
  static constexpr size_t kStackBytes = 256 << 10;

  FNN_UNCHECKED void resume() {
    __tsan_switch_to_fiber(identity_, __tsan_switch_to_fiber_no_sync);
    __builtin_longjmp(place_, 1);
  }

  FNN_UNCHECKED void start(void (*body)()) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = stack_ = new char[kStackBytes];
    context.uc_stack.ss_size = kStackBytes;
    context.uc_link = nullptr;
    makecontext(&context, body, 0);
    __tsan_switch_to_fiber(__tsan_create_fiber(0), __tsan_switch_to_fiber_no_sync);
    setcontext(&context);
  }

  void* place_[5];
  void* identity_;
  char* stack_;
};
