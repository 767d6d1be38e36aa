// The CPU back end.
#pragma once

#include <string>
#include <vector>

#include "request.hpp"

namespace fnn::cpu {

// Those that this CPU can run, best first.
std::vector<std::string> instruction_sets();

void search(const Batch& batch, const Request& request, Pruning pruning,
            const std::string& instruction_set, int threads);

// Fills (models, rows, rows, units).
void distances(const Batch& batch, void* out, int threads);

}  // namespace fnn::cpu
