#pragma once

#include <memory>

#include "compiler/backends/host/code_pages.h"
#include "compiler/backends/host/interpreter.h"
#include "compiler/backends/host/machine_code.h"

namespace tachylite::host {

/// Machine code that is made step by step, in less time than the IR's passes take. It keeps its values in the
/// interpreter's registers, and leaves rare steps to the interpreter.
class DirectCode {
 public:
  /// Null unless the CPU has AVX2, the kernel's vectors fill its registers, and the process may make memory executable.
  /// The interpreter must outlive the code.
  static std::unique_ptr<DirectCode> make(const Interpreter& interpreter, const Cpu& cpu);

  /// As `Interpreter::run`, with as much memory.
  Status run(Call& call, uint64_t& step_count) const { return entry_(interpreter_.prepare(call), &call, &step_count); }

 private:
  using Entry = Status (*)(std::byte* registers, Call* call, uint64_t* step_count);

  DirectCode(const Interpreter& interpreter, size_t size_bytes) : interpreter_(interpreter), pages_(size_bytes) {}

  const Interpreter& interpreter_;
  CodePages pages_;
  Entry entry_ = nullptr;
};

}  // namespace tachylite::host
