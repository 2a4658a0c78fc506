// Chooses the handler of a vector instruction, and holds those that go an element at a time.
#include "hw/libresoc/handlers.h"

namespace tachylite::libresoc {
namespace {

/// The elements of a GPR or FPR operand. One that is absent reads as zero.
template <typename T>
class Run {
 public:
  Run(State& state, const Place& place, unsigned number)
      : bytes_(place.file != File::none ? bytes_of(state, place.file, number)
                                        : bytes_of(state, File::gpr, kZeroRegister)),
        step_(place.is_vector ? sizeof(T) : 0) {}
  uint8_t* at(size_t n) const { return bytes_ + n * step_; }

 private:
  uint8_t* bytes_;
  size_t step_;
};

template <typename T>
const Op* run_in_order(State& state, const Op* op, Context& context) {
  if (needs_general_code(op, context)) return run_generally(state, op, context);
  start_vector(state, op, context);
  return finish_in_order<T>(state, op, context, 0);
}

const Op* run_iota(State& state, const Op* op, Context& context) {
  if (needs_general_code(op, context)) return run_generally(state, op, context);
  for (uint64_t mask = start_vector(state, op, context); mask != 0; mask &= mask - 1) {
    state.gpr[op->d + std::countr_zero(mask)] = std::countr_zero(mask);
  }
  return run_next(state, op, context);
}

/// The same as `run_in_order`, with the meaning inlined.
template <typename M>
const Op* run_reduction(State& state, const Op* op, Context& context) {
  if (needs_general_code(op, context)) return run_generally(state, op, context);
  const Detail& detail = context.program.detail(op);
  const Run<uint64_t> a(state, detail.sources[0], op->s[0]), b(state, detail.sources[1], op->s[1]);
  const Run<uint64_t> result(state, detail.destination, op->d);
  Element e = immediates_of(op);
  for (uint64_t mask = start_vector(state, op, context); mask != 0; mask &= mask - 1) {
    const unsigned n = std::countr_zero(mask);
    e.a = load<uint64_t>(a.at(n));
    e.b = load<uint64_t>(b.at(n));
    store(result.at(n), M::apply(e));
  }
  return run_next(state, op, context);
}

template <Opcode... kOpcodes>
Handler reduction_handler(Opcode opcode) {
  Handler handler = nullptr;
  ((handler = opcode == kOpcodes ? run_reduction<meanings::Of<kOpcodes>> : handler), ...);
  return handler;
}

/// A compress, an expand or both, of whole registers.
const Op* run_twin(State& state, const Op* op, Context& context) {
  if (needs_general_code(op, context)) return run_generally(state, op, context);
  const Detail& detail = context.program.detail(op);
  const Prefix& prefix = *detail.instruction->prefix;
  const Run<uint64_t> source(state, detail.sources[0], op->s[0]), result(state, detail.destination, op->d);
  uint64_t from = enabled_elements(state, detail, context, *prefix.source_mask);
  uint64_t to = enabled_elements(state, detail, context, prefix.mask);
  if (!detail.destination.is_vector) to &= -to;
  Element e = immediates_of(op);
  --context.extra_elements;
  for (; from != 0 && to != 0; from &= from - 1, to &= to - 1) {
    e.a = load<uint64_t>(source.at(std::countr_zero(from)));
    store(result.at(std::countr_zero(to)), detail.meaning->apply(e));
    ++context.extra_elements;
  }
  return run_next(state, op, context);
}

/// A place past the last GPR, which holds a mask that is in no GPR while its instruction runs.
constexpr uint8_t kComputedMask = kZeroRegister - 1;

/// Works out the mask, and clears the disabled elements, for the instruction's inner handler. Clearing first is safe,
/// as no enabled element reads them.
template <typename T>
const Op* run_prepared(State& state, const Op* op, Context& context) {
  if (needs_general_code(op, context)) return run_generally(state, op, context);
  const Detail& detail = context.program.detail(op);
  const Prefix& prefix = *detail.instruction->prefix;
  if (op->mask_register == kComputedMask)
    state.gpr[kComputedMask] = enabled_elements(state, detail, context, prefix.mask);
  // A load does its own zeroing.
  if (prefix.zero_destination && detail.meaning->kind != Kind::load) {
    for (uint64_t rest = context.lanes & ~mask_of(state, op, context); rest != 0; rest &= rest - 1) {
      write_element<T>(state, detail.destination.file, op->d, std::countr_zero(rest), 0);
    }
  }
  return detail.inner(state, op, context);
}

/// The bytes that an operand's elements take in its file.
struct Span {
  int bank = 0;
  unsigned start = 0;
  unsigned element_bytes = 0;
  unsigned file_bytes = 0;
  bool is_vector = false;

  Span(const Place& place, unsigned bits) : is_vector(place.is_vector) {
    bank = static_cast<int>(is_cr(place.file) ? File::cr_field : place.file);
    start = place.file == File::cr_bit ? place.number / 4 : is_cr(place.file) ? place.number : place.number * 8;
    element_bytes = is_cr(place.file) ? 1 : bits / 8;
    file_bytes = is_cr(place.file) ? kRegisterCount : kRegisterCount * 8;
  }
  unsigned room() const { return is_vector ? (file_bytes - start) / element_bytes : kMaxVectorLength; }
};

/// The longest VL at which no element reads what another writes, so that they can go in any order.
unsigned longest_apart(const Span& written, const Span& read) {
  if (written.bank != read.bank) return kMaxVectorLength;
  if (read.is_vector && read.start == written.start && read.element_bytes == written.element_bytes)
    return kMaxVectorLength;
  if (read.start >= written.start) return (read.start - written.start) / written.element_bytes;
  return read.is_vector ? (written.start - read.start) / read.element_bytes : kMaxVectorLength;
}

struct Limits {
  /// The longest VL that stays inside the register files, and the longest whose elements are independent.
  unsigned inside = kMaxVectorLength;
  unsigned apart = kMaxVectorLength;
};

Limits limits_of(const Detail& detail) {
  const Prefix& prefix = *detail.instruction->prefix;
  const bool stores = detail.meaning->kind == Kind::store;
  const bool is_memory = stores || detail.meaning->kind == Kind::load;
  const Span data(detail.destination, bits_of(stores ? prefix.source_width : prefix.destination_width));
  Limits limits{.inside = std::min(data.room(), kMaxVectorLength)};
  for (const Place& source : detail.sources) {
    if (source.file == File::none || (source.zero_for_r0 && source.number == 0)) continue;
    const Span span(source, is_memory && &source == detail.sources.data() ? 64 : bits_of(prefix.source_width));
    limits.inside = std::min(limits.inside, span.room());
    if (!stores) limits.apart = std::min(limits.apart, longest_apart(data, span));
  }
  // A handler may read its mask twice.
  if (!stores && prefix.mask != Mask::none && !prefix.reduce) {
    const Place mask = prefix.mask >= Mask::lt ? Place{File::cr_field, true, false, 0}
                                               : Place{File::gpr, false, false, mask_register(prefix.mask)};
    const bool may_be_the_mask = mask.is_vector && is_cr(detail.destination.file);
    limits.inside = may_be_the_mask ? 0 : std::min(limits.inside, longest_apart(data, Span(mask, 64)));
  }
  return limits;
}

/// `handler<T>` for the type of an element.
#define TL_FOR_WIDTH(handler, width) \
  std::array{handler<uint64_t>, handler<uint32_t>, handler<uint16_t>, handler<uint8_t>}[static_cast<size_t>(width)]

Handler arithmetic_handler(const Detail& detail, bool is_apart) {
  const Instruction& instruction = *detail.instruction;
  const Prefix& prefix = *instruction.prefix;
  const Width width = prefix.source_width;
  if (width != prefix.destination_width || (!detail.destination.is_vector && !prefix.reduce)) return nullptr;
  if (instruction.opcode == Opcode::svstep) {
    const bool is_iota = detail.immediates[0] == 5 || detail.immediates[0] == 6;
    return is_iota && width == Width::w64 && detail.destination.is_vector ? run_iota : nullptr;
  }
  if constexpr (kHasChunkHandlers) {
    if (is_apart && detail.destination.is_vector && width <= Width::w32 && host_runs_handlers()) {
      if (const Handler handler = width == Width::w64 ? chunk_handler(detail) : packed_chunk_handler(detail))
        return handler;
    }
  }
  if (prefix.reduce && width == Width::w64) {
    using enum Opcode;
    const Handler handler =
        reduction_handler<add, mulld, and_, or_, xor_, minmax, fadd, fadds, fmul, fmuls, fminmax>(instruction.opcode);
    if (handler != nullptr) return handler;
  }
  const bool has_float = detail.destination.file == File::fpr || detail.sources[0].file == File::fpr;
  return has_float && width != Width::w64 ? nullptr : TL_FOR_WIDTH(run_in_order, width);
}

}  // namespace

template <typename T>
const Op* finish_in_order(State& state, const Op* op, Context& context, unsigned first) {
  const Detail& detail = context.program.detail(op);
  const auto apply = detail.meaning->apply;
  const Place& destination = detail.destination;
  const std::array<Place, 3>& sources = detail.sources;
  Element e = immediates_of(op, sizeof(T) * 8);
  e.carry = state.carry;
  uint64_t mask = mask_of(state, op, context) >> first << first;
  if (!is_cr(destination.file) && std::ranges::none_of(sources, is_cr, &Place::file)) {
    const Run<T> a(state, sources[0], op->s[0]), b(state, sources[1], op->s[1]), c(state, sources[2], op->s[2]);
    const Run<T> result(state, destination, op->d);
    for (; mask != 0; mask &= mask - 1) {
      const unsigned n = std::countr_zero(mask);
      e.a = load<T>(a.at(n));
      e.b = load<T>(b.at(n));
      e.c = load<T>(c.at(n));
      store(result.at(n), static_cast<T>(apply(e)));
    }
  }
  for (; mask != 0; mask &= mask - 1) {
    const unsigned n = std::countr_zero(mask);
    const auto source = [&](unsigned index) {
      return read_element<T>(state, sources[index].file, op->s[index], sources[index].is_vector ? n : 0);
    };
    e.a = source(0);
    e.b = source(1);
    e.c = source(2);
    write_element<T>(state, destination.file, op->d, destination.is_vector ? n : 0, apply(e));
  }
  state.carry = e.carry;
  return run_next(state, op, context);
}

template const Op* finish_in_order<uint64_t>(State&, const Op*, Context&, unsigned);

const Op* finish_generally(State& state, const Op* op, Context& context, unsigned first) {
  // The general code counts the elements that it runs, which the handler has done already.
  const uint64_t counted = context.extra_elements;
  execute_elements(state, context.program.detail(op), context, first);
  context.extra_elements = counted;
  return run_next(state, op, context);
}

Handler vector_handler(Detail& detail, Op& op) {
  const Instruction& instruction = *detail.instruction;
  const Prefix& prefix = *instruction.prefix;
  const Kind kind = detail.meaning->kind;
  const Prefix covered{.mask = prefix.mask,
                       .destination_width = prefix.destination_width,
                       .source_width = prefix.source_width,
                       .zero_destination = prefix.zero_destination,
                       .zero_source = prefix.zero_destination,
                       .reduce = prefix.reduce,
                       .element_stride = prefix.element_stride};
  const auto is_vector_from_r0 = [](const Place& place) {
    return place.zero_for_r0 && place.is_vector && place.number == 0;
  };
  if (instruction.records() || kind == Kind::reserve || std::ranges::any_of(detail.sources, is_vector_from_r0))
    return nullptr;
  const Limits limits = limits_of(detail);
  op.longest = limits.inside;
  if (prefix != covered) {
    const bool is_move = (kind == Kind::value || kind == Kind::single_float || kind == Kind::double_float) &&
                         !is_cr(detail.destination.file) && !is_cr(detail.sources[0].file);
    return is_move && prefix == Prefix{.mask = prefix.mask, .source_mask = prefix.source_mask} ? run_twin : nullptr;
  }
  const bool computes_mask = prefix.mask == Mask::bit_r3 || prefix.mask >= Mask::lt;
  if (prefix.mask != Mask::none) {
    op.mask_register = computes_mask ? kComputedMask : mask_register(prefix.mask);
    op.mask_inversion = !computes_mask && (static_cast<unsigned>(prefix.mask) & 1) != 0 ? -1 : 0;
  }

  const bool is_memory = kind == Kind::load || kind == Kind::store;
  // Operands that lie less than a chunk apart probably overlap on purpose.
  const bool goes_apart = is_memory || prefix.zero_destination || (detail.destination.is_vector && limits.apart >= 4);
  if (goes_apart) op.longest = std::min(limits.inside, limits.apart);
  if constexpr (kHasChunkHandlers) {
    if (is_memory && host_runs_handlers()) detail.inner = transfer_handler(detail, op);
  }
  if (!is_memory) detail.inner = arithmetic_handler(detail, goes_apart);
  if (detail.inner == nullptr || (!computes_mask && (is_memory || !prefix.zero_destination))) return detail.inner;
  const bool zeroes_scalar = prefix.zero_destination && !detail.destination.is_vector;
  return zeroes_scalar ? nullptr : TL_FOR_WIDTH(run_prepared, prefix.destination_width);
}

}  // namespace tachylite::libresoc
