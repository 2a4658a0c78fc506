// A kernel's variables. Its code may read any of them as any type, so each is only so many bytes.
#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "compiler/passes/limits.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/opencl/kernel.h"

namespace tachylite::spirv {
namespace {

using abi::PointerSpace;
using ir::Storage;

PointerSpace space_of(Storage storage) {
  switch (storage) {
    case Storage::function: return PointerSpace::private_;
    case Storage::shared: return PointerSpace::local;
    case Storage::storage_buffer: return PointerSpace::global;
    default: return PointerSpace::constant;
  }
}

Storage storage_of(const Reader& r, const Instruction& declaration) {
  if (declaration[0] == spv::StorageClassWorkgroup) return Storage::shared;
  const bool is_constant = declaration[0] == spv::StorageClassUniformConstant ||
                           r.module.decorations(declaration.result).has(spv::DecorationConstant);
  if (is_constant && declaration.size() > 1) return Storage::constant;
  fail("'{}' is a program-scope variable in {} memory; only constants with initialisers are supported",
       r.module.name(declaration.result), name_of(Enumeration::storage_class, declaration[0]));
}

uint32_t alignment_of(const Reader& r, const Instruction& declaration, const Type& type) {
  return std::max(type.align_bytes,
                  r.module.decorations(declaration.result).find(spv::DecorationAlignment).value_or(1));
}

/// Makes the variables of global OpVariables. An initialiser may hold the address of any of them, its own included.
class Globals {
 public:
  explicit Globals(Reader& r) : r_(r) {}

  ir::Variable& make(const Instruction& declaration) {
    ir::Variable& variable = declare(declaration);
    while (!uninitialized_.empty()) {
      const Instruction& next = *uninitialized_.back();
      uninitialized_.pop_back();
      const Object& initializer = r_.object(next[1]);
      if (initializer.constant == nullptr) fail("the initialiser of %{} is not a constant", next.result);
      if (initializer.type->size_bytes > r_.types[next.type].element->size_bytes) {
        fail("the initialiser of %{} is larger than it", next.result);
      }
      write(*r_.variables[next.result], 0, *initializer.constant);
    }
    return variable;
  }

 private:
  ir::Variable& declare(const Instruction& declaration) {
    ir::Variable*& variable = r_.variables[declaration.result];
    if (variable != nullptr) return *variable;
    const Type& type = *r_.types[declaration.type].element;
    variable = &add_memory(r_, storage_of(r_, declaration), r_.module.name(declaration.result), type.size_bytes,
                           alignment_of(r_, declaration, type));
    if (variable->storage == Storage::constant) {
      variable->initializer.emplace();
      uninitialized_.push_back(&declaration);
    }
    return *variable;
  }

  void write(ir::Variable& variable, uint64_t offset, const Constant& constant) {
    const Type& type = *constant.type;
    r_.spend(1);
    for (uint32_t index = 0; index < constant.parts.size(); ++index) {
      write(variable, offset + type.offset_of(index), *constant.parts[index]);
    }
    if (type.is_composite()) return;
    uint64_t bits = constant.bits[0];
    if (constant.variable != nullptr)
      bits += uint64_t{declare(*constant.variable).attributes.get(Attribute::index)} << 32;
    const unsigned unit_bytes = variable.type->element->value.bytes();
    std::vector<uint64_t>& units = *variable.initializer;
    for (; bits != 0; bits >>= 8, ++offset) {
      if (offset / unit_bytes >= variable.type->length) fail("an initialiser does not fit its variable");
      if (offset / unit_bytes >= units.size()) units.resize(offset / unit_bytes + 1);
      units[offset / unit_bytes] |= (bits & 0xff) << offset % unit_bytes * 8;
    }
  }

  Reader& r_;
  std::vector<const Instruction*> uninitialized_;
};

void define_constant(Reader& r, const Instruction& in, uint64_t offset, const Instruction* variable) {
  const Type& type = r.result_type();
  if (type.leaf != ir::kU64) fail("an address takes 64 bits");
  r.define(in.result, {.type = &type, .constant = &r.constants.emplace_back(Constant{&type, {offset}, {}, variable})});
}

/// clang 22 writes a constant offset in bytes as the indices 0 and that offset, whatever the variable's type. Only the
/// result, a pointer to a byte where the indices would lead to something else, gives it away.
bool counts_bytes(const Reader& r, const Instruction& chain) {
  const Type& base = *r.object(chain[0]).type;
  const Type& result = r.result_type();
  if (chain.size() != 3 || base.kind != Type::Kind::pointer || result.kind != Type::Kind::pointer) return false;
  if (result.element->leaf != ir::kU8 || r.constant(chain[1]) != 0) return false;
  const Type& whole = *base.element;
  const uint64_t index = whole.kind == Type::Kind::structure ? r.constant(chain[2]) : 0;
  return index >= whole.length || whole.part(index).leaf != ir::kU8;
}

bool read_address_operation(Reader& r, const Instruction& in) {
  const Instruction operation = in.inner_operation();
  std::optional<uint64_t> offset = 0;
  switch (operation.opcode) {
    case spv::OpPtrAccessChain:
    case spv::OpInBoundsPtrAccessChain:
      if (counts_bytes(r, operation)) {
        offset = r.constant(operation[2]);
        break;
      }
      [[fallthrough]];
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain: offset = chain_offset(r, operation)->constant(); break;
    case spv::OpBitcast:
      if (r.result_type().kind != Type::Kind::pointer) return false;
      break;
    case spv::OpConvertPtrToU:
    case spv::OpConvertUToPtr:
    case spv::OpPtrCastToGeneric:
    case spv::OpGenericCastToPtr: break;
    default: return false;
  }
  const Constant* base = r.object(operation[0]).constant;
  if (base == nullptr || !offset) fail("{} cannot make a constant", operation.name());
  define_constant(r, in, base->bits[0] + *offset, base->variable);
  return true;
}

}  // namespace

ir::Variable& add_memory(Reader& r, Storage storage, std::string name, uint64_t size_bytes, uint32_t align_bytes) {
  if (size_bytes > passes::kMaxConstantBytes) fail("a variable cannot take {} bytes", size_bytes);
  const uint32_t unit_bytes = std::bit_floor(std::clamp(align_bytes, 1U, 8U));
  const uint32_t units = std::max(divide_rounding_up<uint32_t>(size_bytes, unit_bytes), 1U);
  const uint32_t tag = static_cast<uint32_t>(space_of(storage)) << abi::kPointerSpaceShift | ++r.kernel->variable_count;
  ir::TypeTable& types = r.shader.types();
  return r.shader.add_variable({.name = std::move(name),
                                .storage = storage,
                                .type = types.array(types.value(ir::uint_type(unit_bytes * 8)), units),
                                .attributes = {{Attribute::index, tag}}});
}

Address address_of(Reader& r, ir::Variable& variable) {
  const bool is_given = variable.storage == Storage::uniform_buffer;
  return {r.b.value(Op::deref_address, ir::kU64, {r.b.deref_var(variable)}),
          is_given ? Storage::physical : variable.storage};
}

Address add_private(Reader& r, const Type& type, std::string name) {
  return address_of(r, add_memory(r, Storage::function, std::move(name), type.size_bytes, type.align_bytes));
}

bool read_kernel_global(Reader& r, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpVariable:
      if (r.result_type().kind != Type::Kind::pointer) fail("its type is not a pointer");
      define_constant(r, in, 0, &in);
      return true;
    case spv::OpSpecConstantOp: return read_address_operation(r, in);
    case spv::OpConstantSampler:
    case spv::OpConstantPipeStorage: return true;
    default: return false;
  }
}

Value* constant_address(Reader& r, const Constant& constant) {
  const Instruction& declaration = *constant.variable;
  const std::optional<uint32_t> builtin = r.module.decorations(declaration.result).find(spv::DecorationBuiltIn);
  const Address start = builtin ? Address{builtin_address(r, *builtin, *r.types[declaration.type].element)}
                                : address_of(r, Globals(r).make(declaration));
  return advance(r, start, constant.bits[0]).value;
}

}  // namespace tachylite::spirv
