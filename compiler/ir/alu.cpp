#include "compiler/ir/alu.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "base/bits.h"
#include "base/error.h"

namespace tachylite::ir {
namespace {

// The vocabulary of the table's last column.

using Int128 = __int128_t;
using Uint128 = __uint128_t;

template <typename T>
constexpr int kBits = sizeof(T) * 8;
template <typename T>
constexpr T kMax = std::numeric_limits<T>::max();

template <typename T>
constexpr auto S(T value) {
  return static_cast<std::make_signed_t<T>>(value);
}

constexpr uint32_t low(uint32_t value) { return value & 0xffff; }
constexpr uint32_t high(uint32_t value) { return value >> 16; }
constexpr uint32_t halves(uint32_t lower, uint32_t upper) { return low(lower) | upper << 16; }

template <typename T>
T saturate_signed(Int128 value) {
  constexpr Int128 kLargest = kMax<std::make_signed_t<T>>;
  return static_cast<T>(value > kLargest ? kLargest : value < -kLargest - 1 ? -kLargest - 1 : value);
}

template <typename Integer>
Integer saturate_float(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  return value >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<Integer>(value);
}

int32_t int32_or_lowest(float whole) { return std::fabs(whole) < 0x1p31f ? static_cast<int32_t>(whole) : INT32_MIN; }

template <typename T>
T reverse_bits(T value) {
  uint64_t reversed = 0;
  for (int bit = 0; bit < kBits<T>; ++bit) reversed = reversed << 1 | (value >> bit & 1);
  return static_cast<T>(reversed);
}

template <typename T>
std::pair<T, int> split_float(T value) {
  int exponent = 0;
  const T fraction = std::isfinite(value) ? std::frexp(value, &exponent) : value;
  return {fraction, exponent};
}

// One structure for each row, holding its meaning.

template <Op op>
struct Meaning;

#define TL_MEANING(name, meaning)                                                                   \
  template <>                                                                                       \
  struct Meaning<Op::name> {                                                                        \
    template <typename T, typename R, typename A, typename B, typename C>                           \
    static R of([[maybe_unused]] A a, [[maybe_unused]] B b, [[maybe_unused]] C c) {                 \
      return static_cast<R>(meaning); /* NOLINT(bugprone-signed-char-misuse): lanes are numbers. */ \
    }                                                                                               \
  };
#define TL_ALU(name, result, sources, properties, meaning) TL_MEANING(name, meaning)
#define TL_CONVERT(name, result, source, meaning) TL_MEANING(name, meaning)
#include "compiler/ir/alu_ops.inc"
#undef TL_ALU
#undef TL_CONVERT
#undef TL_MEANING

template <typename Stored>
using Computed = std::conditional_t<std::is_same_v<Stored, _Float16>, float, Stored>;

/// How a lane of this class is stored, in an instruction whose own type is stored as Own.
template <TypeClass type_class, typename Own>
using Lane = std::conditional_t<is_generic(type_class), Own,
                                std::conditional_t<type_class == TypeClass::Bool, bool,
                                                   std::conditional_t<type_class == TypeClass::U32, uint32_t, float>>>;

template <Op op, int index, typename Own>
auto read_source(const void* lanes, unsigned lane) {
  using Stored = Lane<op_info(op).source_classes[index], Own>;
  Stored value{};
  if constexpr (index < op_info(op).operand_count) {
    std::memcpy(&value, static_cast<const std::byte*>(lanes) + lane * sizeof value, sizeof value);
  }
  return static_cast<Computed<Stored>>(value);
}

template <Op op, typename Own, typename Result>
void run_lanes(void* result, const void* a, const void* b, const void* c, unsigned count) {
  for (unsigned lane = 0; lane < count; ++lane) {
    const Result value = Meaning<op>::template of<Computed<Own>, Result>(
        read_source<op, 0, Own>(a, lane), read_source<op, 1, Own>(b, lane), read_source<op, 2, Own>(c, lane));
    std::memcpy(static_cast<std::byte*>(result) + lane * sizeof value, &value, sizeof value);
  }
}

/// Calls `choose` with a value of the C++ type that stores `type`. Operations on Any only move bits.
template <TypeClass type_class, typename Choose>
AluFunction with_lane_type(Type type, Choose choose) {
  if constexpr (!is_generic(type_class)) {
    return choose(Lane<type_class, void>{});
  } else if constexpr (type_class == TypeClass::Float) {
    return type.bits == 16 ? choose(_Float16{}) : type.bits == 32 ? choose(float{}) : choose(double{});
  } else {
    if constexpr (type_class != TypeClass::Uint) {
      if (type.is_bool()) return choose(bool{});
    }
    if (type.bits <= 16) return type.bits == 8 ? choose(uint8_t{}) : choose(uint16_t{});
    return type.bits == 32 ? choose(uint32_t{}) : choose(uint64_t{});
  }
}

template <Op op>
AluFunction choose_function(Type source, Type result) {
  constexpr OpInfo kInfo = op_info(op);
  constexpr TypeClass kResultClass = kInfo.result_class;
  return with_lane_type<kInfo.source_classes[typed_source(op)]>(source, [result]<typename Own>(Own) -> AluFunction {
    if constexpr (op_info(op).has(Property::Conversion) && op != Op::bitcast) {
      return with_lane_type<kResultClass>(result, []<typename Result>(Result) { return run_lanes<op, Own, Result>; });
    } else {
      return run_lanes<op, Own, Lane<kResultClass, Own>>;
    }
  });
}

Type type_of_class(TypeClass type_class, Type own) {
  if (is_generic(type_class)) return own;
  return (type_class == TypeClass::Bool ? kBool : type_class == TypeClass::U32 ? kU32 : kF32).vector(own.components);
}

}  // namespace

bool is_in_class(Type type, TypeClass type_class) {
  switch (type_class) {
    case TypeClass::Any: return type.kind != Kind::none;
    case TypeClass::Bits: return type.is_uint() || type.is_bool();
    case TypeClass::Uint: return type.is_uint();
    case TypeClass::Float: return type.is_float();
    default: return type == type_of_class(type_class, type);
  }
}

Type alu_result_type(Op op, Type source) { return type_of_class(op_info(op).result_class, source); }

Type alu_source_type(Op op, unsigned index, Type source) {
  return type_of_class(op_info(op).source_classes[index], source);
}

AluFunction alu_function(Op op, Type source, Type result) {
  const OpInfo& info = op_info(op);
  if (!is_in_class(source, info.source_classes[typed_source(op)]) || !is_in_class(result, info.result_class)) {
    return nullptr;
  }
  switch (op) {
#define TL_ALU(name, ...) \
  case Op::name: return choose_function<Op::name>(source, result);
#define TL_CONVERT TL_ALU
#include "compiler/ir/alu_ops.inc"
#undef TL_ALU
#undef TL_CONVERT
    default: return nullptr;
  }
}

ConstantBits evaluate_alu(Op op, Type source, Type result, std::span<const ConstantBits> sources) {
  const AluFunction function = alu_function(op, source, result);
  if (function == nullptr) fail("{} does not take operands of this type", op_info(op).name);
  ConstantBits bits{};
  for (unsigned component = 0; component < result.components; ++component) {
    // Zero-extended bits start with the lane's own bytes, as the machine is little-endian.
    const auto lane = [&](size_t index) { return index < sources.size() ? &sources[index][component] : nullptr; };
    function(&bits[component], lane(0), lane(1), lane(2), 1);
  }
  return bits;
}

uint64_t float_to_bits(double value, Type type) {
  if (type.bits == 16) return std::bit_cast<uint16_t>(static_cast<_Float16>(value));
  return type.bits == 32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

double float_from_bits(uint64_t bits, Type type) {
  if (type.bits == 16) return static_cast<double>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
  return type.bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

uint64_t identity_bits(Op op, Type type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  switch (op) {
    case Op::imul: return 1;
    case Op::iand:
    case Op::umin: return low_bits(type.bits);
    case Op::imin: return low_bits(type.bits - 1);
    case Op::imax: return low_bits(type.bits - 1) + 1;
    case Op::fmul: return float_to_bits(1, type);
    case Op::fmin: return float_to_bits(kInfinity, type);
    case Op::fmax: return float_to_bits(-kInfinity, type);
    default: return 0;
  }
}

}  // namespace tachylite::ir
