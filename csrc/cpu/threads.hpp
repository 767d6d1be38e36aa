// Shares work among threads, and stops it on Ctrl-C.
#pragma once

#include <cstdint>
#include <functional>

namespace fnn::cpu {

// Below some number of multiplications, waking threads costs more than it saves.
inline int threads_for(double products, int threads) { return products < 2e5 ? 1 : threads; }

// Calls work(item, thread) on items 0..count, handed out in order to threads 0..threads. An
// exception from `work` or from Ctrl-C ends the loop and is rethrown. Signals are noticed between
// items, so each should take well under a second.
void parallel_for(int64_t count, int threads, const std::function<void(int64_t, int)>& work);

// Runs Python's signal handlers, and throws what they raise.
void check_signals();

}  // namespace fnn::cpu
