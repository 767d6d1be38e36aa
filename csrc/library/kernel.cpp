// Compiled once for each instruction set, with FNN_KERNELS naming the table that it defines.
#include "library/kernel.hpp"

#include "library/nearest.hpp"
#include "library/pairs.hpp"
#include "library/scan.hpp"

namespace fnn::library {

template <class Lanes>
static constexpr Kernel<typename Lanes::Real> kernel{nearest<Lanes>, scan<Lanes>, scan_bytes<Lanes>,
                                                     count_pairs<Lanes>, list_pairs<Lanes>};

const Kernels FNN_KERNELS{kernel<cpu::FloatLanes>, kernel<cpu::DoubleLanes>};

}  // namespace fnn::library
