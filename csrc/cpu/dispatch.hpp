// Chooses among the builds of a folder's kernel.cpp, one for each instruction set.
//
// The folder's kernel.hpp defines `struct Kernels`, a table of function pointers, and follows it
// with FNN_DECLARE_KERNELS. Its kernel.cpp defines `const Kernels FNN_KERNELS{...}`, and the rest
// of the folder calls `kernels_for(instruction_set)`.
#pragma once

#include <string>
#include <vector>

namespace fnn::cpu {

// Those that this CPU can run, best first.
std::vector<std::string> instruction_sets();

// Throws unless this CPU can run it.
void check_instruction_set(const std::string& name);

}  // namespace fnn::cpu

#ifdef FNN_X86_KERNELS
#define FNN_KERNELS_NAMED(name) \
  (name == "avx512" ? avx512_kernels : name == "avx2" ? avx2_kernels : baseline_kernels)
#else
#define FNN_KERNELS_NAMED(name) baseline_kernels
#endif

#define FNN_DECLARE_KERNELS                                               \
  extern const Kernels baseline_kernels, avx2_kernels, avx512_kernels;    \
  static inline const Kernels& kernels_for(const std::string& set_name) { \
    ::fnn::cpu::check_instruction_set(set_name);                          \
    return FNN_KERNELS_NAMED(set_name);                                   \
  }
