#include "tests/amd/samples.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "hw/sim/elf.h"
#include "tests/base/outside_tools.h"

namespace tachylite::amd {
namespace {

class Sampler {
 public:
  Sampler(Opcode opcode, unsigned wave_size, Random& random, unsigned vgpr_count)
      : opcode_(opcode), row_(info(opcode)), wave_size_(wave_size), random_(random), vgpr_count_(vgpr_count) {}

  /// It may break the rules.
  Instruction guess() {
    Instruction instruction{.opcode = opcode_};
    if (row_.is_vector_alu()) add_modifiers(instruction);
    if (!row_.is_vector_alu() && row_.kind != Kind::fence) add_fields(instruction);
    for (Operand& source : instruction.sources) source = one_in(2) ? sgpr(0) : Operand{};
    instruction.destination = one_in(2) ? vgpr(0) : Operand{};
    const OperandSizes sizes = operand_sizes(instruction, wave_size_);
    instruction.destination = operand(sizes.destination, row_.result != Type::Mask);
    instruction.carry = operand(sizes.carry, false);
    for (unsigned n = 0; n < 4; ++n) {
      const bool is_address = row_.is_vector_memory() && n >= 2;
      instruction.sources[n] = operand(sizes.sources[n], n < 3 && !is_address && row_.sources[n] != Type::Mask);
      const bool is_wide = n < 3 && bytes_of(row_.sources[n]) != 2 && row_.kind != Kind::mixed;
      if (instruction.sources[n].is_literal()) instruction.sources[n].literal = is_wide ? 0x12345678 : 0x1234;
    }
    // LLVM's disassembler drops the bits of these two that mean nothing.
    if (opcode_ == Opcode::s_waitcnt) instruction.immediate = WaitCounts::of(instruction.immediate).immediate();
    if (opcode_ == Opcode::ds_swizzle_b32) instruction.immediate = 0x8000 | below(256);
    if (row_.format == Format::smem && instruction.sources[1] == kNull) instruction.sources[1] = {};
    if (row_.format == Format::mubuf && sizes.sources[1] != 0 && sizes.destination != 0)
      instruction.destination = instruction.sources[1];
    return instruction;
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }
  bool one_in(unsigned count) { return below(count) == 0; }
  uint8_t seldom(unsigned limit) { return one_in(3) ? below(limit) : 0; }

  Operand operand(unsigned count, bool may_be_vector) {
    if (count == 0) return {};
    if (may_be_vector && row_.format > Format::smem && !one_in(4)) return vgpr(below(vgpr_count_ - count + 1));
    switch (below(8)) {
      case 0:
      case 1: return kVcc;
      case 2: return std::array{kVccHigh, kM0, kNull, kExec, kExecHigh}[below(5)];
      case 3: return literal(0);
      case 4: return {static_cast<uint16_t>(one_in(2) ? 128 + below(81) : 240 + below(9))};
      default: return sgpr(below(kSgprCount / count) * count);
    }
  }

  void add_modifiers(Instruction& instruction) {
    const bool is_short = row_.format < Format::vop3;
    instruction.encoding = is_short ? static_cast<Encoding>(1 + below(5)) : Encoding::e64;
    instruction.neg = seldom(8);
    instruction.abs = seldom(8);
    instruction.clamp = one_in(4);
    instruction.omod = seldom(4);
    if (!is_short) instruction.op_sel = seldom(16);
    if (row_.format == Format::vop3p) {
      instruction.neg_hi = seldom(8);
      instruction.op_sel_hi = (7 ^ seldom(8)) | (row_.sources[2] == Type::No ? 4 : 0);
    }
    if (instruction.encoding == Encoding::dpp8)
      instruction.dpp = {.control = below(1 << 24), .fetches_inactive = one_in(2)};
    if (instruction.encoding == Encoding::dpp) {
      instruction.dpp = {one_in(3) ? below(256) : 256 + below(112), static_cast<uint8_t>(15 ^ seldom(16)),
                         static_cast<uint8_t>(15 ^ seldom(16)), one_in(2), one_in(2)};
    }
    if (instruction.encoding != Encoding::sdwa) return;
    const auto part = [&] { return one_in(3) ? Sdwa::dword : static_cast<Sdwa::Part>(below(6)); };
    const bool has_two = row_.sources[1] != Type::No;
    instruction.sdwa.sources = {part(), has_two ? part() : Sdwa::dword};
    instruction.sdwa.sign_extends = seldom(has_two ? 4 : 2);
    if (row_.format == Format::vopc) return;
    instruction.sdwa.destination = part();
    instruction.sdwa.unused = static_cast<Sdwa::Unused>(below(3));
  }

  void add_fields(Instruction& instruction) {
    if (row_.is_scalar_alu()) {
      const bool has_immediate =
          (row_.format == Format::sopk || row_.format == Format::sopp) && row_.sources[1] != Type::No;
      if (has_immediate)
        instruction.immediate = static_cast<int32_t>(below(1 << 16)) - (is_signed(row_.sources[1]) ? 1 << 15 : 0);
      return;
    }
    if (row_.format == Format::smem && row_.kind != Kind::load) return;
    instruction.immediate = static_cast<int32_t>(below(1 << below(21))) * (one_in(4) ? -1 : 1);
    if (row_.format == Format::ds) return;
    instruction.glc = row_.kind != Kind::atomic && one_in(3);
    instruction.dlc = row_.kind != Kind::atomic && one_in(3);
    instruction.slc = row_.format != Format::smem && one_in(3);
    instruction.offen = row_.format == Format::mubuf && !one_in(4);
    instruction.idxen = row_.format == Format::mubuf && one_in(4);
  }

  const Opcode opcode_;
  const OpcodeInfo& row_;
  const unsigned wave_size_;
  Random& random_;
  const unsigned vgpr_count_;
};

std::string llvm_mc(std::string_view options, std::string_view input, unsigned wave_size) {
  const OutsideTools tools;
  tools.save("in", std::as_bytes(std::span(input)));
  return tools.shell(
      fmt::format("llvm-mc-19 -triple=amdgcn -mcpu=gfx1030 -mattr=+wavefrontsize{} {} in -o -", wave_size, options));
}

}  // namespace

Instruction sample(Opcode opcode, unsigned wave_size, Random& random, unsigned vgpr_count) {
  Sampler sampler(opcode, wave_size, random, vgpr_count);
  for (unsigned tries = 0; tries < 100000; ++tries) {
    const Instruction instruction = sampler.guess();
    if (find_fault(instruction, wave_size).empty() && has_exact_text(instruction)) return instruction;
  }
  ADD_FAILURE() << "the rules allow no " << info(opcode).name;
  return {};
}

std::vector<uint32_t> llvm_assemble(std::string_view text, unsigned wave_size) {
  constexpr uint16_t kAmdGpu = 224;
  const std::string file = llvm_mc("-filetype=obj", text, wave_size);
  return sim::ElfFile({reinterpret_cast<const uint8_t*>(file.data()), file.size()}, kAmdGpu, "an AMD GPU").load().code;
}

std::string llvm_disassemble(const std::vector<uint32_t>& words, unsigned wave_size) {
  std::string bytes;
  for (const uint32_t word : words)
    bytes += fmt::format("{} {} {} {}\n", word & 255, word >> 8 & 255, word >> 16 & 255, word >> 24);
  return llvm_mc("-disassemble", bytes, wave_size);
}

}  // namespace tachylite::amd
