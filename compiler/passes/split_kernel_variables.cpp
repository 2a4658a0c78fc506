#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>

#include "compiler/ir/rewrite.h"
#include "compiler/passes/kernel_pointers.h"

namespace tachylite::passes {
namespace {

using ir::Op;
using ir::Storage;

struct Access {
  ir::Instruction* instruction;
  uint32_t offset;

  bool is_load() const { return instruction->op() == Op::load_deref; }
  ir::Type type() const { return instruction->operand(0)->type().pointee->value; }
};

struct Uses {
  /// Those at fixed offsets.
  std::vector<Access> accesses;
  bool has_others = false;
};

void follow(ir::Value* start, Uses& uses) {
  std::vector<std::pair<ir::Value*, uint32_t>> pending = {{start, 0}};
  while (!pending.empty()) {
    const auto [value, offset] = pending.back();
    pending.pop_back();
    for (const auto [user, operand] : value->uses()) {
      const Op op = user->op();
      if ((op == Op::load_deref || op == Op::store_deref) && operand == 0) {
        uses.accesses.push_back({user, offset});
      } else if (op == Op::deref_cast || op == Op::deref_address) {
        pending.emplace_back(user->result(), offset);
      } else if (op == Op::deref_offset && operand == 0 && user->operand(1)->constant()) {
        pending.emplace_back(user->result(), offset + *user->operand(1)->constant());
      } else {
        uses.has_others = true;
      }
    }
  }
}

void fold_load(const ir::Variable& table, const Access& load) {
  const std::vector<uint64_t>& units = *table.initializer;
  const uint32_t unit_bytes = table.type->element->value.bytes();
  const ir::Type type = load.type();
  ir::ConstantBits bits{};
  for (uint32_t byte = 0; byte < type.bytes(); ++byte) {
    const uint64_t place = uint64_t{load.offset} + byte;
    const uint64_t unit = place / unit_bytes < units.size() ? units[place / unit_bytes] : 0;
    bits[byte / type.scalar_bytes()] |= (unit >> place % unit_bytes * 8 & 0xff) << byte % type.scalar_bytes() * 8;
  }
  ir::Rewritten(ir::Builder::before(*load.instruction).constant_bits(type, bits)).apply_to(*load.instruction);
}

/// Cuts a variable wherever the scalar of an access begins or ends, so that each is a run of whole pieces.
class Pieces {
 public:
  explicit Pieces(const std::vector<Access>& accesses) {
    for (const Access& access : accesses) {
      const ir::Type type = access.type();
      for (unsigned cut = 0; cut <= type.components; ++cut)
        pieces_[uint64_t{access.offset} + cut * type.scalar_bytes()];
    }
  }

  void replace(const Access& access) {
    ir::Builder b = ir::Builder::before(*access.instruction);
    const ir::Type scalar = access.type().scalar();
    ir::Values loaded;
    for (unsigned component = 0; component < access.type().components; ++component) {
      const uint64_t start = uint64_t{access.offset} + component * scalar.bytes();
      ir::Value* stored = access.is_load() ? nullptr : b.extract(access.instruction->operand(1), component);
      ir::Values parts;
      for (uint64_t at = start; at < start + scalar.bytes();) {
        ir::Variable& piece = piece_at(b, at, scalar);
        const ir::Type type = piece.type->value;
        if (stored != nullptr) b.store(piece, cut_piece(b, stored, at - start, type));
        if (stored == nullptr) parts.push_back(b.load(piece));
        at += type.bytes();
      }
      if (stored == nullptr) loaded.push_back(join_pieces(b, parts, scalar));
    }
    (access.is_load() ? ir::Rewritten(b.vec(loaded)) : ir::Rewritten::removed()).apply_to(*access.instruction);
  }

 private:
  /// A piece that is a whole scalar takes the type of its first access.
  ir::Variable& piece_at(ir::Builder& b, uint64_t start, ir::Type scalar) {
    ir::Variable*& piece = pieces_[start];
    if (piece != nullptr) return *piece;
    const uint64_t size_bytes = std::bit_floor(pieces_.upper_bound(start)->first - start);
    piece = &b.local(size_bytes == scalar.bytes() ? scalar : ir::uint_type(size_bytes * 8));
    return *piece;
  }

  std::map<uint64_t, ir::Variable*> pieces_;
};

}  // namespace

ir::Value* join_pieces(ir::Builder& b, const ir::Values& pieces, ir::Type scalar) {
  if (pieces.size() == 1) return b.bitcast(pieces.front(), scalar);
  ir::Value* whole = nullptr;
  unsigned shift = 0;
  for (ir::Value* piece : pieces) {
    ir::Value* widened = b.u2u(b.bitcast(piece, piece->type().as_uint()), scalar.as_uint());
    whole = whole == nullptr ? widened : b.ior(whole, b.ishl(widened, shift));
    shift += piece->type().bits;
  }
  return b.bitcast(whole, scalar);
}

ir::Value* cut_piece(ir::Builder& b, ir::Value* scalar, uint32_t first_byte, ir::Type piece) {
  if (piece.bits == scalar->type().bits) return b.bitcast(scalar, piece);
  ir::Value* bits = b.bitcast(scalar, scalar->type().as_uint());
  return b.bitcast(b.u2u(first_byte != 0 ? b.ushr(bits, first_byte * 8) : bits, piece.as_uint()), piece);
}

bool split_kernel_variables(ir::Shader& shader) {
  std::unordered_map<const ir::Variable*, Uses> uses;
  ir::for_each_instruction(shader, [&](const ir::Instruction& instruction) {
    const ir::Variable* variable = instruction.variable;
    if (instruction.op() != Op::deref_var || !has_tag(*variable)) return;
    if (variable->storage == Storage::function || variable->storage == Storage::constant) {
      follow(instruction.result(), uses[variable]);
    }
  });
  bool progress = false;
  for (const ir::Variable* variable : std::vector(shader.variables)) {
    const Uses& found = uses[variable];
    if (variable->storage == Storage::constant && variable->initializer && variable->type->element != nullptr) {
      for (const Access& access : found.accesses) {
        progress |= access.is_load();
        if (access.is_load()) fold_load(*variable, access);
      }
    } else if (variable->storage == Storage::function && !found.has_others) {
      Pieces pieces(found.accesses);
      for (const Access& access : found.accesses) pieces.replace(access);
      progress |= !found.accesses.empty();
    }
  }
  return progress;
}

}  // namespace tachylite::passes
