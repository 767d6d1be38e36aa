// From the counts to the loss and its gradient. fnnfast/losses/ holds the general form in torch;
// on a small batch those dozen operations would take longer than the search.
#pragma once

#include "search/job.hpp"
#include "search/moments.hpp"

namespace fnn {

template <class T>
FNN_INLINE void weigh(const Job<T>& job, const Moments* moments, bool usable) {
  const Weighing& out = job.request.weighing;
  const int64_t* counts = job.request.counts;
  const bool squared = job.request.criterion == Criterion::paper;
  double loss = 0;
  for (int unit = 0; unit < job.units; ++unit) {
    const double fraction = double(counts[unit]) / double(counts[0]);
    const double weight = counts[0] ? out.strength * greater(1 - fraction / out.cutoff, 0.0) : 0;
    const double mean = job.at(0, unit) + moments[unit].sum / job.rows;
    const double power =
        usable ? mean * mean + moments[unit].spread(job.rows) / job.rows / job.rows : NAN;
    const double activity = squared ? power : sqrt(power);
    const double slope = squared && usable ? 2 : T(power) == 0 ? 0 : 1 / activity;
    loss += weight * activity;
    static_cast<T*>(out.fractions)[unit] = T(fraction);
    static_cast<T*>(out.slopes)[unit] = T(weight * slope / job.rows);
  }
  *static_cast<T*>(out.loss) = T(loss);
}

}  // namespace fnn
