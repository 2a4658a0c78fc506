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

/// Clearing the disabled elements first is safe, as no enabled one reads them.
template <typename T>
const Op* run_zeroing(State& state, const Op* op, Context& context) {
  if (needs_general_code(op, context)) return run_generally(state, op, context);
  const Detail& detail = context.program.detail(op);
  for (uint64_t rest = context.lanes & ~mask_of(state, op, context); rest != 0; rest &= rest - 1) {
    write_element<T>(state, detail.destination.file, op->d, std::countr_zero(rest), 0);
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

Limits limits_of(const Detail& detail, const Op& op) {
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
  const Span mask({File::gpr, false, false, op.mask_register}, 64);
  if (!stores && prefix.mask != Mask::none && !prefix.reduce)
    limits.inside = std::min(limits.inside, longest_apart(data, mask));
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
  if (prefix != covered || prefix.mask == Mask::bit_r3 || prefix.mask >= Mask::lt || instruction.records() ||
      kind == Kind::reserve || std::ranges::any_of(detail.sources, is_vector_from_r0)) {
    return nullptr;
  }
  if (prefix.mask != Mask::none) {
    op.mask_register = mask_register(prefix.mask);
    op.mask_inversion = (static_cast<unsigned>(prefix.mask) & 1) != 0 ? -1 : 0;
  }

  const Limits limits = limits_of(detail, op);
  const bool is_memory = kind == Kind::load || kind == Kind::store;
  // Operands that lie less than a chunk apart probably overlap on purpose.
  const bool goes_apart = is_memory || prefix.zero_destination || (detail.destination.is_vector && limits.apart >= 4);
  op.longest = goes_apart ? std::min(limits.inside, limits.apart) : limits.inside;
  if constexpr (kHasChunkHandlers) {
    if (is_memory && host_runs_handlers()) return transfer_handler(detail, op);
  }
  if (is_memory) return nullptr;

  detail.inner = arithmetic_handler(detail, goes_apart);
  if (detail.inner == nullptr || !prefix.zero_destination) return detail.inner;
  return detail.destination.is_vector ? TL_FOR_WIDTH(run_zeroing, prefix.destination_width) : nullptr;
}

}  // namespace tachylite::libresoc
