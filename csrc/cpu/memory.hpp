#pragma once

#include <sys/mman.h>

#include <memory>

#include "search/common.hpp"

namespace fnn::cpu {

using Memory = std::unique_ptr<char[]>;

// Calls lay_out(arena) twice: to measure, and then to hand out the memory that is returned.
template <class LayOut>
[[nodiscard]] Memory allocate(LayOut lay_out) {
  constexpr size_t kHugePage = 2 << 20;
  Arena measure(nullptr);
  lay_out(measure);
  const size_t bytes = measure.used();
  const size_t alignment = bytes >= 2 * kHugePage ? kHugePage : Arena::kAlignment;
  size_t space = bytes + alignment;
  Memory memory(new char[space]);
  void* start = memory.get();
  std::align(alignment, bytes, start, space);
#ifdef MADV_HUGEPAGE
  if (alignment == kHugePage) madvise(start, bytes, MADV_HUGEPAGE);
#endif
  Arena arena(start);
  lay_out(arena);
  return memory;
}

}  // namespace fnn::cpu
