// The frame, the blocks and their jumps, and what moves values between lanes.
#include "compiler/backends/host/direct/translator.h"

#include "compiler/backends/host/direct_code.h"

namespace tachylite::host {
namespace {

/// The 32 that steps may use, and what aligns the stack for calls.
constexpr uint32_t kFrameBytes = 40;
/// No step's code is longer, with the write-backs that it causes. Pages that stay untouched cost nothing.
constexpr size_t kMaxBytesPerStep = 768;

void interpret_step(const Interpreter* interpreter, Call* call, uint32_t index) noexcept {
  interpreter->run_step(*call, index);
}

}  // namespace

std::unique_ptr<DirectCode> DirectCode::make(const Interpreter& interpreter, const Cpu& cpu) {
  const VectorKernel& kernel = interpreter.kernel();
  if (kernel.lanes != VectorCache::kLanes || !cpu.has("avx2") || !cpu.has("fma") || !cpu.has("f16c")) return nullptr;
  std::unique_ptr<DirectCode> code(new DirectCode(interpreter, (kernel.step_count() + 1) * kMaxBytesPerStep));
  Translator(interpreter, code->pages_.data(), code->pages_.size_bytes()).run();
  code->entry_ = reinterpret_cast<Entry>(code->pages_.data());
  return code->pages_.make_executable() ? std::move(code) : nullptr;
}

Translator::Translator(const Interpreter& interpreter, uint8_t* code, size_t size_bytes)
    : CodeGenerator(size_bytes, code),
      interpreter_(interpreter),
      kernel_(interpreter.kernel()),
      cache_(*this, interpreter),
      blocks_(kernel_.blocks.size()) {
  setDefaultJmpNEAR(true);
}

void Translator::run() {
  for (const Xbyak::Reg64& saved : {rbx, rbp, r12, rdx}) push(saved);
  sub(rsp, kFrameBytes);
  mov(rbx, rdi);
  mov(rbp, rsi);
  xor_(r12d, r12d);
  for (BlockId block = 0; block < blocks_.size(); ++block) translate_block(block);

  L(finish_);
  vzeroupper();
  add(rsp, kFrameBytes);
  pop(rdx);
  add(qword[rdx], r12);
  for (const Xbyak::Reg64& saved : {r12, rbp, rbx}) pop(saved);
  ret();
}

void Translator::translate_block(BlockId block) {
  const std::vector<Step>& steps = kernel_.blocks[block];
  L(blocks_[block]);
  add(r12, static_cast<uint32_t>(steps.size()));
  for (const Step& step : steps) {
    if (step.opcode >= Opcode::jump) {
      translate_terminator(step, block + 1);
    } else if (!translate(step)) {
      call_interpreter();
    }
    cache_.end_step();
  }
  // Writes nothing: what outlives a block was written back as it was made.
  cache_.flush();
}

bool Translator::translate(const Step& step) {
  switch (step.opcode) {
    case Opcode::alu: return translate_alu(step);
    case Opcode::load:
    case Opcode::store: return translate_access(step);
    case Opcode::splat:
    case Opcode::lane:
    case Opcode::shuffle:
    case Opcode::mask_bits: return translate_across_lanes(step);
    default: return false;
  }
}

bool Translator::translate_across_lanes(const Step& step) {
  if (!cache_.can_hold(step.sources[0])) return false;
  const Ymm from = cache_.read(step.sources[0]);
  if (step.opcode == Opcode::mask_bits) {
    vmovmskps(eax, from);
    mov(qword[cache_.slot_to_write(step.results[0])], rax);
    return true;
  }
  const Ymm result = cache_.temporary();
  step.opcode == Opcode::splat ? vmovaps(result, from) : vpermd(result, cache_.read(step.sources[1]), from);
  cache_.write(step.results[0], result);
  return true;
}

void Translator::call_interpreter() {
  constexpr uint32_t kStepsAsSlow = 24;
  add(r12, kStepsAsSlow);
  cache_.flush();
  vzeroupper();
  mov(rdi, reinterpret_cast<uintptr_t>(&interpreter_));
  mov(rsi, rbp);
  mov(edx, cache_.steps_ended());
  mov(rax, reinterpret_cast<uintptr_t>(&interpret_step));
  call(rax);
}

void Translator::translate_terminator(const Step& step, BlockId next) {
  const auto go_to = [&](BlockId target) {
    if (target != next) jmp(blocks_[target]);
  };
  switch (step.opcode) {
    case Opcode::jump: return go_to(step.targets[0]);
    case Opcode::branch:
      cache_.read_scalar(rcx, step.sources[0]);
      test(ecx, ecx);
      if (step.targets[0] == next) return jz(blocks_[step.targets[1]]);
      jnz(blocks_[step.targets[0]]);
      return go_to(step.targets[1]);
    case Opcode::table: {
      Xbyak::Label table;
      cache_.read_scalar(rcx, step.sources[0]);
      mov(rax, table);
      jmp(qword[rax + rcx * 8]);
      L(table);
      for (const BlockId target : step.targets) putL(blocks_[target]);
      return;
    }
    default: mov(eax, step.immediate); return jmp(finish_);
  }
}

}  // namespace tachylite::host
