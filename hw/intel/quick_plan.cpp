// Splits an instruction into quick steps: its sources are brought to packed dwords or qwords in State::staging, one
// kernel computes, and the result goes to the destination's type and stride. Most instructions need only the kernel.
#include <algorithm>
#include <cstddef>

#include "hw/intel/operands.h"
#include "hw/intel/quick_handlers.h"

namespace tachylite::intel {
namespace {

constexpr unsigned kSlotBytes = 64;

/// Packed elements in the State, one element there, or a constant.
struct Value {
  uint16_t offset = kInOp;
  bool is_scalar = true;
  uint64_t constant = 0;
};

Value constant(uint64_t bits) { return {.constant = bits}; }

Domain domain_of(Type type) {
  if (is_float(type)) return type == Type::df ? Domain::f64 : Domain::f32;
  if (size_of(type) == 8) return is_signed(type) ? Domain::i64 : Domain::u64;
  return is_signed(type) ? Domain::i32 : Domain::u32;
}

Domain unsigned_domain(unsigned size_bytes) { return size_bytes == 8 ? Domain::u64 : Domain::u32; }

/// The distance between a source's elements, if it is always the same.
std::optional<unsigned> even_step(const Operand& source, unsigned channels) {
  const auto [vertical, width, horizontal] = source.region;
  if (channels == 1) return 0;
  if (width == 1) return vertical * size_of(source.type);
  if (width >= channels || vertical == width * horizontal) return horizontal * size_of(source.type);
  return std::nullopt;
}

class Plan {
 public:
  Plan(const Site& site, std::vector<Op>& ops)
      : site_(site), in_(site.instruction), ops_(ops), lanes_(in_.size == 1 ? 1 : std::max<unsigned>(in_.size, 8)) {}

  bool make() {
    if (in_.size > 16 || in_.write_accumulator || in_.predicate > Predicate::normal || in_.condition > Condition::le ||
        (has_flag() && in_.first_channel % 16 + in_.size > 16) || in_.dst.file == File::channel_enable) {
      return false;
    }
    for (const Operand& source : sources()) {
      if (is_packed_vector(source.type) || is_float(source.type) != is_float(in_.src[0].type)) return move_vector();
    }
    if (combine_words()) return true;
    choose_enables();
    if (in_.opcode == Opcode::cmp) {
      compare();
    } else if (in_.opcode == Opcode::mov && (is_float(in_.src[0].type) || is_float(in_.dst.type)) && !is_raw_move()) {
      convert();
    } else {
      calculate();
    }
    return possible_;
  }

 private:
  std::span<const Operand> sources() const { return std::span(in_.src).first(in_.source_count()); }
  static bool is_plain(const Operand& source) { return !source.negate && !source.absolute; }
  bool is_raw_move() const {
    return in_.opcode == Opcode::mov && in_.src[0].type == in_.dst.type && is_plain(in_.src[0]) && !in_.saturate &&
           in_.condition == Condition::none;
  }
  bool has_flag() const { return in_.predicate != Predicate::none || in_.condition != Condition::none; }
  void require(bool holds) { possible_ = possible_ && holds; }

  /// A step on every lane. The last Op of an instruction is then given the enabled channels.
  Op& add(Handler handler, unsigned dst, const Value& last, unsigned lanes) {
    require(handler != nullptr);
    Op& op = ops_.emplace_back();
    op.run = handler;
    op.constant = last.constant;
    op.dst = dst;
    op.c = last.offset;
    op.enables = offsetof(State, all_channels);
    op.channels = low_bits(lanes);
    return op;
  }

  void mask(Op& op) const {
    op.enables = enables_;
    op.first_channel = enables_ == offsetof(State, active) ? in_.first_channel : 0;
    op.channels = low_bits(in_.size);
  }

  uint16_t flag_offset() const { return offsetof(State, flags) + 2 * (in_.flag ^ (in_.first_channel / 16)); }

  void read_flag(Op& op, bool inverted) const {
    op.a = flag_offset();
    op.shift = in_.first_channel % 16;
    op.invert = inverted ? 0xffff : 0;
  }

  void choose_enables() {
    enables_ = in_.no_mask ? offsetof(State, all_channels) : offsetof(State, active);
    if (in_.predicate == Predicate::none || in_.opcode == Opcode::sel) return;
    Op& op = add(predicate_handler(), 0, {}, lanes_);
    mask(op);
    read_flag(op, in_.invert_predicate);
    enables_ = offsetof(State, predicated);
  }

  Value slot(bool is_scalar) {
    require((slots_ + 1) * kSlotBytes <= sizeof(State::staging));
    return {static_cast<uint16_t>(offsetof(State, staging) + slots_++ * kSlotBytes), is_scalar};
  }

  unsigned lanes_of(const Value& value) const { return value.is_scalar ? 1 : lanes_; }

  Value staged(Handler handler, const Value& from, bool is_scalar) {
    const Value result = slot(is_scalar);
    add(handler, result.offset, from, lanes_of(result));
    return result;
  }

  /// The value as a source other than the last must be: in the State, with an element for each lane.
  Value spread(const Value& value, Domain domain, unsigned lanes) {
    if (lanes == 1 ? value.offset != kInOp : !value.is_scalar) return value;
    return staged(kernel_handler(Kernel::copy, domain, {lanes, true}), value, lanes == 1);
  }

  /// The result is in a new slot, and is a scalar if the sources are.
  Value apply(Kernel kernel, Domain domain, std::initializer_list<Value> list) {
    const bool is_scalar = std::ranges::all_of(list, &Value::is_scalar);
    const unsigned lanes = is_scalar ? 1 : lanes_;
    const Value* const last = list.end() - 1;
    const Value a = list.size() > 2 ? spread(last[-2], domain, lanes) : Value{0};
    const Value b = list.size() > 1 ? spread(last[-1], domain, lanes) : Value{0};
    const Value result = staged(kernel_handler(kernel, domain, {lanes, last->is_scalar}), *last, is_scalar);
    ops_.back().a = a.offset;
    ops_.back().b = b.offset;
    return result;
  }

  Value commute(Kernel kernel, Domain domain, const Value& a, const Value& b) {
    return a.is_scalar && !b.is_scalar ? apply(kernel, domain, {b, a}) : apply(kernel, domain, {a, b});
  }

  Value converted(const Value& value, Domain from, Domain to) {
    const bool are_integers = !is_float(from) && !is_float(to);
    if (from == to || (are_integers && size_of(from) == size_of(to))) return value;
    if (!are_integers || size_of(to) == 8) {
      return staged(conversion_handler(from, are_integers ? Domain::u64 : to, lanes_of(value)), value, value.is_scalar);
    }
    return staged(widening_handler(4, false, 8, lanes_of(value)), value, value.is_scalar);
  }

  /// Points an Op at the wider elements that a strided operand is part of.
  static uint16_t part_of_wider(Op& op, unsigned offset, unsigned step, unsigned size) {
    const unsigned within = offset % step + size <= step ? offset % step : 0;
    op.shift = 8 * within;
    return offset - within;
  }

  /// A source's bits in dwords or qwords, extended as its type says.
  Value packed(unsigned index) {
    const Operand& source = in_.src[index];
    const unsigned size = size_of(source.type);
    const bool has_sign = is_signed(source.type);
    if (source.file == File::immediate) return constant(has_sign ? sign_extend(source.bits, 8 * size) : source.bits);
    const std::optional<unsigned> step = even_step(source, in_.size);
    const std::optional<unsigned> offset = state_offset(source, source_offset(source, in_.size - 1) + size);
    const bool is_scalar = step == 0U;
    if (offset && step) {
      const Value value{static_cast<uint16_t>(*offset), is_scalar};
      if (size >= 4 && (is_scalar || *step == size)) return value;
      if (*step == 4 && size >= size_of(in_.dst.type) && !is_float(source.type) && uses_only_low_bits()) return value;
      if (const Handler widen = size < 8 ? widening_handler(size, has_sign, *step, lanes_of(value)) : nullptr) {
        const Value result = staged(widen, value, is_scalar);
        if (!is_scalar) ops_.back().c = part_of_wider(ops_.back(), *offset, *step, size);
        return result;
      }
    }
    require(source.file == File::general && (offset || source.indirect) && in_.size * size <= kSlotBytes);
    const Value result = staged(gathering_handler(source), {}, is_scalar);
    gathered_ = result.offset;
    ops_.back().site = &site_;
    ops_.back().a = index;
    ops_.back().b = is_scalar ? 1 : in_.size;
    return result;
  }

  Value fetch(unsigned index, Domain domain, bool negates = true) {
    const Operand& source = in_.src[index];
    Value value = packed(index);
    if (source.type == Type::hf) value = apply(Kernel::from_half, Domain::f32, {value});
    const Domain own = domain_of(source.type);
    if (source.absolute && !is_float(own)) {
      require(is_signed(source.type) && size_of(own) == size_of(domain));
      value = apply(Kernel::absolute, own, {value});
    }
    if (value.offset != kInOp || is_float(domain)) value = converted(value, own, domain);
    const Domain bits = unsigned_domain(size_of(domain));
    const uint64_t sign = uint64_t{1} << (8 * size_of(domain) - 1);
    if (source.absolute && is_float(domain)) value = apply(Kernel::bit_and, bits, {value, constant(~sign)});
    if (!source.negate || !negates) return value;
    if (is_float(domain)) return apply(Kernel::bit_xor, bits, {value, constant(sign)});
    return info(in_.opcode).is_logic() ? apply(Kernel::bit_xor, bits, {value, constant(~uint64_t{0})})
                                       : apply(Kernel::negate, bits, {value});
  }

  /// A domain that holds every source's value, so that they can be ordered.
  Domain exact_domain() {
    if (is_float(in_.src[0].type)) return domain_of(execution_type(in_));
    unsigned size = 4;
    bool may_be_negative = false;
    unsigned widest_unsigned = 0;
    for (const Operand& source : sources()) {
      require(is_plain(source));
      const unsigned own = size_of(source.type);
      size = std::max(size, own);
      if (source.file == File::immediate && source.bits >> (8 * own - 1) == 0) continue;
      may_be_negative |= is_signed(source.type);
      if (!is_signed(source.type)) widest_unsigned = std::max(widest_unsigned, own);
    }
    if (!may_be_negative) return unsigned_domain(size);
    require(widest_unsigned < 8);
    return size == 8 || widest_unsigned == 4 ? Domain::i64 : Domain::i32;
  }

  void set_flag(Domain domain, const Value& a, const Value& b) {
    using enum Condition;
    Condition condition = in_.condition;
    const bool inverted = condition == ne || (!is_float(domain) && (condition == gt || condition == ge));
    if (inverted) condition = condition == ne ? eq : condition == gt ? le : lt;
    const Value first = spread(a, domain, lanes_);
    Op& op = add(comparison_handler(condition, domain, {lanes_, b.is_scalar}), flag_offset(), b, lanes_);
    read_flag(op, inverted);
    op.b = first.offset;
    mask(op);
  }

  Value select(Domain domain, const Value& a, const Value& b, bool inverted) {
    if (a.is_scalar && !b.is_scalar) return select(domain, b, a, !inverted);
    const Value first = spread(a, domain, lanes_);
    const Value result = staged(selection_handler(size_of(domain), {lanes_, b.is_scalar}), b, lanes_ == 1);
    ops_.back().b = first.offset;
    read_flag(ops_.back(), inverted);
    return result;
  }

  void compare() {
    const Domain domain = exact_domain();
    const Value a = fetch(0, domain);
    set_flag(domain, a, fetch(1, domain));
    if (in_.dst.file == File::null) return;
    const Domain bits = unsigned_domain(size_of(in_.dst.type));
    write(select(bits, constant(~uint64_t{0}), constant(0), false), bits);
  }

  void convert() {
    const Type from = in_.src[0].type;
    const Type to = in_.dst.type;
    // Narrow integers need clamping, and a half must be rounded once.
    require(is_float(to) || size_of(to) >= 4);
    require(is_float(from) || is_plain(in_.src[0]));
    require(to != Type::hf || from == Type::f);
    const Value value = converted(fetch(0, domain_of(from)), domain_of(from), domain_of(to));
    finish(value, domain_of(to));
  }

  /// Only packed immediates that are moved as they are.
  bool move_vector() {
    const Operand& source = in_.src[0];
    const unsigned size = size_of(in_.dst.type);
    const std::optional<unsigned> offset = state_offset(in_.dst, in_.size * size);
    if (in_.opcode != Opcode::mov || is_float(source.type) || is_float(in_.dst.type) || size != 2 || !offset ||
        !in_.no_mask || in_.predicate != Predicate::none || in_.condition != Condition::none || in_.saturate ||
        destination_stride(in_.dst) != 1 || in_.size < 4) {
      return false;
    }
    for (unsigned first = 0; first < in_.size; first += 4) {
      uint64_t words = 0;
      for (unsigned n = 0; n < 4; ++n) words |= immediate_element(source, first + n) << 16 * n;
      add(kernel_handler(Kernel::copy, Domain::u64, {}), *offset + 2 * first, constant(words), 1);
    }
    return true;
  }

  /// Flags are moved and combined so often that one step does it.
  bool combine_words() {
    const bool is_move = in_.opcode == Opcode::mov;
    if (in_.size != 1 || !in_.no_mask || has_flag() || in_.saturate || (!is_move && !info(in_.opcode).is_logic()))
      return false;
    const auto word_at = [](const Operand& operand) -> std::optional<unsigned> {
      if (operand.type != Type::uw || operand.absolute) return std::nullopt;
      return operand.file == File::immediate ? kInOp : state_offset(operand, 2);
    };
    const bool is_unary = in_.source_count() == 1;
    const Operand& last = in_.src[is_unary ? 0 : 1];
    const std::optional<unsigned> dst = word_at(in_.dst), b = word_at(in_.src[0]), c = word_at(last);
    if (!dst || !b || !c || last.negate || (*b == kInOp && !is_move)) return false;
    const Kernel kernel = is_move                      ? Kernel::copy
                          : in_.opcode == Opcode::and_ ? Kernel::bit_and
                          : in_.opcode == Opcode::or_  ? Kernel::bit_or
                                                       : Kernel::bit_xor;
    const Value second =
        in_.opcode == Opcode::not_ ? constant(0xffff) : Value{static_cast<uint16_t>(*c), true, last.bits};
    Op& op = add(word_handler(kernel), *dst, second, 1);
    op.b = is_move ? 0 : *b;
    op.invert = in_.src[0].negate ? 0xffff : 0;
    return true;
  }

  /// Whether the bits of a source above the destination's size make no difference.
  bool uses_only_low_bits() const {
    const bool wraps = in_.opcode == Opcode::mov || in_.opcode == Opcode::add || in_.opcode == Opcode::mul ||
                       info(in_.opcode).is_logic();
    return wraps && !is_float(in_.dst.type) && !in_.saturate && std::ranges::none_of(sources(), &Operand::absolute);
  }

  void calculate() {
    const Type type = execution_type(in_);
    const unsigned dst_size = size_of(in_.dst.type);
    if (is_raw_move() && in_.dst.file != File::null) return write(packed(0), unsigned_domain(dst_size));
    require(is_float(type) == is_float(in_.dst.type));
    if (is_float(type)) {
      require((type == Type::df) == (in_.dst.type == Type::df));
      // Halves are computed as singles, which is exact enough for one operation, but not for a fused pair.
      require(type != Type::hf || (in_.dst.type == Type::hf && in_.opcode != Opcode::mad));
      for (const Operand& source : sources()) require((source.type == Type::df) == (type == Type::df));
      return finish(common_operation(domain_of(type)), domain_of(type));
    }
    require(!in_.saturate);
    const bool orders = in_.opcode == Opcode::sel && in_.condition != Condition::none;
    // The low bits of most results depend only on the low bits of the sources.
    const bool is_shift = in_.opcode >= Opcode::shr && in_.opcode <= Opcode::asr;
    const unsigned size = std::max(dst_size, is_shift ? size_of(in_.src[0].type) : 0);
    const Domain domain = orders ? exact_domain() : unsigned_domain(size);
    const Value result = orders ? common_operation(domain) : integer_operation(domain);
    finish(converted(result, domain, domain_of(in_.dst.type)), domain_of(in_.dst.type));
  }

  Value unary(Kernel kernel, Domain domain) { return apply(kernel, domain, {fetch(0, domain)}); }

  Value binary(Kernel kernel, Domain domain, bool commutes) {
    const Value a = fetch(0, domain);
    const Value b = fetch(1, domain);
    return commutes ? commute(kernel, domain, a, b) : apply(kernel, domain, {a, b});
  }

  Value integer_operation(Domain domain) {
    const Operand& first = in_.src[0];
    const bool is_wide = size_of(domain) == 8;
    switch (in_.opcode) {
      case Opcode::mov: return fetch(0, domain);
      case Opcode::not_: return apply(Kernel::bit_xor, domain, {fetch(0, domain), constant(~uint64_t{0})});
      case Opcode::and_: return binary(Kernel::bit_and, domain, true);
      case Opcode::or_: return binary(Kernel::bit_or, domain, true);
      case Opcode::xor_: return binary(Kernel::bit_xor, domain, true);
      case Opcode::shl: return binary(Kernel::shift_left, domain, false);
      case Opcode::shr:
      case Opcode::asr:
        require(is_plain(first) && (!is_wide || size_of(first.type) == 8));
        if (in_.opcode == Opcode::asr) domain = is_wide ? Domain::i64 : Domain::i32;
        return binary(Kernel::shift_right, domain, false);
      case Opcode::math:
        require(!is_wide && (in_.function == MathFunction::iqot || in_.function == MathFunction::irem));
        return binary(in_.function == MathFunction::iqot ? Kernel::divide : Kernel::remainder,
                      is_signed(first.type) ? Domain::i32 : Domain::u32, false);
      case Opcode::bfrev: return unary(Kernel::reverse_bits, domain);
      case Opcode::cbit: return unary(Kernel::count_bits, domain);
      case Opcode::lzd: return unary(Kernel::leading_zeros, domain);
      case Opcode::fbl: return unary(Kernel::first_from_low, domain);
      case Opcode::bfe: {
        require(!is_wide);
        const Value width = fetch(0, domain);
        const Value offset = fetch(1, domain);
        return apply(Kernel::extract_field, domain_of(in_.src[2].type), {width, offset, fetch(2, domain)});
      }
      default: return common_operation(domain);
    }
  }

  /// Those that floats have. A kernel that the domain lacks makes the plan impossible.
  Value common_operation(Domain domain) {
    switch (in_.opcode) {
      case Opcode::add: {
        const unsigned taken = in_.src[1].negate ? 1 : 0;
        if (!in_.src[taken].negate) return binary(Kernel::add, domain, true);
        const Value other = fetch(1 - taken, domain);
        return apply(Kernel::subtract, domain, {other, fetch(taken, domain, false)});
      }
      case Opcode::mul: return binary(Kernel::multiply, domain, true);
      case Opcode::mad: {
        const Value addend = fetch(0, domain);
        const Value a = fetch(1, domain);
        const Value b = fetch(2, domain);
        if (!a.is_scalar && !b.is_scalar) return apply(Kernel::multiply_add, domain, {a, b, addend});
        return apply(Kernel::add_product, domain, {addend, a.is_scalar ? b : a, a.is_scalar ? a : b});
      }
      case Opcode::sel: {
        if (in_.condition == Condition::lt) return binary(Kernel::minimum, domain, true);
        if (in_.condition == Condition::ge) return binary(Kernel::maximum, domain, true);
        require(in_.condition == Condition::none && in_.predicate == Predicate::normal && in_.dst.type != Type::hf);
        const Value a = fetch(0, domain);
        return select(domain, a, fetch(1, domain), in_.invert_predicate);
      }
      case Opcode::frc: {
        const Value x = fetch(0, domain);
        return apply(Kernel::subtract, domain, {x, apply(Kernel::round_down, domain, {x})});
      }
      case Opcode::rndd: return unary(Kernel::round_down, domain);
      case Opcode::rndu: return unary(Kernel::round_up, domain);
      case Opcode::rnde: return unary(Kernel::round_even, domain);
      case Opcode::rndz: return unary(Kernel::round_to_zero, domain);
      default: return math(domain);
    }
  }

  Value math(Domain domain) {
    constexpr std::pair<MathFunction, Kernel> kUnary[] = {
        {MathFunction::sqt, Kernel::root},      {MathFunction::rsqt, Kernel::inverse_root},
        {MathFunction::log, Kernel::logarithm}, {MathFunction::exp, Kernel::exponential},
        {MathFunction::sin, Kernel::sine},      {MathFunction::cos, Kernel::cosine}};
    for (const auto& [function, kernel] : kUnary) {
      if (in_.function != function) continue;
      require(function == MathFunction::sqt || in_.src[0].type != Type::hf);
      return unary(kernel, domain);
    }
    if (in_.function == MathFunction::fdiv) return binary(Kernel::divide, domain, false);
    require(in_.function == MathFunction::inv && is_float(domain));
    return apply(Kernel::divide, domain, {constant(std::bit_cast<uint32_t>(1.0F)), fetch(0, domain)});
  }

  /// The value has the domain of the destination's type.
  void finish(Value value, Domain domain) {
    const Type type = in_.dst.type;
    if (in_.saturate && is_float(type)) value = apply(Kernel::saturate, domain, {value});
    if (in_.condition != Condition::none && in_.opcode != Opcode::sel) {
      require(size_of(type) >= 4 && in_.dst.file != File::flag);
      set_flag(domain, value, constant(0));
    }
    if (type == Type::hf) value = apply(Kernel::to_half, Domain::f32, {value});
    if (in_.dst.file != File::null) write(value, domain);
  }

  void write(const Value& value, Domain domain) {
    const unsigned size = size_of(in_.dst.type);
    const unsigned step = in_.size == 1 ? size : size * destination_stride(in_.dst);
    const std::optional<unsigned> offset = state_offset(in_.dst, (in_.size - 1) * step + size);
    if (!offset) return require(false);
    // The step that has just made the value can write the destination itself.
    const bool is_fresh = value.offset >= offsetof(State, staging) && value.offset != kInOp &&
                          ops_.back().dst == value.offset && lanes_of(value) == lanes_;
    if (size < 4 || step != size) {
      require(size < 8);
      const Value whole = lanes_ == 1 ? value : spread(value, domain, lanes_);
      Op& op = add(narrowing_handler(size, step, lanes_), *offset, whole, lanes_);
      op.dst = part_of_wider(op, *offset, step, size);
    } else if (is_fresh && value.offset != gathered_) {
      ops_.back().dst = *offset;
    } else {
      add(kernel_handler(Kernel::copy, domain, {lanes_, value.is_scalar}), *offset, value, lanes_);
    }
    mask(ops_.back());
  }

  const Site& site_;
  const Instruction& in_;
  std::vector<Op>& ops_;
  const unsigned lanes_;
  uint16_t enables_ = 0;
  unsigned slots_ = 0;
  /// The last slot that was gathered into. That step has no mask.
  uint16_t gathered_ = 0;
  bool possible_ = true;
};

}  // namespace

bool plan_quickly(const Site& site, std::vector<Op>& ops) {
  const size_t before = ops.size();
  if (has_quick_handlers() && Plan(site, ops).make()) return true;
  ops.resize(before);
  return false;
}

}  // namespace tachylite::intel
