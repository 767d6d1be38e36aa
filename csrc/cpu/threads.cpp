#include "cpu/threads.hpp"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <exception>
#include <thread>

namespace fnn::cpu {
namespace {

// The check waits for the GIL, so it is made only now and then.
void check_signals_if_due() {
  using namespace std::chrono;
  thread_local steady_clock::time_point due;
  if (steady_clock::now() < due) return;
  check_signals();
  due = steady_clock::now() + milliseconds(100);
}

}  // namespace

void parallel_for(int64_t count, int threads, const std::function<void(int64_t, int)>& work) {
  if (threads == 1 || count <= 1) {
    for (int64_t item = 0; item < count; ++item) {
      check_signals_if_due();
      work(item, 0);
    }
    return;
  }

  const auto caller = std::this_thread::get_id();
  std::atomic<int64_t> next_item{0};
  std::atomic<int> next_thread{0};
  std::exception_ptr error;
  std::fenv_t callers;
  std::fegetenv(&callers);
#pragma omp parallel num_threads(threads)
  {
    // If only the caller flushed denormals, the result would depend on who took which item.
    std::fenv_t own;
    std::fegetenv(&own);
    std::fesetenv(&callers);
    const int thread = next_thread++;
    try {
      for (int64_t item; (item = next_item++) < count;) {
        if (std::this_thread::get_id() == caller) check_signals_if_due();
        work(item, thread);
      }
    } catch (...) {
      next_item = count;
#pragma omp critical(fnn_error)
      error = std::current_exception();
    }
    std::fesetenv(&own);
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace fnn::cpu
