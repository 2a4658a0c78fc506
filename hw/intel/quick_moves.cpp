// The quick handlers that compare, choose, convert and rearrange.
#include <functional>

#include "hw/intel/meanings.h"
#include "hw/intel/operands.h"
#include "hw/intel/quick_lanes.h"

namespace tachylite::intel {
namespace {

/// Calls `choose` with a value of the domain's type.
template <typename Choose>
Handler for_domain(Domain domain, Choose choose) {
  switch (domain) {
    case Domain::u32: return choose(uint32_t{});
    case Domain::i32: return choose(int32_t{});
    case Domain::f32: return choose(float{});
    case Domain::u64: return choose(uint64_t{});
    case Domain::i64: return choose(int64_t{});
    default: return choose(double{});
  }
}

template <typename To>
struct Convert {
  template <typename From>
  [[gnu::always_inline]] To operator()(From x) const {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
      return meanings::to_integer<To>(x);
    } else {
      return static_cast<To>(x);
    }
  }
};

uint32_t flag_lanes(const Op* op, const State& state) {
  return (load<uint16_t>(bytes_of(state) + op->a) ^ op->invert) >> op->shift;
}

template <typename T, Condition kCondition>
struct Compare {
  template <typename V>
  TL_QUICK_INLINE static auto test(V a, V b) {
    if constexpr (kCondition == Condition::eq) return a == b;
    if constexpr (kCondition == Condition::lt) return a < b;
    if constexpr (kCondition == Condition::le) return a <= b;
    if constexpr (kCondition == Condition::gt) return a > b;
    if constexpr (kCondition == Condition::ge) return a >= b;
  }

  template <unsigned kLanes, bool kScalar>
  struct Step {
    TL_QUICK static void run(const Op* op, State& state, Context& context) {
      uint32_t bits = 0;
      if constexpr (kLanes == 1) {
        bits = test(Lanes<T>(state, op->b)[0], Lanes<T, true>(state, op)[0]) ? 1 : 0;
      } else {
        constexpr unsigned kCount = kChunk<T, kLanes>;
        using Vector = typename VectorOf<T, kCount>::Type;
#pragma GCC unroll 2
        for (unsigned first = 0; first < kLanes; first += kCount) {
          Vector b, c;
          std::memcpy(&b, bytes_of(state) + op->b + first * sizeof(T), sizeof b);
          if constexpr (kScalar) {
            c = Lanes<T, true>(state, op)[0] - Vector{};
          } else {
            std::memcpy(&c, bytes_of(state) + op->c + first * sizeof(T), sizeof c);
          }
          const auto passed = test(b, c);
          bits |= (sizeof(T) == 4 ? _mm256_movemask_ps(reinterpret_cast<__m256>(passed))
                                  : _mm256_movemask_pd(reinterpret_cast<__m256d>(passed)))
                  << first;
        }
      }
      const uint32_t written = enabled_lanes(op, state) << op->shift;
      uint8_t* const flag = bytes_of(state) + op->dst;
      store<uint16_t>(flag, (load<uint16_t>(flag) & ~written) | ((bits << op->shift ^ op->invert) & written));
      TL_NEXT_OP;
    }
  };
};

template <typename T>
struct Select {
  template <unsigned kLanes, bool kScalar>
  struct Step {
    TL_QUICK static void run(const Op* op, State& state, Context& context) {
      {
        Chunks<T, kLanes> results = last_source<T, kLanes, kScalar>(op, state);
        results.keep_only(~flag_lanes(op, state), bytes_of(state) + op->b);
        results.write(op, state);
      }
      TL_NEXT_OP;
    }
  };
};

/// An element is the bits of a `Wide` from the Op's shift on.
template <typename Element, typename Wide>
struct Widen {
  template <unsigned kLanes, bool kScalar>
  struct Step {
    TL_QUICK static void run(const Op* op, State& state, Context& context) {
      {
        const Lanes<Wide> from(state, op->c);
        const unsigned shift = op->shift;
        uint32_t results[kLanes];
        TL_EACH_LANE(lane, kLanes) results[lane] = int64_t{static_cast<Element>(from[lane] >> shift)};
        Chunks<uint32_t, kLanes>(results).write(op, state);
      }
      TL_NEXT_OP;
    }
  };
};

template <typename Element, typename Wide>
struct Narrow {
  template <unsigned kLanes, bool kScalar>
  struct Step {
    TL_QUICK static void run(const Op* op, State& state, Context& context) {
      {
        const Lanes<uint32_t, kScalar> from(state, op);
        const Lanes<Wide> old(state, op->dst);
        const unsigned shift = op->shift;
        const auto kept = static_cast<Wide>(~(Wide{std::numeric_limits<Element>::max()} << shift));
        Wide results[kLanes];
        TL_EACH_LANE(lane, kLanes) results[lane] = (old[lane] & kept) | Wide{static_cast<Element>(from[lane])} << shift;
        Chunks<Wide, kLanes>(results).write(op, state);
      }
      TL_NEXT_OP;
    }
  };
};

template <template <typename, typename> typename Kind, typename Element>
Handler by_step(unsigned step_bytes, unsigned lanes) {
  if (lanes == 1) return Kind<Element, Unsigned<sizeof(Element)>>::template Step<1, true>::run;
  const auto with = [&]<typename Wide>(Wide /*wide*/) -> Handler {
    if constexpr (sizeof(Wide) >= sizeof(Element) && (sizeof(Wide) == 8) == (sizeof(Element) == 4)) {
      if (lanes == 8) return Kind<Element, Wide>::template Step<8, false>::run;
      if constexpr (sizeof(Wide) < 8) return Kind<Element, Wide>::template Step<16, false>::run;
    }
    return nullptr;
  };
  return step_bytes == 2   ? with(uint16_t{})
         : step_bytes == 4 ? with(uint32_t{})
         : step_bytes == 8 ? with(uint64_t{})
                           : nullptr;
}

enum class Addressing : uint8_t { direct, one_address, each_channel };

template <typename Element, Addressing kAddressing>
void gather(const Op* op, State& state, Context& context) {
  using Slot = meanings::Bits<Element>;
  const Instruction& in = op->site->instruction;
  const Operand source = in.src[op->a];
  const uint16_t* const addresses = &state.address[source.offset_bytes / 2];
  const unsigned start = kAddressing == Addressing::direct ? source.number * kRegisterBytes + source.offset_bytes
                                                           : source.displacement_bytes;
  uint8_t* const slots = bytes_of(state) + op->dst;
  for (unsigned n = 0, count = op->b; n < count; ++n) {
    unsigned offset = start + (kAddressing == Addressing::each_channel ? addresses[n] : source_offset(source, n));
    if (kAddressing == Addressing::one_address) offset += addresses[0];
    store<Slot>(slots + n * sizeof(Slot), load<Element>(bytes_of(state) + offset % kGeneralBytes));
  }
  TL_NEXT_OP;
}

template <typename Element>
Handler gather_by_addressing(const Operand& source) {
  if (!source.indirect) return gather<Element, Addressing::direct>;
  if (source.region.vertical != Region::kAddressPerRow) return gather<Element, Addressing::one_address>;
  return source.region.width == 1 && source.offset_bytes == 0 ? gather<Element, Addressing::each_channel> : nullptr;
}

void set_predicated(const Op* op, State& state, Context& context) {
  state.predicated = enabled_lanes(op, state) & flag_lanes(op, state);
  TL_NEXT_OP;
}

}  // namespace

Handler conversion_handler(Domain from, Domain to, unsigned lanes) {
  return for_domain(from, [&]<typename From>(From /*from*/) {
    return for_domain(to, [&]<typename To>(To /*to*/) -> Handler {
      constexpr bool kHasFloat = std::is_floating_point_v<From> || std::is_floating_point_v<To>;
      constexpr bool kWidens = sizeof(From) == 4 && std::is_same_v<To, uint64_t>;
      if constexpr (!std::is_same_v<From, To> && (kHasFloat || kWidens)) {
        constexpr unsigned kWidest = std::max(sizeof(From), sizeof(To));
        return of_shape<Elementwise<Convert<To>, From, 1>::template Step, kWidest, false>({lanes});
      }
      return nullptr;
    });
  });
}

Handler comparison_handler(Condition condition, Domain domain, Shape shape) {
  return for_domain(domain, [&]<typename T>(T /*type*/) -> Handler {
    using enum Condition;
    if (condition == eq) {
      using Unordered = std::conditional_t<std::is_integral_v<T>, meanings::Bits<T>, T>;
      return of_shape<Compare<Unordered, eq>::template Step, sizeof(T)>(shape);
    }
    if (condition == lt) return of_shape<Compare<T, lt>::template Step, sizeof(T)>(shape);
    if (condition == le) return of_shape<Compare<T, le>::template Step, sizeof(T)>(shape);
    if constexpr (std::is_floating_point_v<T>) {
      if (condition == gt) return of_shape<Compare<T, gt>::template Step, sizeof(T)>(shape);
      if (condition == ge) return of_shape<Compare<T, ge>::template Step, sizeof(T)>(shape);
    }
    return nullptr;
  });
}

Handler selection_handler(unsigned size_bytes, Shape shape) {
  return size_bytes == 4 ? of_shape<Select<uint32_t>::Step, 4>(shape) : of_shape<Select<uint64_t>::Step, 8>(shape);
}

Handler widening_handler(unsigned size_bytes, bool is_signed, unsigned step_bytes, unsigned lanes) {
  if (size_bytes == 4) return by_step<Widen, uint32_t>(step_bytes, lanes);
  if (size_bytes == 2) return (is_signed ? by_step<Widen, int16_t> : by_step<Widen, uint16_t>)(step_bytes, lanes);
  return (is_signed ? by_step<Widen, int8_t> : by_step<Widen, uint8_t>)(step_bytes, lanes);
}

Handler narrowing_handler(unsigned size_bytes, unsigned step_bytes, unsigned lanes) {
  if (size_bytes == 4) return by_step<Narrow, uint32_t>(step_bytes, lanes);
  return (size_bytes == 2 ? by_step<Narrow, uint16_t> : by_step<Narrow, uint8_t>)(step_bytes, lanes);
}

Handler gathering_handler(const Operand& source) {
  const bool has_sign = is_signed(source.type);
  switch (size_of(source.type)) {
    case 1: return has_sign ? gather_by_addressing<int8_t>(source) : gather_by_addressing<uint8_t>(source);
    case 2: return has_sign ? gather_by_addressing<int16_t>(source) : gather_by_addressing<uint16_t>(source);
    case 4: return gather_by_addressing<uint32_t>(source);
    default: return gather_by_addressing<uint64_t>(source);
  }
}

Handler predicate_handler() { return set_predicated; }

}  // namespace tachylite::intel
