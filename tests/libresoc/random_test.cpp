// Seeded random instructions: the ways of encoding, printing and running one must agree.
#include <gtest/gtest.h>

#include <algorithm>

#include "hw/libresoc/meanings.h"
#include "hw/libresoc/object.h"
#include "hw/libresoc/prefix.h"
#include "tests/libresoc/samples.h"

namespace tachylite::libresoc {
namespace {

constexpr uint64_t kMemoryBytes = 2048;

/// `rm_bits` chooses the bits of RM that may be set, but for the mask's top two.
std::optional<Instruction> sample_prefixed(Opcode opcode, uint32_t rm_bits, Random& random) {
  std::vector<uint32_t> words = {kPrefixBits | static_cast<uint32_t>(random.bits() & rm_bits)};
  encode(sample_instruction(opcode, random), words);
  return decode(words);
}

constexpr uint32_t kAnyRm = 0x02bfffff, kExtraOnly = 0x3fe0;

TEST(Random, TextAndWordsGiveEachOtherBack) {
  Random random(1);
  unsigned count = 0;
  for (const OpcodeInfo& entry : opcodes()) {
    for (int n = 0; n < 16; ++n) {
      std::optional<Instruction> instruction =
          n < 2 ? sample_instruction(entry.opcode, random) : sample_prefixed(entry.opcode, kAnyRm, random);
      if (!instruction) continue;
      ASSERT_EQ(instruction->opcode, entry.opcode) << "two opcodes share an encoding: " << entry.name;
      std::vector<uint32_t> words;
      encode(*instruction, words);
      ASSERT_EQ(decode(words), instruction) << to_text(*instruction);
      ASSERT_EQ(assemble(disassemble(words).substr(30)).code, words) << disassemble(words);
      ++count;
    }
  }
  EXPECT_GT(count, 3000);
}

struct World {
  State state;
  std::array<uint64_t, kMemoryBytes / 8> memory{};
  Outcome outcome;

  void run(std::span<const uint32_t> words, Observer* observer = nullptr) {
    auto* bytes = reinterpret_cast<std::byte*>(memory.data());
    // Two regions, so that some vectors and some elements cross from one to the other.
    const Memory regions{
        {{0, kMemoryBytes / 2, bytes}, {kMemoryBytes / 2, kMemoryBytes / 2, bytes + kMemoryBytes / 2}}};
    outcome = libresoc::run(Program(words), state, regions, {.instruction_budget = 1000, .observer = observer});
  }

  bool holds_the_same(const World& other) const {
    return std::equal(&state.gpr[0], &state.gpr[kRegisterCount], &other.state.gpr[0]) && state.fpr == other.state.fpr &&
           state.cr == other.state.cr && state.svstate == other.state.svstate && state.xer() == other.state.xer() &&
           memory == other.memory;
  }
};

bool is_memory(Opcode opcode) { return info(opcode).pipe == Pipe::load || info(opcode).pipe == Pipe::store; }

World sample_world(Opcode opcode, Random& random) {
  World world;
  const bool has_singles = takes_singles(opcode) || random.one_in(2);
  for (unsigned n = 0; n < kRegisterCount; ++n) {
    world.state.gpr[n] =
        is_memory(opcode) && !random.one_in(60) ? 64 + random.below(kMemoryBytes / 3) : sample_integer(random);
    world.state.fpr[n] = has_singles && !random.one_in(30) ? sample_single(random) : sample_double(random);
    world.state.cr[n] = random.below(16);
  }
  for (uint64_t& word : world.memory) word = random.bits();
  return world;
}

void keep_displacement_small(Instruction& instruction) {
  if (instruction.form().mode_class == ModeClass::displaced) instruction.operands[1].value %= 32;
}

TEST(Random, QuickHandlersAgreeWithTheGeneralCode) {
  Random random(2);
  UseGeneralCode general;
  for (const OpcodeInfo& entry : opcodes()) {
    const World start = sample_world(entry.opcode, random);
    for (int n = 0; n < 200; ++n) {
      const bool is_in_any_mode = n % 3 == 0;
      std::optional<Instruction> instruction =
          sample_prefixed(entry.opcode, is_in_any_mode ? kAnyRm : kExtraOnly, random);
      if (!instruction) continue;
      Prefix& prefix = *instruction->prefix;
      if (!is_in_any_mode && entry.pipe != Pipe::branch) {
        prefix = {
            .mask = random.among({Mask::none, Mask::none, Mask::r3, Mask::not_r10, Mask::r30, Mask::bit_r3, Mask::le})};
        if (entry.form->is_twin() && random.one_in(6))
          prefix.source_mask = prefix.mask == Mask::le ? Mask::eq : Mask::r10;
        if (random.one_in(4))
          prefix.source_width = prefix.destination_width = random.among({Width::w32, Width::w32, Width::w16});
        prefix.zero_destination = prefix.zero_source = random.one_in(5);
        prefix.element_stride = is_memory(entry.opcode) && random.one_in(3);
        prefix.reduce = !is_memory(entry.opcode) && !prefix.zero_source && random.one_in(8);
        instruction->record = false;
      }
      keep_displacement_small(*instruction);
      std::vector<uint32_t> words;
      encode(*instruction, words);
      World quick = start;
      quick.state.set_lengths(64, random.among({0, 1, 3, 4, 4, 8, 8, 8, 13, 16, 16, 64}));
      if (prefix.mask == Mask::bit_r3) quick.state.gpr[3] = random.below(8);
      World slow = quick;
      quick.run(words);
      slow.run(words, &general);
      const auto name = [&] { return to_text(*instruction) + " at VL " + std::to_string(slow.state.vl()); };
      ASSERT_EQ(quick.outcome.message, slow.outcome.message) << name();
      ASSERT_TRUE(quick.holds_the_same(slow)) << name();
      if (slow.outcome.stop != Stop::finished) continue;
      ASSERT_EQ(quick.outcome.element_operations, slow.outcome.element_operations) << name();
    }
  }
}

// The scalar instructions are checked against QEMU, and this carries that over to the vectors.
TEST(Random, AVectorIsItsEnabledElementsOneByOne) {
  Random random(3);
  for (const OpcodeInfo& entry : opcodes()) {
    const Form& form = *entry.form;
    if (meaning_of(entry.opcode).kind > Kind::double_float) continue;
    for (int n = 0; n < 4; ++n) {
      Instruction scalar = sample_instruction(entry.opcode, random);
      scalar.record = scalar.overflow = false;
      if (scalar.records()) continue;
      Instruction vector = scalar;
      vector.prefix = Prefix{.mask = Mask::r30};
      const auto is_cr = [&](unsigned index) { return form.operands[index].file >= File::cr_field; };
      const auto step_of = [&](unsigned index) { return form.operands[index].file == File::cr_bit ? 4 : 1; };
      for (unsigned index = 0; index < form.operand_count; ++index) {
        if (!form.operands[index].is_register()) continue;
        const int64_t bit = scalar.operands[index].value % step_of(index);
        vector.operands[index] = {is_cr(index) ? bit : 4 + 6 * index, index == 0 || !random.one_in(3)};
      }
      World whole = sample_world(entry.opcode, random);
      whole.state.set_lengths(6, 6);
      World unrolled = whole;
      std::vector<uint32_t> words;
      for (int element = 0; element < 6; ++element) {
        for (unsigned index = 0; index < form.operand_count; ++index) {
          const Operand operand = vector.operands[index];
          scalar.operands[index] = operand.value + (operand.is_vector ? element * step_of(index) : 0);
        }
        if ((whole.state.gpr[30] >> element & 1) != 0) encode(scalar, words);
      }
      unrolled.run(words);
      words.clear();
      encode(vector, words);
      whole.run(words);
      ASSERT_TRUE(whole.holds_the_same(unrolled)) << to_text(vector);
    }
  }
}

}  // namespace
}  // namespace tachylite::libresoc
