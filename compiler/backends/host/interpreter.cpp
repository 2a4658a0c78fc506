#include "compiler/backends/host/interpreter.h"

#include <atomic>
#include <cstring>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/host/atomics.h"
#include "compiler/ir/names.h"

namespace tachylite::host {
namespace {

/// A load within a buffer's bounds has no mask, so an idle lane can read, and drop, what another thread writes.
[[gnu::no_sanitize_thread]] uint64_t read_bits(const std::byte* from, unsigned bytes) {
  uint64_t bits = 0;
  switch (bytes) {
    case 1: std::memcpy(&bits, from, 1); break;
    case 2: std::memcpy(&bits, from, 2); break;
    case 4: std::memcpy(&bits, from, 4); break;
    default: std::memcpy(&bits, from, 8); break;
  }
  return bits;
}

void write_bits(std::byte* to, unsigned bytes, uint64_t bits) {
  switch (bytes) {
    case 1: std::memcpy(to, &bits, 1); break;
    case 2: std::memcpy(to, &bits, 2); break;
    case 4: std::memcpy(to, &bits, 4); break;
    default: std::memcpy(to, &bits, 8); break;
  }
}

}  // namespace

/// One call's registers.
class Execution {
 public:
  Execution(const Interpreter& code, Call& call)
      : code_(code),
        kernel_(code.kernel_),
        call_(call),
        registers_(pointer_to<std::byte>(call.memory) + kernel_.memory_bytes) {}

  std::byte* prepare() const {
    std::ranges::copy(code_.constants_, registers_);
    set(Reg::call, 0, address_of(&call_));
    set(Reg::memory, 0, call_.memory);
    return registers_;
  }

  void run(const Interpreter::Decoded& step) {
    if (step.function == nullptr) return execute(*step.step);
    step.function(registers_ + step.result, registers_ + step.sources[0], registers_ + step.sources[1],
                  registers_ + step.sources[2], step.lanes);
  }

  Status run(uint64_t& step_count) {
    for (BlockId block = 0;;) {
      const Interpreter::Decoded* const first = &code_.code_[code_.block_starts_[block]];
      const Interpreter::Decoded* at = first;
      for (; at->function != nullptr || at->step->opcode < Opcode::jump; ++at) run(*at);
      step_count += at - first + 1;
      const Step& last = *at->step;
      switch (last.opcode) {
        case Opcode::jump: block = last.targets[0]; break;
        case Opcode::branch: block = last.targets[get(last.sources[0]) != 0 ? 0 : 1]; break;
        case Opcode::table: block = last.targets[get(last.sources[0])]; break;
        default: return static_cast<Status>(last.immediate);
      }
    }
  }

 private:
  /// One register's lanes. A scalar reads the same in every lane.
  struct Lanes {
    std::byte* data;
    unsigned bytes;
    unsigned stride;

    uint64_t operator[](unsigned lane) const { return read_bits(data + size_t{lane} * stride, bytes); }
    void set(unsigned lane, uint64_t bits) const { write_bits(data + size_t{lane} * stride, bytes, bits); }
  };

  Lanes lanes_of(Reg reg) const {
    const unsigned bytes = kernel_[reg].type.scalar_bytes();
    return {registers_ + code_.offset_of(reg), bytes, kernel_[reg].is_vector ? bytes : 0};
  }
  uint64_t get(Reg reg, unsigned lane = 0) const { return lanes_of(reg)[lane]; }
  void set(Reg reg, unsigned lane, uint64_t bits) const { lanes_of(reg).set(lane, bits); }

  uint64_t mask_bits(Reg mask) const {
    if (mask == Reg::none) return low_bits(kernel_.lanes);
    const Lanes on = lanes_of(mask);
    uint64_t bits = 0;
    for (unsigned lane = 0; lane < kernel_.lanes; ++lane) bits |= (static_cast<uint64_t>(on.data[lane]) & 1) << lane;
    return bits;
  }

  void execute(const Step& step) {
    const unsigned last_lane = kernel_.lanes - 1;
    const Reg result = step.results[0];
    const auto [a, b, unused_c, unused_d] = step.sources;
    switch (step.opcode) {
      case Opcode::splat:
      case Opcode::shuffle: {
        const Lanes to = lanes_of(result);
        const Lanes from = lanes_of(a);
        const Lanes which = lanes_of(b == Reg::none ? a : b);
        for (unsigned lane = 0; lane <= last_lane; ++lane) to.set(lane, from[which[lane] & last_lane]);
        return;
      }
      case Opcode::lane: return set(result, 0, get(a, get(b) & last_lane));
      case Opcode::mask_bits: return set(result, 0, mask_bits(a));
      case Opcode::fence: return std::atomic_thread_fence(std::memory_order_seq_cst);
      case Opcode::call_unit: return set(result, 0, call_.call_unit(&call_, step.immediate, get(a), get(b)));
      default: return access(step);
    }
  }

  void access(const Step& step) const {
    const Address& address = step.address;
    const unsigned components = step.component_count();
    std::array<Lanes, ir::kMaxComponents> data{};
    for (unsigned component = 0; component < components; ++component)
      data[component] = lanes_of(step.data()[component]);
    const unsigned bytes = data[0].bytes;
    const bool is_vector = data[0].stride != 0;
    const Lanes base = lanes_of(address.base);
    const Lanes offsets = lanes_of(address.offset);
    const uint64_t mask = mask_bits(address.mask);

    for (unsigned lane = 0; lane < (is_vector ? kernel_.lanes : 1); ++lane) {
      const uint64_t offset = static_cast<uint32_t>(offsets[lane] + uint64_t{lane} * address.stride);
      const bool is_active =
          (is_vector ? mask >> lane & 1 : mask) != 0 &&
          (address.size == Reg::none || offset + uint64_t{bytes} * components <= get(address.size, lane));
      // An inactive lane's address can be anything, so it stays a number.
      uint64_t where = base[lane] + offset + address.displacement;
      if (step.opcode == Opcode::atomic) {
        data[0].set(lane, is_active ? update(step, pointer_to<std::byte>(where), lane) : 0);
        continue;
      }
      for (unsigned component = 0; component < components; ++component, where += bytes) {
        if (step.opcode == Opcode::load) {
          data[component].set(lane, is_active ? read_bits(pointer_to<std::byte>(where), bytes) : 0);
        } else if (is_active) {
          write_bits(pointer_to<std::byte>(where), bytes, data[component][lane]);
        }
      }
    }
  }

  uint64_t update(const Step& step, std::byte* where, unsigned lane) const {
    const uint64_t comparator = step.sources[1] != Reg::none ? get(step.sources[1], lane) : 0;
    return update_atomically(where, static_cast<ir::Atomic>(step.immediate), kernel_[step.results[0]].type,
                             get(step.sources[0], lane), comparator);
  }

  const Interpreter& code_;
  const VectorKernel& kernel_;
  Call& call_;
  std::byte* registers_;
};

Interpreter::Interpreter(const VectorKernel& kernel) : kernel_(kernel), offsets_(kernel.registers.size()) {
  for (const bool constants : {true, false}) {
    for (size_t index = 0; index < offsets_.size(); ++index) {
      const Register& reg = kernel.registers[index];
      if (reg.constant.empty() == constants) continue;
      const unsigned bytes = reg.type.scalar_bytes();
      const size_t size_bytes = align_up(bytes * (reg.is_vector ? kernel.lanes : 1), 8);
      offsets_[index] = static_cast<uint32_t>(align_up(register_bytes_, size_bytes >= 32 ? 32 : 8));
      register_bytes_ = offsets_[index] + size_bytes;
      if (constants) constants_.resize(register_bytes_);
      for (size_t lane = 0; lane < reg.constant.size(); ++lane) {
        write_bits(&constants_[offsets_[index] + lane * bytes], bytes, reg.constant[lane]);
      }
    }
  }
  code_.reserve(kernel.step_count());
  for (const std::vector<Step>& block : kernel.blocks) {
    block_starts_.push_back(static_cast<uint32_t>(code_.size()));
    for (const Step& step : block) {
      const Register& result = kernel[step.results[0]];
      ir::AluFunction function = nullptr;
      if (step.opcode == Opcode::alu) {
        function = ir::alu_function(step.op, kernel[step.sources[ir::typed_source(step.op)]].type, result.type);
        if (function == nullptr) fail("{} reached the back end with operands of the wrong type", ir::name_of(step.op));
      }
      code_.push_back({&step,
                       function,
                       result.is_vector ? kernel.lanes : 1,
                       offset_of(step.results[0]),
                       {offset_of(step.sources[0]), offset_of(step.sources[1]), offset_of(step.sources[2])}});
    }
  }
}

Status Interpreter::run(Call& call, uint64_t& step_count) const {
  prepare(call);
  return Execution(*this, call).run(step_count);
}

std::byte* Interpreter::prepare(Call& call) const { return Execution(*this, call).prepare(); }

void Interpreter::run_step(Call& call, uint32_t index) const { Execution(*this, call).run(code_[index]); }

}  // namespace tachylite::host
