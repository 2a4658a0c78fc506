// A kernel's side of a call to one of the device's units: see hw/abi/kernel.h.
#pragma once

#include "compiler/ir/builder.h"
#include "hw/abi/kernel.h"

namespace tachylite::library {

/// One lane's words in exchange memory.
class Exchange {
 public:
  /// This invocation's own.
  explicit Exchange(ir::Builder& b);
  Exchange(ir::Builder& b, ir::Value* address, ir::Value* lane, ir::Value* lanes)
      : b_(b), address_(address), lane_(lane), lanes_(lanes) {}

  ir::Value* load(uint32_t word) const;
  /// Takes 32-bit scalars.
  void store(uint32_t first_word, const ir::Values& words) const;
  void call(abi::Unit unit) const;

 private:
  ir::Value* offset(uint32_t word) const;

  ir::Builder& b_;
  ir::Value* address_;
  ir::Value* lane_;
  ir::Value* lanes_;
};

}  // namespace tachylite::library
