// The CPU back end.
#pragma once

#include <string>

#include "cpu/dispatch.hpp"
#include "request.hpp"

namespace fnn::cpu {

void search(const Batch& batch, const Request& request, Pruning pruning,
            const std::string& instruction_set, int threads);

// Fills (models, rows, rows, units).
void distances(const Batch& batch, void* out, int threads);

}  // namespace fnn::cpu
