// The constants of BC6H and BC7, which the Khronos Data Format Specification defines under "BPTC".
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tachylite::library::bptc {

// clang-format off

/// The 64 partitions into two subsets, then the 64 into three. A letter is a texel's subset; a capital marks the
/// subset's anchor, whose index is one bit shorter.
inline constexpr std::array<std::string_view, 128> kPartitions = {
    "AabbaabbaabbaabB", "AaabaaabaaabaaaB", "AbbbabbbabbbabbB", "AaabaabbaabbabbB",
    "AaaaaaabaaabaabB", "AabbabbbabbbbbbB", "AaabaabbabbbbbbB", "AaaaaaabaabbabbB",
    "AaaaaaaaaaabaabB", "AabbabbbbbbbbbbB", "AaaaaaababbbbbbB", "AaaaaaaaaaababbB",
    "AaababbbbbbbbbbB", "AaaaaaaabbbbbbbB", "AaaabbbbbbbbbbbB", "AaaaaaaaaaaabbbB",
    "AaaabaaabbbabbbB", "AbBbaaabaaaaaaaa", "AaaaaaaaBaaabbba", "AbBbaabbaaabaaaa",
    "AaBbaaabaaaaaaaa", "AaaabaaaBbaabbba", "AaaaaaaaBaaabbaa", "AbbbaabbaabbaaaB",
    "AaBbaaabaaabaaaa", "AaaabaaaBaaabbaa", "AbBaabbaabbaabba", "AaBbabbaabbabbaa",
    "AaababbbBbbabaaa", "AaaabbbbBbbbaaaa", "AbBbaaabbaaabbba", "AaBbbaabbaabbbaa",
    "AbababababababaB", "AaaabbbbaaaabbbB", "AbabbaBaababbaba", "AabbaabbBbaabbaa",
    "AaBbbbaaaabbbbaa", "AbabababBabababa", "AbbabaababbabaaB", "AbabbabababaabaB",
    "AbBbaabbbbaabbba", "AaabaabbBbaabaaa", "AaBbaabaabaabbaa", "AaBbbabbbbabbbaa",
    "AbBabaabbaababba", "AabbbbaabbaaaabB", "AbbaabbabaabbaaB", "AaaaabBaabbaaaaa",
    "AbaabbBaabaaaaaa", "AaBaabbbaabaaaaa", "AaaaaaBaabbbaaba", "AaaaabaaBbbaabaa",
    "AbbabbaabaabaabB", "AabbabbabbaabaaB", "AbBaaabbbaabbbaa", "AaBbbaabbbaaabba",
    "AbbabbaabbaabaaB", "AbbaaabbaabbbaaB", "AbbbbbbabaaaaaaB", "AaabbaaabbbaabbB",
    "AaaabbbbaabbaabB", "AaBbaabbbbbbaaaa", "AaBaaababbbabbba", "AbaaabaaabbbabbB",

    "AabBaabbaccbcccC", "AaaBaabbCcbbcccb", "AaaacaabCcbbccbB", "AccCaaccaabbabbB",
    "AaaaaaaaBbccbbcC", "AabBaabbaaccaacC", "AacCaaccbbbbbbbB", "AabbaabbCcbbccbB",
    "AaaaaaaaBbbbcccC", "AaaabbbbBbbbcccC", "AaaabbBbcccccccC", "AabcaaBcaabcaabC",
    "AbbcabBcabbcabbC", "AbccaBccabccabcC", "AabBabbcbbccbccC", "AabBcaabCcaaccca",
    "AaaBaabbabbcbbcC", "AbbBaabbCaabccaa", "AaaabbccBbccbbcC", "AacCaaccaaccbbbB",
    "AbbBabbbacccaccC", "AaaBaaabCccbcccb", "AaaaaaBbabccabcC", "AaaabbaaCcBaccba",
    "AbcCaBccaabbaaaa", "AabcaabcBbcccccC", "AbbabcCbBccbabba", "AaaaabBabcCbbccb",
    "AaccbbacBbacaacC", "AbbaaBbacaaccccC", "AabbabccabCcaabB", "AaaacaaaCcbbcccB",
    "AaaaaaacBbccbccC", "AccCaaccaabcaabB", "AabBaabcaaccaccC", "AbcaaBcaabCaabca",
    "AaaabbBbccCcaaaa", "AbcabcabCaBcabca", "AbcacabcBCababca", "AabbccaabbCcaabB",
    "AabbbbCcccaaaabB", "AbaBababcccccccC", "AaaaaaaaCbcbcbcB", "AaccbBccaaccbbcC",
    "AacCaabbaaccaabB", "AccabcCbaccabccB", "AbabccCcccccabaB", "AaaacbcbCbcbcbcB",
    "AbaBababababcccC", "AccCabbbacccabbB", "AaacbBbcaaacbbbC", "AaaacBbccbbccbbC",
    "AcccaBbbabbbaccC", "AaacbbbcBbbcaaaC", "AbbaaBbaabbacccC", "AaaaaaaacbBccbbC",
    "AbbaaBbacccccccC", "AaccaabbaaBbaacC", "AaccbbccBbccaacC", "AaaaaaaaaaaacBbC",
    "AaaCaaabaaacaaaB", "AcccbcccacccBccC", "AbaBcccccccccccC", "AbbBcabbCcabccca",
};

/// The widths of a BC7 block's fields, which follow its mode in this order.
struct Bc7Mode {
  uint8_t subsets;
  uint8_t partition_bits;
  uint8_t rotation_bits;
  uint8_t selector_bits;
  uint8_t color_bits;
  uint8_t alpha_bits;
  /// How many of the extra low bits each subset has: one for each endpoint, one for both, or none.
  uint8_t parity_bits;
  uint8_t index_bits;
  uint8_t second_index_bits;
};

inline constexpr std::array<Bc7Mode, 8> kBc7Modes = {{
    {3, 4, 0, 0, 4, 0, 2, 3, 0},
    {2, 6, 0, 0, 6, 0, 1, 3, 0},
    {3, 6, 0, 0, 5, 0, 0, 2, 0},
    {2, 6, 0, 0, 7, 0, 2, 2, 0},
    {1, 0, 2, 1, 5, 6, 0, 2, 3},
    {1, 0, 2, 0, 7, 8, 0, 2, 2},
    {1, 0, 0, 0, 7, 7, 2, 4, 0},
    {2, 6, 0, 0, 5, 5, 2, 2, 0},
}};

/// Most of a BC6H block's fields start at the same bit in every mode. What does not fit there is scattered.
struct Bc6hMode {
  /// Zero in a reserved mode.
  uint8_t endpoint_bits;
  /// Of the other endpoints. Where they are narrower than the first, they are differences from it.
  std::array<uint8_t, 3> delta_bits;
  /// Where these lie, if the mode has them: bits 4 and 5 of G2, of B2 and of G3, then bits 0 to 5 of B3.
  std::array<uint8_t, 12> scattered;
};

/// By the block's first five bits. Modes 0 and 1 are told by two bits alone.
constexpr Bc6hMode bc6h_mode(uint32_t bits) {
  switch ((bits & 2) == 0 ? bits & 1 : bits) {
    case 0:  return {10, {5, 5, 5},    { 2,  0,  3,  0, 40,  0, 50, 60, 70, 76,  4,  0}};
    case 1:  return { 7, {6, 6, 6},    {24,  2, 14, 22,  3,  4, 12, 13, 23, 32, 34, 33}};
    case 2:  return {11, {5, 4, 4},    { 0,  0,  0,  0,  0,  0, 50, 60, 70, 76,  0,  0}};
    case 6:  return {11, {4, 5, 4},    {75,  0,  0,  0, 40,  0, 69, 60, 70, 76,  0,  0}};
    case 10: return {11, {4, 4, 5},    { 0,  0, 40,  0,  0,  0, 50, 69, 70, 76, 75,  0}};
    case 14: return { 9, {5, 5, 5},    {24,  0, 14,  0, 40,  0, 50, 60, 70, 76, 34,  0}};
    case 18: return { 8, {6, 5, 5},    {24,  0, 14,  0, 13,  0, 50, 60, 23, 33, 34,  0}};
    case 22: return { 8, {5, 6, 5},    {24, 23, 14,  0, 40, 33, 13, 60, 70, 76, 34,  0}};
    case 26: return { 8, {5, 5, 6},    {24,  0, 14, 23, 40,  0, 50, 13, 70, 76, 34, 33}};
    case 30: return { 6, {6, 6, 6},    {24, 21, 14, 22, 11, 31, 12, 13, 23, 32, 34, 33}};
    case 3:  return {10, {10, 10, 10}, {}};
    case 7:  return {11, {9, 9, 9},    {}};
    case 11: return {12, {8, 8, 8},    {}};
    case 15: return {16, {4, 4, 4},    {}};
    default: return {};
  }
}

// clang-format on

}  // namespace tachylite::library::bptc
