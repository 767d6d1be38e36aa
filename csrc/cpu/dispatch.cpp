#include "cpu/dispatch.hpp"

#include <algorithm>
#include <stdexcept>

namespace fnn::cpu {

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
#ifdef FNN_X86_KERNELS
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
    names.push_back("avx512");
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi"))
    names.push_back("avx2");
#endif
  names.push_back("baseline");
  return names;
}

void check_instruction_set(const std::string& name) {
  static const auto names = instruction_sets();
  if (!std::ranges::count(names, name)) throw std::invalid_argument("this CPU cannot run " + name);
}

}  // namespace fnn::cpu
