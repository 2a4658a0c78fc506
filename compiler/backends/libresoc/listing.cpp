#include "compiler/backends/libresoc/listing.h"

#include "compiler/backends/libresoc/machine_code.h"

namespace tachylite::libresoc::backend {

Listing::Label Listing::new_label() {
  labels_.emplace_back();
  return static_cast<Label>(labels_.size() - 1);
}

void Listing::bind(Label label) { labels_[label] = {words_.size(), branches_.size()}; }

void Listing::add(const Instruction& instruction) {
  encode(instruction, words_);
  ++instruction_count_;
  if (instruction.prefix) ++vector_count_;
}

void Listing::jump(Label target, bool links) {
  branches_.push_back({words_.size(), {Opcode::b, {0}}, target});
  branches_.back().instruction.link = links;
}

void Listing::branch(int options, int64_t condition_bit, Label target) {
  branches_.push_back({words_.size(), {Opcode::bc, {options, condition_bit, 0}}, target});
}

std::vector<uint32_t> Listing::finish() {
  // The words of the branches before each one.
  std::vector<size_t> added(branches_.size() + 1);
  const auto distance = [&](size_t index) {
    const Place& target = labels_[branches_[index].target];
    return 4 *
           static_cast<int64_t>(target.words + added[target.branches] - branches_[index].words_before - added[index]);
  };
  for (bool grew = true; grew;) {
    grew = false;
    for (size_t index = 0; index < branches_.size(); ++index)
      added[index + 1] = added[index] + (branches_[index].is_far ? 2 : 1);
    for (size_t index = 0; index < branches_.size(); ++index) {
      Branch& branch = branches_[index];
      if (branch.is_far || branch.instruction.opcode != Opcode::bc || fits(Opcode::bc, 2, distance(index), false))
        continue;
      branch.is_far = true;
      grew = true;
    }
  }

  std::vector<uint32_t> code;
  size_t copied = 0;
  for (size_t index = 0; index < branches_.size(); ++index) {
    code.insert(code.end(), words_.data() + copied, words_.data() + branches_[index].words_before);
    copied = branches_[index].words_before;
    Instruction branch = branches_[index].instruction;
    if (branches_[index].is_far) {
      encode({Opcode::bc, {branch.operands[0].value == kIfSet ? kIfClear : kIfSet, branch.operands[1], 8}}, code);
      branch = {Opcode::b, {distance(index) - 4}};
    } else {
      branch.operands[branch.form().operand_count - 1] = distance(index);
    }
    encode(branch, code);
  }
  code.insert(code.end(), words_.data() + copied, words_.data() + words_.size());
  return code;
}

}  // namespace tachylite::libresoc::backend
