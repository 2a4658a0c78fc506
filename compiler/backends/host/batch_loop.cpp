#include "compiler/backends/host/batch_loop.h"

#include <algorithm>
#include <utility>

#include "base/bits.h"
#include "base/error.h"

namespace tachylite::host {
namespace {

using ir::Op;

constexpr uint32_t kFrameAlignment = 64;
constexpr uint64_t kMaxMemoryBytes = uint64_t{1} << 30;

size_t index_of(Reg reg) { return static_cast<size_t>(reg); }

/// For each of `wanted`, the registers that are live as that block starts. Walking back from each use costs only as
/// much as the live ranges are long.
std::vector<std::vector<Reg>> live_registers(const VectorKernel& kernel, const std::vector<BlockId>& wanted,
                                             const std::vector<bool>& ignored) {
  const size_t block_count = kernel.blocks.size();
  std::vector<std::vector<BlockId>> predecessors(block_count);
  std::vector<std::vector<BlockId>> exposed_in(kernel.registers.size());
  std::vector<std::vector<BlockId>> defined_in(kernel.registers.size());
  for (BlockId block = 0; block < block_count; ++block) {
    for (const Step& step : kernel.blocks[block]) {
      step.for_each_source([&](Reg source) {
        const std::vector<BlockId>& definitions = defined_in[index_of(source)];
        if (definitions.empty() || definitions.back() != block) exposed_in[index_of(source)].push_back(block);
      });
      for (const Reg result : step.results) {
        if (result != Reg::none) defined_in[index_of(result)].push_back(block);
      }
      for (const BlockId target : step.targets) predecessors[target].push_back(block);
    }
  }

  std::vector<std::vector<Reg>> live(wanted.size());
  std::vector<size_t> position(block_count, wanted.size());
  for (size_t index = 0; index < wanted.size(); ++index) position[wanted[index]] = index;
  std::vector<size_t> last_live(block_count);
  std::vector<size_t> last_defined(block_count);
  for (size_t reg = 1; reg < kernel.registers.size(); ++reg) {
    if (ignored[reg]) continue;
    for (const BlockId block : defined_in[reg]) last_defined[block] = reg;
    for (std::vector<BlockId>& work = exposed_in[reg]; !work.empty();) {
      const BlockId block = work.back();
      work.pop_back();
      if (std::exchange(last_live[block], reg) == reg) continue;
      if (position[block] < wanted.size()) live[position[block]].push_back(static_cast<Reg>(reg));
      std::ranges::copy_if(predecessors[block], std::back_inserter(work),
                           [&](BlockId earlier) { return last_defined[earlier] != reg; });
    }
  }
  return live;
}

class BatchLoop {
 public:
  BatchLoop(VectorBuilder& b, const BatchBody& batch)
      : b_(b),
        kernel_(b.kernel()),
        batch_(batch),
        width_(kernel_.lanes * kernel_.batch_subgroups),
        frame_bytes_(align_up(batch.scratch_bytes, kFrameAlignment)) {
    for (BlockId block = 0; block < kernel_.blocks.size(); ++block) {
      const std::vector<Step>& steps = kernel_.blocks[block];
      if (steps.empty() || steps.back().opcode != Opcode::barrier) continue;
      barriers_.push_back(block);
      resumes_.push_back(steps.back().targets.front());
    }
  }

  void close() { barriers_.empty() ? close_plainly() : close_with_barriers(); }

 private:
  void start_round() {
    b_.assign(batch_.first_invocation, b_.u32(0));
    b_.assign(batch_.frame, b_.alu(Op::iadd, Reg::memory, b_.u64(batch_.frames_start)));
  }

  Reg has_batch() { return b_.alu(Op::ult, batch_.first_invocation, batch_.invocation_count); }
  void advance(Reg variable, Reg step) { b_.assign(variable, b_.alu(Op::iadd, variable, step)); }

  void set_memory(uint64_t frame_count) {
    const uint64_t bytes = batch_.frames_start + frame_count * frame_bytes_;
    check_memory_size(bytes);
    kernel_.memory_bytes = static_cast<uint32_t>(bytes);
  }

  BlockId finishing_block() {
    const BlockId done = b_.new_block();
    b_.move_to(done);
    b_.finish(Status::done);
    return done;
  }

  void close_plainly() {
    const BlockId done = finishing_block();
    b_.move_to(VectorBuilder::kEntry);
    start_round();
    b_.branch(has_batch(), batch_.body, done);
    b_.move_to(batch_.end);
    advance(batch_.first_invocation, b_.u32(width_));
    b_.branch(has_batch(), batch_.body, done);
    set_memory(1);
  }

  uint32_t allocate(uint32_t bytes) {
    const uint32_t offset = align_up(frame_bytes_, std::min(bytes, kFrameAlignment));
    frame_bytes_ = offset + bytes;
    return offset;
  }

  /// A register that never changes is saved once, where it is defined; a variable is saved at each barrier.
  void keep_live_registers() {
    std::vector<bool> ignored(kernel_.registers.size());
    for (size_t reg = 0; reg < ignored.size(); ++reg) ignored[reg] = b_.is_invariant(static_cast<Reg>(reg));
    ignored[index_of(batch_.first_invocation)] = true;
    ignored[index_of(batch_.frame)] = true;
    const std::vector<std::vector<Reg>> live = live_registers(kernel_, resumes_, ignored);

    std::unordered_map<Reg, uint32_t> slots;
    for (const std::vector<Reg>& registers : live) {
      for (const Reg reg : registers) {
        // Machine code holds a vector's booleans as 32-bit lanes.
        const uint32_t lane_bytes = b_[reg].type.is_bool() ? 4 : b_[reg].type.bytes();
        if (!slots.contains(reg)) slots[reg] = allocate(lane_bytes * (b_[reg].is_vector ? kernel_.lanes : 1));
      }
    }
    for (BlockId block = 0; block < kernel_.blocks.size(); ++block) {
      b_.move_to(block);
      for (Step& step : std::exchange(kernel_.blocks[block], {})) {
        const auto results = step.results;
        if (step.opcode != Opcode::barrier) b_.add(std::move(step));
        for (const Reg result : results) {
          if (slots.contains(result) && !b_[result].is_variable) b_.store(batch_.frame, slots[result], result);
        }
      }
    }
    for (size_t barrier = 0; barrier < barriers_.size(); ++barrier) {
      b_.move_to(barriers_[barrier]);
      for (const Reg reg : live[barrier]) {
        if (b_[reg].is_variable) b_.store(batch_.frame, slots[reg], reg);
      }
      const BlockId restore = b_.new_block();
      b_.move_to(restore);
      for (const Reg reg : live[barrier]) b_.load_into(reg, batch_.frame, slots[reg]);
      b_.jump(std::exchange(resumes_[barrier], restore));
    }
    for (const auto& [reg, slot] : slots) kernel_.registers[index_of(reg)].is_variable = true;
  }

  // Each batch keeps its own state, so that one that has ended early, or (against the rules) waits at another barrier,
  // neither hangs the rest nor runs twice.
  void close_with_barriers() {
    constexpr uint32_t kStart = 0;
    constexpr uint32_t kEnded = 1;
    constexpr uint32_t kFirstResume = 2;
    keep_live_registers();
    const uint32_t state_slot = allocate(4);
    frame_bytes_ = align_up(frame_bytes_, kFrameAlignment);
    const uint64_t batch_count = divide_rounding_up(*b_.known(batch_.invocation_count), width_);
    set_memory(batch_count);

    const Reg any_waiting = b_.new_variable(ir::kBool, false);
    const BlockId round = b_.new_block();
    const BlockId dispatch = b_.new_block();
    const BlockId next_batch = b_.new_block();
    const BlockId round_end = b_.new_block();
    const BlockId done = finishing_block();

    b_.move_to(round);
    start_round();
    b_.assign(any_waiting, b_.constant(ir::kBool, 0));
    b_.jump(dispatch);

    b_.move_to(dispatch);
    std::vector<BlockId> states = {batch_.body, next_batch};
    states.insert(states.end(), resumes_.begin(), resumes_.end());
    b_.add({.opcode = Opcode::table, .sources = {b_.load(ir::kU32, batch_.frame, state_slot)}, .targets = states});

    for (uint32_t barrier = 0; barrier < barriers_.size(); ++barrier) {
      b_.move_to(barriers_[barrier]);
      b_.store(batch_.frame, state_slot, b_.u32(kFirstResume + barrier));
      b_.assign(any_waiting, b_.constant(ir::kBool, 1));
      b_.jump(next_batch);
    }
    b_.move_to(batch_.end);
    b_.store(batch_.frame, state_slot, b_.u32(kEnded));
    b_.jump(next_batch);

    b_.move_to(next_batch);
    advance(batch_.first_invocation, b_.u32(width_));
    advance(batch_.frame, b_.u64(frame_bytes_));
    b_.branch(has_batch(), dispatch, round_end);
    b_.move_to(round_end);
    b_.branch(any_waiting, round, done);

    b_.move_to(VectorBuilder::kEntry);
    for (uint32_t index = 0; index < batch_count; ++index) {
      b_.store(Reg::memory, batch_.frames_start + index * frame_bytes_ + state_slot, b_.u32(kStart));
    }
    b_.jump(round);
  }

  VectorBuilder& b_;
  VectorKernel& kernel_;
  const BatchBody& batch_;
  const uint32_t width_;
  uint32_t frame_bytes_;
  std::vector<BlockId> barriers_;
  std::vector<BlockId> resumes_;
};

}  // namespace

void check_memory_size(uint64_t bytes) {
  if (bytes > kMaxMemoryBytes) fail("a workgroup needs {} bytes of memory; the limit is {}", bytes, kMaxMemoryBytes);
}

void close_batch_loop(VectorBuilder& b, const BatchBody& batch) { BatchLoop(b, batch).close(); }

}  // namespace tachylite::host
