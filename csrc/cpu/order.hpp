// Selects from and sorts short arrays by counting, which vectorises where partitioning does not.
// Keys are the bits of floating-point numbers. Equal keys keep their order.
#pragma once

#include <type_traits>

#include "cpu/lanes.hpp"

namespace fnn::cpu {
namespace {

// Makes the bits of negative numbers ordered as the numbers are. It is its own inverse.
template <class Key>
FNN_INLINE Key flip_negative(Key bits) {
  return bits < 0 ? bits ^ Key(~0ull >> (65 - 8 * sizeof(Key))) : bits;
}

FNN_INLINE int32_t key_of(float value) { return flip_negative(__builtin_bit_cast(int32_t, value)); }
FNN_INLINE int64_t key_of(double value) {
  return flip_negative(__builtin_bit_cast(int64_t, value));
}
FNN_INLINE float value_of(int32_t key) { return __builtin_bit_cast(float, flip_negative(key)); }
FNN_INLINE double value_of(int64_t key) { return __builtin_bit_cast(double, flip_negative(key)); }

// The `wanted` smallest keys are those up to `key`, but for the last `surplus` that equal it.
template <class Key>
struct Cut {
  Key key;
  int surplus;
};

template <class Key>
FNN_INLINE Cut<Key> find_cut(const Key* keys, int size, int wanted) {
  using Gap = std::make_unsigned_t<Key>;
  constexpr int kInterpolations = 8;  // After these the keys are too uneven, so it bisects.
  Key low = keys[0], high = keys[0];
  for (int i = 0; i < size; ++i) {
    low = lesser(low, keys[i]);
    high = greater(high, keys[i]);
  }
  int below = 0, through = size;  // The numbers of keys under `low`, and up to `high`.
  for (int pass = 0; through > wanted && low < high; ++pass) {
    const float share = (wanted - below - 0.5f) / (through - below - 1);
    const Key guess = pass < kInterpolations
                          ? key_of(value_of(low) + share * (value_of(high) - value_of(low)))
                          : low / 2 + high / 2;
    const Key pivot = greater(low, lesser(guess, high - 1));
    // Differences wrap round, so that the least and the greatest mark the pivot's neighbours.
    Gap least = ~Gap{0}, most = 0;
    Key above = 0;
    for (int i = 0; i < size; ++i) {
      const Gap gap = Gap(pivot) - Gap(keys[i]);
      least = lesser(least, gap);
      most = greater(most, gap);
      above += keys[i] > pivot;
    }
    const int count = size - int(above);
    const bool enough = count >= wanted;
    high = enough ? Key(pivot - least) : high;
    through = enough ? count : through;
    low = enough ? low : Key(pivot - most);
    below = enough ? below : count;
  }
  return {high, through - wanted};
}

// Returns a key that exactly `wanted` do not exceed, having raised those that tie with it in vain.
template <class Key>
FNN_INLINE Key cut_after(Key* keys, int size, int wanted) {
  const Cut<Key> cut = find_cut(keys, size, wanted);
  for (int i = size - 1, surplus = cut.surplus; surplus > 0; --i) {
    const bool tied = keys[i] == cut.key;
    keys[i] += tied;
    surplus -= tied;
  }
  return cut.key;
}

// Calls move(i, the number kept before it) on each key, where those up to `last` are kept.
// Keys are judged a word ahead: a store whose address waits for a load would stall later loads.
template <class Key, class Move>
FNN_INLINE void sift(const Key* keys, int size, Key last, Move move) {
  for (int64_t start = 0, before = 0; start < size; start += 32) {
    const int count = lesser<int>(size - start, 32);
    uint32_t kept = 0;
    for (int j = 0; j < count; ++j) kept |= uint32_t{keys[start + j] <= last} << j;

#pragma GCC unroll 4
    for (int64_t i = start; i < start + count; ++i, kept >>= 1) {
      move(i, before);
      before += kept & 1;
    }
  }
}

// Distances and their rows. Both arrays are aligned, and may be read to the end of a vector.
template <class Lanes>
struct Listing {
  typename Lanes::Key* keys;
  int* rows;

  FNN_INLINE void set(int i, const Listing& from, int j) const {
    keys[i] = from.keys[j];
    rows[i] = from.rows[j];
  }
};

// Puts each entry after as many as precede it. That is quadratic, but has no branch.
template <class Lanes>
FNN_INLINE void sort_by_ranks(Listing<Lanes> from, Listing<Lanes> to, int size) {
  using Bits = typename Lanes::Bits;
  for (int start = 0; start < size; start += Lanes::kWidth) {
    const Bits own = *reinterpret_cast<const Bits*>(from.keys + start);
    const int stop = lesser(start + Lanes::kWidth, size);
    Bits ranks = Bits{} + start;
    for (int j = 0; j < start; ++j) ranks -= Lanes::ones(from.keys[j] > own);
    for (int j = start; j < stop; ++j) {
      ranks += Lanes::ones(from.keys[j] - Lanes::ones(Lanes::numbers() > j - start) < own);
    }
    for (int j = stop; j < size; ++j) ranks += Lanes::ones(from.keys[j] < own);
    for (int i = start; i < stop; ++i) to.set(int(ranks[i - start]), from, i);
  }
}

// The k-th smallest of some whole vectors of keys, which are not negative, in the same way.
template <class Lanes, class Key>
FNN_INLINE Key kth_by_ranks(const Key* keys, int size, int k) {
  using Bits = typename Lanes::Bits;
  Bits most{};
  for (int start = 0; start < size; start += Lanes::kWidth) {
    const Bits own = *reinterpret_cast<const Bits*>(keys + start);
    Bits ranks{};
    for (int j = 0; j < size; ++j) ranks += Lanes::ones(keys[j] < own);
    most = greater(most, ranks < k ? own : Bits{});
  }
  return __builtin_bit_cast(Key, -Lanes::smallest(-Lanes::from_bits(most)));
}

// A radix sort. There are an even number of digits, so the result ends where it began.
template <class Lanes>
void sort_by_digits(Listing<Lanes> list, Listing<Lanes> spare, int size) {
  constexpr int kDigits = sizeof(*list.keys);
  const auto digit = [](auto key, int place) { return uint8_t(key >> 8 * place); };
  int starts[kDigits][256] = {};
  for (int i = 0; i < size; ++i) {
    FNN_UNROLL
    for (int place = 0; place < kDigits; ++place) ++starts[place][digit(list.keys[i], place)];
  }
  for (int place = 0; place < kDigits; ++place) {
    int total = 0;
    for (int& start : starts[place]) {
      total += start;
      start = total - start;
    }
    const Listing<Lanes> from = place % 2 ? spare : list, to = place % 2 ? list : spare;
    for (int i = 0; i < size; ++i) to.set(starts[place][digit(from.keys[i], place)]++, from, i);
  }
}

// Returns whichever of the two then starts with the `wanted` smallest, in order if `ordered`.
template <class Lanes>
FNN_INLINE Listing<Lanes> smallest(Listing<Lanes> list, Listing<Lanes> spare, int size, int wanted,
                                   bool ordered) {
  constexpr int kCheaperThanCut = 5 * Lanes::kWidth;
  constexpr int kCheaperThanDigits = 200;
  const int ranked = ordered ? wanted + wanted / 2 : 0;
  if (size > wanted && size > greater(kCheaperThanCut, lesser(ranked, 2 * kCheaperThanCut))) {
    const auto last = cut_after(list.keys, size, wanted);
    sift(list.keys, size, last, [&](int i, int kept) { list.set(kept, list, i); });
    size = wanted;
  }
  if (size <= wanted && !ordered) return list;
  if (size > kCheaperThanDigits) {
    sort_by_digits(list, spare, size);
    return list;
  }
  sort_by_ranks(list, spare, size);
  return spare;
}

}  // namespace
}  // namespace fnn::cpu
