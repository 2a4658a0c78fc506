#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hw/intel/instruction.h"

namespace tachylite::intel::backend {

/// Instructions whose jumps name labels.
class Listing {
 public:
  using Label = int32_t;

  /// Labels below this count exist from the start.
  explicit Listing(size_t label_count) : places_(label_count) {}

  Label new_label();
  void bind(Label label) { places_[label] = code_.size(); }
  /// No label is at the first instruction.
  bool is_bound(Label label) const { return places_[label] != 0; }
  /// Its `jip` and `uip` are labels. Its regions are made the usual ones, and it is split in two if it is too wide.
  void add(Instruction instruction);

  /// Drops the jumps that need not be made, compacts what can be, and turns labels into distances.
  std::vector<Instruction> finish();

 private:
  bool is_plain_jump(size_t index) const;
  std::vector<bool> find_needless_jumps();

  std::vector<Instruction> code_;
  std::vector<size_t> places_;
};

}  // namespace tachylite::intel::backend
