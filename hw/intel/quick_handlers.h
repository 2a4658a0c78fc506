// The steps that quick instructions are made of. Each works on whole vectors of 32-bit or 64-bit elements.
#pragma once

#include <cstdint>

#include "hw/intel/decoded.h"

namespace tachylite::intel {

/// The type in which a step computes.
enum class Domain : uint8_t { u32, i32, f32, u64, i64, f64 };

constexpr unsigned size_of(Domain domain) { return domain >= Domain::u64 ? 8 : 4; }
constexpr bool is_float(Domain domain) { return domain == Domain::f32 || domain == Domain::f64; }

enum class Kernel : uint8_t {
  copy,
  add,
  subtract,
  multiply,
  /// a * b + c, and a + b * c.
  multiply_add,
  add_product,
  divide,
  remainder,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  minimum,
  maximum,
  negate,
  absolute,
  saturate,
  root,
  inverse_root,
  logarithm,
  exponential,
  sine,
  cosine,
  round_down,
  round_up,
  round_even,
  round_to_zero,
  reverse_bits,
  count_bits,
  leading_zeros,
  first_from_low,
  extract_field,
  from_half,
  to_half,
};

/// How many elements a step takes: 1, 8 or 16. The last source may be one element for them all.
struct Shape {
  unsigned lanes = 1;
  bool last_is_scalar = false;
};

/// Whether this CPU can run the handlers.
bool has_quick_handlers();

// Each returns null where there is no such handler.
Handler kernel_handler(Kernel kernel, Domain domain, Shape shape);
/// A copy or a logic operation on one word, such as a flag. `invert` applies to `b`.
Handler word_handler(Kernel kernel);
Handler conversion_handler(Domain from, Domain to, unsigned lanes);
/// Writes the flag at `dst`. There is no handler for `ne`, nor for integers' `gt` and `ge`: invert another.
Handler comparison_handler(Condition condition, Domain domain, Shape shape);
/// `b` where the flag at `a` is set, and `c` elsewhere.
Handler selection_handler(unsigned size_bytes, Shape shape);
/// Between dwords and elements of `size_bytes`, which lie `step_bytes` apart.
Handler widening_handler(unsigned size_bytes, bool is_signed, unsigned step_bytes, unsigned lanes);
Handler narrowing_handler(unsigned size_bytes, unsigned step_bytes, unsigned lanes);
/// Packs source `a` of the Op's site, whatever its region, into dwords or qwords.
Handler gathering_handler(const Operand& source);
/// Sets State::predicated from the flag at `a`.
Handler predicate_handler();

}  // namespace tachylite::intel
