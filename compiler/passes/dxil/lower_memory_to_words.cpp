// DXIL's memory is made of 32-bit words. Wider values are moved in halves, and narrower ones are cut out of a word or
// merged into it: atomically, where another invocation may own the rest.
#include <algorithm>
#include <bit>
#include <map>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/memory_access.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/dxil/passes.h"

namespace tachylite::passes {
namespace {

using Action = ir::MemoryAccess::Action;
using ir::Atomic;
using ir::Attribute;
using ir::kU32;
using ir::Op;
using ir::Space;
using ir::Value;
using ir::Values;

constexpr uint32_t kWordBytes = 4;
constexpr uint32_t kRowBytes = 16;
constexpr int kMaxDepth = 8;

/// What is left when an offset is divided by a power of two, up to a row's size.
struct Residue {
  uint32_t modulus = 1;
  uint32_t remainder = 0;
};

Residue reduced(uint64_t modulus, uint64_t remainder) {
  const uint32_t limited = std::min<uint64_t>(modulus, kRowBytes);
  return {limited, static_cast<uint32_t>(remainder % limited)};
}

/// The largest power of two that it is known to be a multiple of.
uint32_t factor(Residue residue) { return 1U << std::countr_zero(residue.remainder | residue.modulus); }

Residue residue_of(const Value* offset, int depth = kMaxDepth) {
  if (const std::optional<uint64_t> known = offset->constant()) return reduced(kRowBytes, *known);
  const ir::Instruction* source = offset->definition();
  if (source == nullptr || depth == 0 || !source->has(ir::Property::Alu)) return {};
  if (source->op() == Op::u2u || source->op() == Op::i2i) return residue_of(source->operand(0), depth - 1);
  if (source->operands().size() != 2) return {};
  const Residue x = residue_of(source->operand(0), depth - 1);
  const Residue y = residue_of(source->operand(1), depth - 1);
  const uint32_t common = std::min(x.modulus, y.modulus);
  switch (source->op()) {
    case Op::iadd: return reduced(common, x.remainder + y.remainder);
    case Op::isub: return reduced(common, x.remainder - y.remainder);
    case Op::ior: return reduced(common, x.remainder | y.remainder);
    case Op::iand: return {std::max(factor(x), factor(y)), 0};
    case Op::imul: return reduced(std::min(x.modulus * factor(y), y.modulus * factor(x)), x.remainder * y.remainder);
    case Op::ishl: {
      const uint64_t count = source->operand(1)->constant().value_or(32);
      return count < 32 ? reduced(uint64_t{x.modulus} << count, uint64_t{x.remainder} << count) : Residue();
    }
    default: return {};
  }
}

class Access {
 public:
  Access(ir::Builder& b, const ir::Instruction& original, const ir::MemoryAccess& access)
      : b_(b),
        original_(original),
        access_(access),
        type_(moved_type(original, access)),
        residue_(residue_of(access.offset)) {
    const ir::Instruction* handle = access.base != nullptr ? access.base->defined_by(Op::resource_handle) : nullptr;
    if (access.base != nullptr && handle == nullptr) fail("DXIL has no addresses, and one is used at word {}", word());
    if (handle != nullptr && handle->attributes.has(Attribute::size)) {
      uniform_bytes_ = handle->attributes.get(Attribute::size);
    }
    piece_bytes_ = std::min(type_.scalar_bytes(), kWordBytes);
    if (residue_.remainder != 0) piece_bytes_ = std::min(piece_bytes_, factor(residue_));
    if (const uint32_t align = original.attributes.get(Attribute::align)) {
      piece_bytes_ = std::min(piece_bytes_, std::max(std::bit_floor(align), factor(residue_)));
    }
  }

  Value* load() {
    const Values pieces = is_direct() ? load_directly() : load_from_words();
    Values scalars(type_.components);
    const ir::Type bits = type_.as_uint().scalar();
    size_t next = 0;
    for (Value*& scalar : scalars) {
      scalar = pieces[next++];
      if (piece_bytes_ < type_.scalar_bytes()) scalar = b_.u2u(scalar, bits);
      for (uint32_t byte = piece_bytes_; byte < type_.scalar_bytes(); byte += piece_bytes_) {
        scalar = b_.ior(scalar, b_.ishl(b_.u2u(pieces[next++], bits), byte * 8));
      }
      scalar = b_.bitcast(scalar, type_);
    }
    return b_.vec(scalars);
  }

  void store() {
    Values pieces;
    for (Value* scalar : b_.components(b_.bitcast(access_.value, type_.as_uint()))) {
      for (uint32_t byte = 0; byte < type_.scalar_bytes(); byte += piece_bytes_) {
        pieces.push_back(b_.u2u(byte != 0 ? b_.ushr(scalar, byte * 8) : scalar, piece_type()));
      }
    }
    if (!is_direct()) return store_into_words(pieces);
    for (size_t first = 0; first < pieces.size(); first += run_length()) {
      const Values run(pieces.begin() + first, pieces.begin() + std::min(first + run_length(), pieces.size()));
      Value* offset = offset_plus(first * piece_bytes_);
      make(Action::store, offset, {b_.vec(run)});
    }
  }

  /// Null if it is as DXIL has it.
  Value* atomic() {
    if (type_.bits != 32) fail("DXIL before shader model 6.6 has no {}-bit atomics, as at word {}", type_.bits, word());
    if (type_ == kU32) return nullptr;
    const auto kind = original_.attributes.get<Atomic>(Attribute::atomic);
    if (kind == Atomic::exchange || kind == Atomic::compare_exchange) {
      Values bits = {b_.bitcast(access_.value, kU32)};
      if (access_.comparator != nullptr) bits.push_back(b_.bitcast(access_.comparator, kU32));
      return b_.bitcast(atomically(kind, access_.offset, bits), type_);
    }
    return update_until_alone(kind == Atomic::fadd ? Op::fadd : kind == Atomic::fmin ? Op::fmin : Op::fmax);
  }

 private:
  uint32_t word() const { return original_.location.word; }
  ir::Type piece_type() const { return ir::uint_type(piece_bytes_ * 8); }
  size_t piece_count() const { return type_.bytes() / piece_bytes_; }
  bool is_storage_buffer() const { return access_.base != nullptr && !uniform_bytes_; }
  /// Whether the memory takes pieces as they are.
  bool is_direct() const { return is_storage_buffer() ? piece_bytes_ > 1 : !uniform_bytes_ && piece_bytes_ == 4; }
  size_t run_length() const { return is_storage_buffer() ? ir::kMaxComponents : 1; }
  Value* offset_plus(uint32_t bytes) { return bytes != 0 ? b_.iadd(access_.offset, bytes) : access_.offset; }

  ir::Instruction& make(Action action, Value* offset, const Values& values = {}) {
    Values operands = {offset};
    if (access_.base != nullptr) operands.insert(operands.begin(), access_.base);
    operands.insert(operands.end(), values.begin(), values.end());
    ir::Attributes attributes = original_.attributes;
    attributes.erase(Attribute::atomic);
    attributes.set(Attribute::align, is_direct() ? piece_bytes_ : kWordBytes);
    return b_.instruction(*ir::memory_op(access_.space, action), std::move(operands), std::move(attributes));
  }

  Value* atomically(Atomic kind, Value* offset, const Values& values) {
    ir::Instruction& made = make(Action::atomic, offset, values);
    made.attributes.set(Attribute::atomic, kind);
    return made.add_result(kU32);
  }

  Values load_directly() {
    Values pieces;
    while (pieces.size() < piece_count()) {
      const ir::Type run = piece_type().vector(std::min(run_length(), piece_count() - pieces.size()));
      Value* offset = offset_plus(pieces.size() * piece_bytes_);
      for (Value* piece : b_.components(make(Action::load, offset).add_result(run))) pieces.push_back(piece);
    }
    return pieces;
  }

  /// The offset of the row or word that holds a byte. Where that is known to be shared with another's, it is one value.
  Value* start_of(uint32_t byte, uint32_t unit) {
    if (residue_.modulus < unit) return b_.iand(offset_plus(byte), 0 - unit);
    const uint32_t displacement = byte - (residue_.remainder + byte) % unit;
    Value*& start = starts_[displacement];
    if (start == nullptr) start = offset_plus(displacement);
    return start;
  }

  Value* position_in(uint32_t byte, uint32_t unit) {
    return residue_.modulus < unit ? b_.iand(offset_plus(byte), unit - 1) : b_.u32((residue_.remainder + byte) % unit);
  }

  Value* load_once(Value* offset, ir::Type type) {
    Value*& loaded = loaded_[offset];
    if (loaded == nullptr) loaded = make(Action::load, offset).add_result(type);
    return loaded;
  }

  Value* load_word_with(uint32_t byte) {
    if (!uniform_bytes_) return load_once(start_of(byte, kWordBytes), kU32);
    const ir::Type word_type = type_.scalar() == ir::kF32 && piece_bytes_ == kWordBytes ? ir::kF32 : kU32;
    Value* start = start_of(byte, kRowBytes);
    if (start->constant() >= *uniform_bytes_) return b_.zero(word_type);
    Value* row = load_once(start, word_type.vector(kRowBytes / kWordBytes));
    Value* index = b_.udiv(position_in(byte, kRowBytes), kWordBytes);
    return index->constant() ? b_.extract(row, *index->constant()) : b_.extract_dynamic(row, index);
  }

  Values load_from_words() {
    Values pieces;
    for (uint32_t byte = 0; byte < type_.bytes(); byte += piece_bytes_) {
      Value* piece = load_word_with(byte);
      if (piece_bytes_ < kWordBytes) {
        piece = b_.u2u(b_.ushr(piece, b_.imul(position_in(byte, kWordBytes), 8)), piece_type());
      }
      pieces.push_back(piece);
    }
    return pieces;
  }

  void store_into_words(const Values& pieces) {
    struct Update {
      Value* offset;
      Value* mask;
      Value* bits;
    };
    std::vector<Update> updates;
    for (uint32_t index = 0; index < pieces.size(); ++index) {
      Value* offset = start_of(index * piece_bytes_, kWordBytes);
      Value* shift = b_.imul(position_in(index * piece_bytes_, kWordBytes), 8);
      Value* mask = b_.ishl(low_bits(piece_bytes_ * 8), shift);
      Value* bits = b_.ishl(b_.u2u(pieces[index], kU32), shift);
      if (updates.empty() || updates.back().offset != offset) {
        updates.push_back({offset, mask, bits});
      } else {
        updates.back() = {offset, b_.ior(updates.back().mask, mask), b_.ior(updates.back().bits, bits)};
      }
    }
    for (const auto& [offset, mask, bits] : updates) {
      if (mask->constant() == UINT32_MAX) {
        make(Action::store, offset, {bits});
      } else if (access_.space == Space::scratch) {
        Value* old = make(Action::load, offset).add_result(kU32);
        make(Action::store, offset, {b_.ior(b_.iand(old, b_.inot(mask)), bits)});
      } else {
        atomically(Atomic::iand, offset, {b_.inot(mask)});
        atomically(Atomic::ior, offset, {bits});
      }
    }
  }

  /// Tries until no other invocation has come between the read and the write.
  Value* update_until_alone(Op operation) {
    const Values old = b_.loop({b_.u32(0)}, {kU32}, [&](ir::Instruction& loop, const Values& guess) {
      Value* wanted = b_.alu(operation, {b_.bitcast(guess[0], type_), access_.value});
      Value* found = atomically(Atomic::compare_exchange, access_.offset, {b_.bitcast(wanted, kU32), guess[0]});
      Value* is_done = b_.ieq(found, guess[0]);
      // A helper's atomics do nothing, and may give anything.
      if (b_.shader().info.stage == ir::Stage::fragment) is_done = b_.ior(is_done, b_.value(Op::is_helper, ir::kBool));
      b_.exit_if(is_done, loop, {found});
      return Values{found};
    });
    return b_.bitcast(old[0], type_);
  }

  ir::Builder& b_;
  const ir::Instruction& original_;
  const ir::MemoryAccess& access_;
  ir::Type type_;
  Residue residue_;
  /// Only of a uniform buffer.
  std::optional<uint32_t> uniform_bytes_;
  /// A value is moved in pieces of this size, each of which is aligned.
  uint32_t piece_bytes_;
  std::map<uint32_t, Value*> starts_;
  std::map<const Value*, Value*> loaded_;
};

}  // namespace

bool lower_memory_to_words(ir::Shader& shader) {
  return ir::rewrite(shader, [](ir::Builder& b, const ir::Instruction& instruction) -> ir::Rewritten {
    const std::optional<ir::MemoryAccess> parts = ir::memory_access(instruction);
    if (!parts || parts->space < Space::physical) return nullptr;
    Access access(b, instruction, *parts);
    if (parts->action == Action::load) return access.load();
    if (parts->action == Action::atomic) return access.atomic();
    access.store();
    return ir::Rewritten::removed();
  });
}

}  // namespace tachylite::passes
