// Finds, in every lane at once, a threshold with a wanted number of values at or below it.
// Counting vectorises where partitioning does not, and needs no scattered writes.
#pragma once

#include "search/packet.hpp"

namespace fnn {

template <class Lanes>
struct Selection {
  using T = typename Lanes::Real;
  using V = typename Lanes::Vector;
  using Bits = typename Lanes::Bits;
  using Values = Column<Lanes, Bits>;

  Values values;
  int size;
  Bits wanted;
  // The threshold lies in low..high. `below` values are under low, and `through` up to high.
  Bits low, high, below, through;

  static FNN_INLINE Bits absent() { return Lanes::bits(Lanes::splat(infinity<T>())); }

  // Values above `ceiling` are ignored. A lane with too few wants all that it has.
  FNN_INLINE Selection(Values values, int size, Bits ceiling, Bits count)
      : values(values), size(size) {
    Bits least = ceiling, most{}, inside{};
    for (int i = 0; i < size; ++i) {
      const Bits value = values[i];
      least = lesser(least, value);
      most = greater(most, value <= ceiling ? value : Bits{});
      inside += Lanes::ones(value <= ceiling);
    }
    low = lesser(least, most);
    high = most;
    below = Bits{};
    through = inside;
    wanted = lesser(count, inside);
  }

  FNN_INLINE void narrow(int passes) {
    while (passes-- > 0 && Lanes::any(open())) {
      const Bits pivot = guess();
      Bits above{};
      for (int i = 0; i < size; ++i) above += Lanes::ones(values[i] > pivot);
      update(size - above, pivot, pivot + 1);
    }
  }

  // Narrows until exactly `wanted` values remain, or those at the threshold are all equal.
  // `spare` may be `values`, which are then lost.
  FNN_INLINE void settle(Values spare) {
    const auto was_open = open();
    if (!Lanes::any(was_open)) return;
    int kept = 0;
    for (int i = 0; i < size; ++i) {
      const Bits value = values[i];
      const auto inside = was_open & (value >= low) & (value <= high);
      spare[kept] = inside ? value : absent();
      kept += Lanes::any(inside);
    }
    const Bits dropped = below;
    while (Lanes::any(open())) {
      const Bits pivot = guess();
      Bits count = dropped, under{}, over = absent();
      for (int i = 0; i < kept; ++i) {
        const Bits value = spare[i];
        count += Lanes::ones(value <= pivot);
        under = greater(under, value <= pivot ? value : Bits{});
        over = lesser(over, value <= pivot ? absent() : value);
      }
      update(count, under, over);  // Snapping to real values ends a run of ties in one pass.
    }
  }

 private:
  FNN_INLINE auto open() const { return (through > wanted) & (low < high); }

  // Interpolates, but keeps clear of the ends: counts grow as a power of the distance.
  FNN_INLINE Bits guess() const {
    const V share = (Lanes::convert(wanted - below) + T(0.5)) / Lanes::convert(through - below + 1);
    const V step = Lanes::min(Lanes::max(share, Lanes::splat(0.15)), Lanes::splat(0.85));
    const V start = Lanes::from_bits(low);
    const Bits pivot = Lanes::bits(start + step * (Lanes::from_bits(high) - start));
    return greater(low, lesser(pivot, Bits(high - 1)));
  }

  FNN_INLINE void update(Bits count, Bits new_high, Bits new_low) {
    const auto enough = open() & (count >= wanted);
    const auto too_few = open() & (count < wanted);
    high = enough ? new_high : high;
    through = enough ? count : through;
    low = too_few ? new_low : low;
    below = too_few ? count : below;
  }
};

}  // namespace fnn
