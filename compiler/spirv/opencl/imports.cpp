// clang 22 has no instruction for some of OpenCL C's built-ins, and leaves calls to them under their C++ names.
#include <charconv>
#include <string_view>

#include "compiler/spirv/opencl/kernel.h"

namespace tachylite::spirv {
namespace {

using ir::Atomic;

/// `_Z10atomic_minPU3AS1Vjj` is `atomic_min`, with the parameters `PU3AS1Vjj`.
struct Symbol {
  std::string_view name;
  std::string_view parameters;
};

Symbol demangle(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return {symbol};
  size_t length = 0;
  const std::string_view rest(std::from_chars(symbol.data() + 2, symbol.data() + symbol.size(), length).ptr,
                              symbol.data() + symbol.size());
  return length != 0 && length <= rest.size() ? Symbol{rest.substr(0, length), rest.substr(length)} : Symbol{symbol};
}

/// The first parameter is a pointer, and its pointee's letter follows the qualifiers.
bool points_to_unsigned(std::string_view parameters) {
  constexpr std::string_view kAtomic = "_Atomic";
  if (const size_t at = parameters.find(kAtomic); at != std::string_view::npos)
    parameters.remove_prefix(at + kAtomic.size());
  const size_t letter = parameters.find_first_of("ijlm");
  return letter != std::string_view::npos && (parameters[letter] == 'j' || parameters[letter] == 'm');
}

struct NamedAtomic {
  std::string_view name;
  Atomic if_signed;
  Atomic if_unsigned = if_signed;
};

constexpr NamedAtomic kAtomics[] = {
    {"add", Atomic::iadd},
    {"sub", Atomic::iadd},
    {"inc", Atomic::iadd},
    {"dec", Atomic::iadd},
    {"and", Atomic::iand},
    {"or", Atomic::ior},
    {"xor", Atomic::ixor},
    {"xchg", Atomic::exchange},
    {"exchange", Atomic::exchange},
    {"min", Atomic::imin, Atomic::umin},
    {"max", Atomic::imax, Atomic::umax},
};

void fence(Reader& r) { r.b.instruction(Op::memory_barrier, {}, {{Attribute::scope, ir::Scope::device}}); }

/// Null for any other function.
Value* build_atomic(Reader& r, const Instruction& in, Symbol symbol) {
  std::string_view name = symbol.name;
  if (!name.starts_with("atom_") && !name.starts_with("atomic_")) return nullptr;
  if (name.ends_with("_explicit")) name = name.substr(0, name.rfind('_'));
  name.remove_prefix(name.rfind('_') + 1);
  for (const NamedAtomic& row : kAtomics) {
    if (row.name != name) continue;
    const ir::Type type = r.result_value_type();
    if (type.bits < 32 || (type.is_float() && row.if_signed != Atomic::exchange)) return nullptr;
    Value* value = name == "inc" || name == "dec" ? r.b.constant(type, 1) : r.value(in[2], type);
    if (name == "sub" || name == "dec") value = r.b.ineg(value);
    Value* ref = reference(r, address_operand(r, in[1]), type);
    const Atomic atomic = points_to_unsigned(symbol.parameters) ? row.if_unsigned : row.if_signed;
    // Those of OpenCL 2 may order other accesses.
    const bool orders = symbol.parameters.find("_Atomic") != std::string_view::npos;
    if (orders) fence(r);
    Value* old = r.b.value(Op::atomic_deref, type, {ref, value}, {{Attribute::atomic, atomic}});
    if (orders) fence(r);
    return old;
  }
  return nullptr;
}

std::string linkage_name(const Reader& r, Id function) {
  for (const Instruction& in : r.module.globals()) {
    if (in.opcode == spv::OpDecorate && in[0] == function && in[1] == spv::DecorationLinkageAttributes)
      return in.string(2);
  }
  return r.module.name(function);
}

}  // namespace

void read_imported_call(Reader& r, const Instruction& in) {
  const std::string linked = linkage_name(r, in[0]);
  const Symbol symbol = demangle(linked);
  const auto cast = [&](abi::PointerSpace space) {
    r.define(pointer_within(r, address_operand(r, in[1]).value, space));
  };
  if (symbol.name == "mem_fence" || symbol.name == "read_mem_fence" || symbol.name == "write_mem_fence")
    return fence(r);
  if (symbol.name == "__to_global") return cast(abi::PointerSpace::global);
  if (symbol.name == "__to_local") return cast(abi::PointerSpace::local);
  if (symbol.name == "__to_private") return cast(abi::PointerSpace::private_);
  if (Value* old = build_atomic(r, in, symbol)) return r.define(old);
  fail("it calls '{}', which the module does not define", symbol.name);
}

}  // namespace tachylite::spirv
