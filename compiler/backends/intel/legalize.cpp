#include "compiler/backends/intel/legalize.h"

#include "compiler/backends/intel/call.h"
#include "compiler/backends/machine/atomics.h"
#include "compiler/ir/memory_access.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/optimize.h"
#include "compiler/passes/passes.h"

namespace tachylite::intel::backend {
namespace {

using ir::Atomic;
using ir::Attribute;
using ir::kU32;
using ir::Op;
using ir::Value;
using ir::Values;

/// The lane that has the lock gives it up in the same round, so none waits for a lane that is parked.
Value* under_lock(ir::Builder& b, const ir::Instruction& atomic, const ir::MemoryAccess& access) {
  Value* lock = b.value(Op::kernel_argument, ir::kU64, {}, {{Attribute::index, Root::lock}});
  const auto exchange = [&](uint32_t state) {
    return b.value(Op::atomic_memory, kU32, {lock, b.u32(0), b.u32(state)}, {{Attribute::atomic, Atomic::exchange}});
  };
  const ir::Attributes coherent = {{Attribute::coherent}};
  return b.loop({}, {atomic.type()}, [&](ir::Instruction& label, const Values& /*none*/) {
    b.if_then(b.ieq(exchange(1), 0), [&] {
      Value* old = b.value(Op::load_shared, atomic.type(), {access.offset}, coherent);
      b.instruction(Op::store_shared, {access.offset, machine::updated_value(b, atomic, old)}, coherent);
      exchange(0);
      b.exit(label, {old});
    });
    return Values{};
  })[0];
}

Value* lower_atomic(ir::Builder& b, const ir::Instruction& atomic) {
  const std::optional<ir::MemoryAccess> access = ir::memory_access(atomic);
  if (!access || access->action != ir::MemoryAccess::Action::atomic) return nullptr;
  const bool is_wide = atomic.type().bits == 64;
  if (is_wide && access->space == ir::Space::shared) return under_lock(b, atomic, *access);
  const auto kind = atomic.attributes.get<Atomic>(Attribute::atomic);
  const bool is_missing = kind == Atomic::fadd || (is_wide && kind > Atomic::fadd);
  // The first round guesses zero, which is also what an access outside its buffer finds.
  return is_missing ? machine::repeat_compare_exchange(b, atomic, b.zero(atomic.type().as_uint())) : nullptr;
}

}  // namespace

void legalize(ir::Shader& kernel, const compiler::CompilerOptions& options) {
  bool changed = ir::rewrite(kernel, lower_atomic);
  if (passes::lower_doubles(kernel, options.lower_doubles)) {
    passes::lower_frexp(kernel);
    passes::lower_transcendentals(kernel);
    changed = true;
  }
  changed |= passes::lower_int64(kernel, options.lower_int64);
  if (changed) passes::lower_alu_to_scalar(kernel);
}

}  // namespace tachylite::intel::backend
