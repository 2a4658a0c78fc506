// The types that each operation may write, and from which first source. These are the pairs that iga64 accepts.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "hw/intel/instruction.h"

namespace tachylite::intel::type_rules {

using Types = uint16_t;

constexpr Types bit_of(Type type) { return 1 << static_cast<unsigned>(type); }

inline constexpr Types kUb = bit_of(Type::ub), kB = bit_of(Type::b), kUw = bit_of(Type::uw), kW = bit_of(Type::w),
                       kUd = bit_of(Type::ud), kD = bit_of(Type::d), kUq = bit_of(Type::uq), kQ = bit_of(Type::q),
                       kHf = bit_of(Type::hf), kF = bit_of(Type::f), kDf = bit_of(Type::df);
inline constexpr Types kBytes = kUb | kB, kWords = kUw | kW, kQwords = kUq | kQ;
inline constexpr Types kMiddling = kWords | kUd | kD, kNarrow = kBytes | kMiddling, kWide = kMiddling | kQwords;
inline constexpr Types kShortFloats = kF | kHf;

struct Pair {
  Types destination;
  Types source;
};
using Pairs = std::initializer_list<Pair>;

inline constexpr Pairs kNoTypes = {};
inline constexpr Pairs kMoves = {{kNarrow | kShortFloats, kNarrow | kShortFloats},
                                 {kWide | kF | kDf, kWide | kF | kDf}};
inline constexpr Pairs kSameType = {{kB, kB}, {kUb, kUb}, {kW, kW}, {kUw, kUw}, {kD, kD}, {kUd, kUd}, {kF, kF}};
inline constexpr Pairs kScatters = {{kWide | kShortFloats | kDf, kWide | kShortFloats | kDf}};
inline constexpr Pairs kIntegers = {{kNarrow, kNarrow}, {kWide, kWide}};
inline constexpr Pairs kUnsigned = {{kUb | kUw | kUd, kUb | kUw | kUd}, {kUw | kUd | kUq, kUw | kUd | kUq}};
inline constexpr Pairs kSingles = {{kF, kF}};
inline constexpr Pairs kMacros = {{kF, kF}, {kDf, kDf}};
inline constexpr Pairs kFloats = {{kShortFloats, kShortFloats}, {kDf, kDf}};
inline constexpr Pairs kNumbers = {{kNarrow, kNarrow}, {kWide, kWide}, {kShortFloats, kShortFloats}, {kDf, kDf}};
inline constexpr Pairs kNanComparisons = {{kNarrow | kShortFloats, kNarrow}, {kShortFloats, kShortFloats}, {kDf, kDf}};
inline constexpr Pairs kSums = {
    {kNarrow | kShortFloats, kNarrow}, {kWide, kWide}, {kShortFloats, kShortFloats}, {kDf, kDf}};
inline constexpr Pairs kProducts = {
    {kNarrow, kBytes}, {kMiddling, kWords}, {kUd | kD | kQwords, kUd | kD}, {kShortFloats, kShortFloats}, {kDf, kDf}};
inline constexpr Pairs kAccumulations = {{kNarrow, kBytes | kWords}, {kShortFloats, kShortFloats}, {kDf, kDf}};
inline constexpr Pairs kAverages = {{kNarrow, kNarrow}};
inline constexpr Pairs kDifferences = {{kWords, kBytes}};
inline constexpr Pairs kDwords = {{kD, kD}, {kUd, kUd}};
inline constexpr Pairs kUnsignedDwords = {{kUd, kUd}};
inline constexpr Pairs kSearches = {{kUd, kUd | kD}};
inline constexpr Pairs kCounts = {{kUd, kUb | kUw | kUd}};
inline constexpr Pairs kFunctions = {{kShortFloats, kShortFloats}, {kD, kD}, {kUd, kUd}, {kDf, kDf}};

}  // namespace tachylite::intel::type_rules
