// The CUDA back end. It works on the current device and the given stream, and neither allocates
// nor waits, so a CUDA graph can capture it.
#pragma once

#include <cstddef>
#include <string>

#include "request.hpp"

namespace fnn::cuda {

// Why the kernels cannot run on the current device; empty if they can.
std::string probe();

size_t scratch_bytes(const Batch& batch, const Request& request, Pruning pruning);

void search(const Batch& batch, const Request& request, Pruning pruning, void* scratch,
            void* stream);

// Fills (models, rows, rows, units).
void distances(const Batch& batch, void* out, void* stream);

}  // namespace fnn::cuda
