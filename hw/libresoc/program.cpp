// Decodes a program into blocks of Ops.
#include <fmt/core.h>

#include "hw/libresoc/modes.h"

namespace tachylite::libresoc {
namespace {

/// Bounds the depth of the handlers' calls in a build that does not turn them into jumps.
constexpr unsigned kLongestBlock = 250;

Detail describe(uint64_t address, const std::optional<Instruction>& instruction) {
  Detail detail{.address = address, .instruction = instruction};
  if (!instruction) return detail;
  detail.meaning = &meaning_of(instruction->opcode);
  const Form& form = instruction->form();
  const bool is_memory = form.mode_class == ModeClass::displaced || form.mode_class == ModeClass::indexed;
  unsigned sources = 0, immediates = 0;
  for (unsigned n = 0; n < form.operand_count; ++n) {
    const Field& field = form.operands[n];
    const auto place_of = [&](Operand operand) {
      return Place{field.file, operand.is_vector, field.access == Access::read_or_zero,
                   static_cast<uint16_t>(operand.value)};
    };
    const Operand operand = instruction->operands[n];
    if (!field.is_register()) {
      // setvl has more than there is room for, and reads them from the instruction.
      if (immediates < detail.immediates.size()) detail.immediates[immediates++] = operand.value;
      continue;
    }
    if (n == 0 && (is_memory || field.is_written())) detail.destination = place_of(operand);
    if (field.is_read() && !(n == 0 && is_memory)) {
      detail.sources[sources++] = place_of(n == 0 ? instruction->tied.value_or(operand) : operand);
    }
  }
  return detail;
}

bool ends_block(const Detail& detail) {
  return !detail.instruction || detail.instruction->opcode == Opcode::sc ||
         detail.instruction->form().mode_class == ModeClass::branch;
}

const Op* end_block(State&, const Op* op, Context&) { return op + 1; }

const Op* end_code(State& state, const Op* op, Context& context) {
  state.pc = context.program.detail(op).address;
  return nullptr;
}

void choose_handler(const Program::Decoded& program, Detail& detail, Op& op) {
  op.handler = run_generally;
  if (!detail.instruction) return;
  const Instruction& instruction = *detail.instruction;
  op.d = detail.destination.number;
  for (unsigned n = 0; n < op.s.size(); ++n) {
    const Place& source = detail.sources[n];
    op.s[n] = source.zero_for_r0 && source.number == 0 ? kZeroRegister : source.number;
  }
  op.i = static_cast<int32_t>(detail.immediates[0]);
  op.j = static_cast<int32_t>(detail.immediates[1]);
  op.k = static_cast<uint8_t>(detail.immediates[2]);
  op.records = instruction.records();
  if (instruction.opcode == Opcode::b || instruction.opcode == Opcode::bc) {
    const Op* target = program.op_at(detail.address + (instruction.opcode == Opcode::b ? op.i : op.j));
    op.has_target = target != nullptr;
    if (op.has_target) op.j = static_cast<int32_t>(target - &op);
  }

  Handler handler = nullptr;
  if (detail.meaning->kind == Kind::control && instruction.opcode != Opcode::svstep) {
    handler = control_handler(detail, op);
  } else if (has_vector(detail)) {
    handler = vector_handler(detail, op);
    if (handler == nullptr) handler = planned_handler(detail, op, program.conventions);
  } else {
    handler = scalar_handler(detail, op);
  }
  if (handler != nullptr) op.handler = handler;
}

}  // namespace

Program::Program(std::span<const uint32_t> words, uint64_t address, Conventions conventions)
    : decoded_(std::make_unique<Decoded>()) {
  Decoded& program = *decoded_;
  program.words.assign(words.begin(), words.end());
  program.address = address;
  program.conventions = conventions;
  program.op_of_word.assign(words.size() + 1, Decoded::kInsideInstruction);
  program.ops.reserve(words.size() + 1);
  program.details.reserve(words.size() + 1);

  size_t block_start = 0;
  const auto close_block = [&] {
    for (size_t n = block_start; n < program.ops.size(); ++n) program.ops[n].remaining = program.ops.size() - n;
    block_start = program.ops.size();
  };
  const auto add_marker = [&](size_t word, Handler handler) {
    close_block();
    program.ops.push_back({.handler = handler});
    program.details.push_back({.address = address + 4 * word});
    block_start = program.ops.size();
  };
  for (size_t word = 0; word < words.size();) {
    if (program.ops.size() - block_start == kLongestBlock) add_marker(word, end_block);
    program.op_of_word[word] = program.ops.size();
    program.ops.emplace_back();
    const Detail& detail = program.details.emplace_back(describe(address + 4 * word, decode(words.subspan(word))));
    if (ends_block(detail)) close_block();
    word += detail.instruction ? detail.instruction->size_bytes() / 4 : 1;
  }
  program.op_of_word.back() = program.ops.size();
  add_marker(words.size(), end_code);
  for (size_t n = 0; n < program.ops.size(); ++n) {
    if (program.ops[n].handler == nullptr) choose_handler(program, program.details[n], program.ops[n]);
  }
}

Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

std::span<const uint32_t> Program::words() const { return decoded_->words; }
uint64_t Program::address() const { return decoded_->address; }

const Op* jump(State& state, const Op* op, Context& context, uint64_t target) {
  state.pc = target;
  const Op* next = context.program.op_at(target);
  if (next == nullptr && target != kExitAddress) {
    throw Fault{&context.program.detail(op), fmt::format("a branch to {:#x}, where no instruction starts", target)};
  }
  return next;
}

const Op* run_generally(State& state, const Op* op, Context& context) {
  const Detail& detail = context.program.detail(op);
  const uint64_t next = execute(state, detail, context);
  if (op->remaining > 1 || !ends_block(detail)) return run_next(state, op, context);
  const Op* target = jump(state, op, context, next);
  return context.system_call ? nullptr : target;
}

}  // namespace tachylite::libresoc
