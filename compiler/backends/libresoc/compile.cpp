#include "compiler/backends/libresoc/compile.h"

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/libresoc/encoder.h"
#include "compiler/backends/libresoc/selector.h"
#include "compiler/backends/machine/allocate.h"

namespace tachylite::libresoc::backend {

Binary compile(const ir::Shader& kernel, const compiler::CompilerOptions& options) {
  // A derivative needs a whole quad, and `mfcr` reads eight fields.
  if (options.subgroup_size != 4 && options.subgroup_size != 8) {
    fail("the Libre-SOC back end has subgroups of 4 or 8, not {}", options.subgroup_size);
  }
  MachineCode code{.lanes = options.subgroup_size};
  Selector(kernel, options, code).run();
  machine::remove_dead_code(code.function);
  machine::allocate_registers(code.function, machine::Flow::thread, options.debug.validate);
  return encode_kernel(code);
}

compiler::Report report(const Binary& binary) {
  return {.listings = {{"Assembly", "Power ISA and SVP64 machine code", disassemble(binary.code)}},
          .statistics = binary.statistics};
}

Object to_object(const Binary& binary) {
  constexpr uint64_t kPageBytes = 1 << 16;
  const uint64_t code_bytes = binary.code.size() * sizeof(uint32_t);
  const uint64_t data_address = align_up(code_bytes, kPageBytes);
  return {.code = binary.code,
          .data = {{data_address, binary.data, false}},
          .symbols = {{"kernel", 0, code_bytes}, {"kernel_data", data_address, binary.data.size()}}};
}

}  // namespace tachylite::libresoc::backend
