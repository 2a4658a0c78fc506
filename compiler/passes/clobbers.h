#pragma once

#include "compiler/ir/memory_access.h"

namespace tachylite::passes {

/// Which memory each instruction may change, or learn that others changed. A construct answers for its contents.
class Clobbers {
 public:
  explicit Clobbers(const ir::Shader& shader);

  /// Of an instruction that was there when this was made. Driver, buffer and physical memory may all overlap.
  bool may_change(const ir::Instruction& instruction, ir::Space space) const;
  bool may_change_any(const ir::Instruction& instruction) const { return masks_[instruction.id()] != 0; }

 private:
  uint8_t summarise(const ir::Region& region);

  std::vector<uint8_t> masks_;
};

}  // namespace tachylite::passes
