#include "tools/kernel_overruns.h"

#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/kernel_pointers.h"
#include "hw/abi/opencl.h"

namespace tachylite::tools {

void OverrunWatch::add_to(ir::Shader& shader, const KernelLaunch& launch) {
  ir::rewrite(shader, [&](ir::Builder& b, const ir::Instruction& access) -> ir::Value* {
    const passes::KernelPlace place = passes::kernel_place(access);
    if (place.variable == nullptr || place.variable->storage == ir::Storage::uniform_buffer) return nullptr;
    const ir::Variable& variable = *place.variable;
    uint64_t room = 0;
    if (variable.storage == ir::Storage::storage_buffer) {
      const uint32_t argument = variable.attributes.get(ir::Attribute::binding) - abi::kFirstKernelBufferBinding;
      if (argument >= launch.arguments.size()) return nullptr;
      room = launch.arguments[argument].bytes.size();
      variables_.push_back(fmt::format("its argument {}, which has {}", argument, room));
    } else {
      room = uint64_t{variable.type->length} * variable.type->element->value.bytes();
      variables_.push_back(fmt::format("'{}', which has {}", variable.name, room));
    }
    const uint32_t size_bytes = access.operand(0)->type().pointee->value.bytes();
    b.if_then(b.ule(room < size_bytes ? 0 : room - size_bytes + 1, place.offset), [&] {
      ir::Value* record =
          b.vec({b.u32(size_bytes), b.u32(variables_.size() - 1), place.offset, b.u32(access.location.word)});
      b.store_memory(b.u64(address_of(&record_)), 0, record, {{ir::Attribute::align, 4}});
    });
    return nullptr;
  });
}

void OverrunWatch::report(const std::string& kernel) const {
  if (record_.size_bytes == 0) return;
  fail("{} accessed {} bytes at offset {} of {}, at word {}", kernel, record_.size_bytes, record_.offset,
       variables_.at(record_.variable), record_.word);
}

}  // namespace tachylite::tools
