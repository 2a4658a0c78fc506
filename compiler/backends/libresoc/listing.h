#pragma once

#include <cstdint>
#include <vector>

#include "hw/libresoc/instruction.h"

namespace tachylite::libresoc::backend {

/// Machine words, with branches whose distances are not known yet.
class Listing {
 public:
  using Label = uint32_t;

  /// Labels below this count exist from the start.
  explicit Listing(size_t label_count) : labels_(label_count) {}

  Label new_label();
  void bind(Label label);
  void add(const Instruction& instruction);
  void jump(Label target, bool links = false);
  /// `options` is kIfSet or kIfClear.
  void branch(int options, int64_t condition_bit, Label target);

  uint32_t instruction_count() const { return instruction_count_ + static_cast<uint32_t>(branches_.size()); }
  uint32_t vector_count() const { return vector_count_; }
  /// A conditional branch that cannot reach its target becomes one around a jump.
  std::vector<uint32_t> finish();

 private:
  /// What comes before a place.
  struct Place {
    size_t words = 0;
    size_t branches = 0;
  };

  struct Branch {
    size_t words_before;
    Instruction instruction;
    Label target;
    bool is_far = false;
  };

  std::vector<uint32_t> words_;
  std::vector<Branch> branches_;
  std::vector<Place> labels_;
  uint32_t instruction_count_ = 0;
  uint32_t vector_count_ = 0;
};

}  // namespace tachylite::libresoc::backend
