#pragma once

#include <initializer_list>

#include "compiler/ir/type.h"

namespace tachylite::passes {

class StorageSet {
 public:
  constexpr StorageSet(std::initializer_list<ir::Storage> storages) {
    for (const ir::Storage storage : storages) bits_ |= 1U << static_cast<unsigned>(storage);
  }
  static constexpr StorageSet all() {
    StorageSet set = {};
    set.bits_ = UINT32_MAX;
    return set;
  }

  constexpr bool has(ir::Storage storage) const { return (bits_ >> static_cast<unsigned>(storage) & 1) != 0; }

 private:
  uint32_t bits_ = 0;
};

}  // namespace tachylite::passes
