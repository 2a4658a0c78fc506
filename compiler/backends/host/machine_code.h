#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/instruction_set.h"
#include "compiler/backends/host/call.h"
#include "compiler/backends/host/vector_ir.h"

namespace tachylite::host {

/// The CPU that code is made for, in LLVM's names.
struct Cpu {
  std::string name;
  std::vector<std::string> features;

  /// The one that this process runs on.
  static Cpu host();
  /// Any x86-64: SSE2 and nothing newer.
  static Cpu baseline() { return {"x86-64", {}}; }

  /// This CPU without what is newer than `cap`.
  Cpu capped(InstructionSet cap) const;
  bool has(std::string_view feature) const;
};

enum class CodeForm : uint8_t { object, assembly, llvm_ir };

/// Quick code keeps its values on the stack between blocks, and takes time in proportion to the kernel's length.
enum class Effort : uint8_t { quick, full };

/// Quick for a kernel so large that a full effort must first be shown to be worth its time.
Effort first_effort(const VectorKernel& kernel);

/// Has LLVM select instructions and allocate registers, by default with the first effort. An object is a relocatable
/// ELF file. Thread-safe.
std::string generate_code(const VectorKernel& kernel, const Cpu& cpu, CodeForm form = CodeForm::object,
                          std::optional<Effort> effort = std::nullopt);

/// An object from `generate_code`, linked and ready to run.
class MachineCode {
 public:
  explicit MachineCode(std::string_view object);
  ~MachineCode();
  MachineCode(const MachineCode&) = delete;
  MachineCode& operator=(const MachineCode&) = delete;

  Status run(Call& call) const { return entry_(&call); }

 private:
  class Memory;

  std::unique_ptr<Memory> memory_;
  Status (*entry_)(Call*) = nullptr;
};

}  // namespace tachylite::host
