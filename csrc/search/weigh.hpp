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
  T* smoothed = static_cast<T*>(out.smoothed);
  double loss = 0, least = 1;
  for (int unit = 0; unit < job.units; ++unit) {
    double fraction = double(counts[unit]) / double(counts[0]);
    if (smoothed) {
      const double before = lesser(double(smoothed[unit]), 1.0);  // An unused entry is above 1.
      smoothed[unit] = T(counts[0] ? before + out.momentum * (fraction - before) : before);
      fraction = smoothed[unit];
    }
    least = out.monotone ? lesser(least, fraction) : fraction;
    const bool known = counts[0] || smoothed;
    const double softened = out.soft ? out.cutoff / (least + out.cutoff) : 1;
    const double share = greater(1 - least / out.spared, 0.0) * softened;
    const double weight = known ? out.strength * share : 0;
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
