#include "compiler/backends/intel/listing.h"

#include <algorithm>
#include <span>

#include "hw/intel/encoding.h"

namespace tachylite::intel::backend {
namespace {

constexpr unsigned kHalfChannels = 8;
constexpr unsigned kWidestHorizontalStride = 4;

std::span<Operand> sources_of(Instruction& instruction) {
  return std::span(instruction.src).first(instruction.source_count());
}

bool is_direct(const Operand& operand) { return operand.file == File::general && !operand.indirect; }

/// No operand may span more than two registers. Division, and mixing half floats with singles, have eight channels.
bool is_too_wide(Instruction instruction) {
  if (instruction.size <= kHalfChannels) return false;
  if (instruction.function == MathFunction::iqot || instruction.function == MathFunction::irem) return true;
  const Operand& dst = instruction.dst;
  if (size_of(dst.type) * destination_stride(dst) > 4) return true;
  return std::ranges::any_of(sources_of(instruction), [&](const Operand& source) {
    return size_of(source.type) == 8 || (source.type == Type::hf) != (dst.type == Type::hf) ||
           (is_direct(source) && source_offset(source, kHalfChannels) > kRegisterBytes);
  });
}

void advance(Operand& operand, unsigned bytes) {
  if (!is_direct(operand)) return;
  bytes += operand.offset_bytes;
  operand.number = static_cast<uint8_t>(operand.number + bytes / kRegisterBytes);
  operand.offset_bytes = static_cast<uint8_t>(bytes % kRegisterBytes);
}

/// Rows of up to a register, such as <8;8,1>, are what the tables of compacted instructions have.
void widen_rows(Operand& source, unsigned channels) {
  const unsigned stride = source.region.vertical;
  if (!is_direct(source) || source.region.width != 1 || stride == 0 || stride > kWidestHorizontalStride) return;
  const unsigned width = std::min({channels, kHalfChannels, kRegisterBytes / (stride * size_of(source.type))});
  if (width == 1) return;
  source.region = {static_cast<uint8_t>(width * stride), static_cast<uint8_t>(width), static_cast<uint8_t>(stride)};
}

}  // namespace

Listing::Label Listing::new_label() {
  places_.emplace_back();
  return static_cast<Label>(places_.size() - 1);
}

void Listing::add(Instruction instruction) {
  if (instruction.computes() && is_too_wide(instruction)) {
    instruction.size = kHalfChannels;
    add(instruction);
    instruction.first_channel += kHalfChannels;
    advance(instruction.dst, kHalfChannels * destination_stride(instruction.dst) * size_of(instruction.dst.type));
    for (Operand& source : sources_of(instruction)) {
      if (is_direct(source)) advance(source, source_offset(source, kHalfChannels));
    }
  }
  if (instruction.computes() && instruction.format() != Format::ternary) {
    for (Operand& source : sources_of(instruction)) widen_rows(source, instruction.size);
  }
  code_.push_back(instruction);
}

bool Listing::is_plain_jump(size_t index) const {
  return code_[index].opcode == Opcode::jmpi && code_[index].predicate == Predicate::none;
}

/// A jump to a jump goes straight on, and a branch round a jump becomes the opposite branch.
std::vector<bool> Listing::find_needless_jumps() {
  constexpr int kLongestChain = 8;
  std::vector<bool> is_target(code_.size() + 1);
  for (Instruction& each : code_) {
    for (int step = 0; each.opcode == Opcode::jmpi && step < kLongestChain && is_plain_jump(places_[each.jip]);
         ++step) {
      each.jip = code_[places_[each.jip]].jip;
    }
    if (each.has_jip()) is_target[places_[each.jip]] = true;
    if (each.format() == Format::branch2) is_target[places_[each.uip]] = true;
  }
  std::vector<bool> needless(code_.size());
  const auto falls_to = [&](size_t from, Label label) {
    while (from < places_[label] && needless[from]) ++from;
    return from == places_[label];
  };
  for (size_t index = code_.size() - 1; index-- > 0;) {
    Instruction& jump = code_[index];
    if (jump.opcode != Opcode::jmpi) continue;
    if (is_plain_jump(index + 1) && !is_target[index + 1] && !needless[index + 1]) {
      const bool inverts = !is_plain_jump(index) && falls_to(index + 2, jump.jip);
      needless[index + 1] = inverts || is_plain_jump(index);
      if (inverts) jump.jip = code_[index + 1].jip;
      jump.invert_predicate ^= inverts;
    }
    needless[index] = falls_to(index + 1, jump.jip);
  }
  return needless;
}

std::vector<Instruction> Listing::finish() {
  const std::vector<bool> needless = find_needless_jumps();
  std::vector<int32_t> addresses(code_.size() + 1);
  for (size_t index = 0; index < code_.size(); ++index) {
    addresses[index + 1] = addresses[index] + static_cast<int32_t>(needless[index] ? 0 : kInstructionBytes);
  }
  std::vector<Instruction> code;
  for (size_t index = 0; index < code_.size(); ++index) {
    if (needless[index]) continue;
    Instruction& each = code.emplace_back(code_[index]);
    each.jip = each.has_jip() ? addresses[places_[each.jip]] - addresses[index] : 0;
    each.uip = each.format() == Format::branch2 ? addresses[places_[each.uip]] - addresses[index] : 0;
  }
  compact(code);
  return code;
}

}  // namespace tachylite::intel::backend
