#include "compiler/backends/host/vector_ir.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "compiler/ir/names.h"
#include "compiler/ir/text.h"

namespace tachylite::host {
namespace {

constexpr std::string_view kOpcodeNames[] = {"alu",  "splat",  "lane",   "shuffle", "mask_bits",
                                             "load", "store",  "atomic", "fence",   "call_unit",
                                             "jump", "branch", "table",  "finish",  "barrier"};

std::string spell(const VectorKernel& kernel, Reg reg) {
  if (reg == Reg::call || reg == Reg::memory) return reg == Reg::call ? "call" : "memory";
  const Register& held = kernel[reg];
  if (held.constant.empty()) return fmt::format("{}{}", held.is_vector ? 'v' : 's', static_cast<uint32_t>(reg));
  if (std::ranges::count(held.constant, held.constant.front()) == std::ssize(held.constant)) {
    return fmt::format("{:#x}", held.constant.front());
  }
  std::string lanes;
  for (const uint64_t bits : held.constant) lanes += fmt::format("{}{}", lanes.empty() ? "<" : " ", bits);
  return lanes + ">";
}

std::string spell(const VectorKernel& kernel, const Address& address) {
  std::string text = fmt::format(" [{} + {}", spell(kernel, address.base), spell(kernel, address.offset));
  if (address.stride != 0) text += fmt::format(" + lane * {}", address.stride);
  if (address.displacement != 0) text += fmt::format(" + {}", address.displacement);
  text += "]";
  if (address.size != Reg::none) text += " size=" + spell(kernel, address.size);
  if (address.mask != Reg::none) text += " mask=" + spell(kernel, address.mask);
  if (address.likely_stride) text += fmt::format(" likely_stride={}", *address.likely_stride);
  return text + (address.exclusive ? " exclusive" : "") + (address.coherent ? " coherent" : "");
}

std::string spell(const VectorKernel& kernel, const Step& step) {
  std::string text;
  for (const Reg result : step.results) {
    if (result != Reg::none) text += fmt::format("{}: {} ", spell(kernel, result), ir::to_string(kernel[result].type));
  }
  if (!text.empty()) text += "= ";
  text += step.opcode == Opcode::alu ? ir::name_of(step.op) : kOpcodeNames[static_cast<size_t>(step.opcode)];
  if (step.opcode == Opcode::atomic) text += " " + ir::spell_value(ir::Attribute::atomic, step.immediate);
  if (step.opcode == Opcode::finish) text += fmt::format(" {}", step.immediate);
  for (const Reg source : step.sources) {
    if (source != Reg::none) text += " " + spell(kernel, source);
  }
  if (step.address.base != Reg::none) text += spell(kernel, step.address);
  for (const BlockId target : step.targets) text += fmt::format(" b{}", target);
  return text;
}

}  // namespace

unsigned Step::component_count() const {
  return static_cast<unsigned>(std::ranges::find(data(), Reg::none) - data().begin());
}

size_t VectorKernel::step_count() const {
  size_t count = 0;
  for (const std::vector<Step>& block : blocks) count += block.size();
  return count;
}

Hash128 hash_of(const VectorKernel& kernel) {
  std::vector<uint64_t> words;
  const auto add = [&](auto... fields) { (words.push_back(static_cast<uint64_t>(fields)), ...); };
  add(kernel.lanes, kernel.registers.size(), kernel.blocks.size());
  for (const auto& [type, is_vector, is_variable, constant] : kernel.registers) {
    add(type.kind, type.bits, is_vector, is_variable, constant.size());
    words.insert(words.end(), constant.begin(), constant.end());
  }
  for (const std::vector<Step>& block : kernel.blocks) {
    add(block.size());
    // Binding every field by name makes a new one a compile error here, and not a stale cache entry.
    for (const auto& [opcode, op, immediate, results, sources, address, targets] : block) {
      const auto& [base, offset, size, mask, stride, displacement, likely_stride, exclusive, coherent, may_be_idle] =
          address;
      add(opcode, op, immediate, base, offset, size, mask, stride, displacement, likely_stride.has_value(),
          likely_stride.value_or(0), exclusive, coherent, may_be_idle, targets.size());
      std::apply(add, results);
      std::apply(add, sources);
      words.insert(words.end(), targets.begin(), targets.end());
    }
  }
  return hash_bytes_128(words.data(), words.size() * sizeof(uint64_t));
}

std::string print(const VectorKernel& kernel) {
  std::string text = fmt::format("kernel lanes={} batch_subgroups={} memory_bytes={}\n", kernel.lanes,
                                 kernel.batch_subgroups, kernel.memory_bytes);
  for (size_t block = 0; block < kernel.blocks.size(); ++block) {
    text += fmt::format("b{}:\n", block);
    for (const Step& step : kernel.blocks[block]) text += fmt::format("  {}\n", spell(kernel, step));
  }
  return text;
}

}  // namespace tachylite::host
