// Every standard instruction, against GNU binutils and QEMU.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <set>
#include <sstream>

#include "hw/libresoc/meanings.h"
#include "hw/libresoc/object.h"
#include "tests/base/outside_tools.h"
#include "tests/libresoc/samples.h"

namespace tachylite::libresoc {
namespace {

class Outside : public testing::Test, protected OutsideTools {
 protected:
  void save_elf(const std::string& name, const Object& object) const {
    const std::vector<uint8_t> bytes = write_elf(object);
    save(name, std::as_bytes(std::span(bytes)));
  }

  Object load_elf(const std::string& name) const {
    const std::string bytes = contents(name);
    return read_elf({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
  }
};

constexpr const char* kAs = "powerpc64le-linux-gnu-as -a64 -mlittle -mpower10 -mregnames";

/// Replaces the operands that the ISA reserves, which binutils refuses.
void avoid_reserved_values(Instruction& instruction, Random& random) {
  auto& operands = instruction.operands;
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::bc || opcode == Opcode::bclr) operands[0] = random.among({0, 2, 4, 8, 10, 12, 16, 18, 20});
  if (opcode == Opcode::bcctr) operands[0] = random.among({4, 12, 20});
  if (opcode == Opcode::sync) operands[0] = random.below(3);
  if (opcode == Opcode::mfocrf) operands[1] = 1 << random.below(8);
  if (opcode == Opcode::mtocrf) operands[0] = 1 << random.below(8);
  // The GNU assembler would turn a single field's mtcrf into mtocrf.
  if (opcode == Opcode::mtcrf) operands[0].value |= 3 << random.below(7);
  if (opcode == Opcode::addpcis) operands[1].value &= 0x7fff;
}

std::vector<Instruction> standard_instructions(unsigned of_each, Random& random) {
  std::vector<Instruction> instructions;
  for (const OpcodeInfo& entry : opcodes()) {
    for (unsigned n = 0; n < of_each && is_standard(entry.opcode); ++n) {
      avoid_reserved_values(instructions.emplace_back(sample_instruction(entry.opcode, random)), random);
    }
  }
  return instructions;
}

TEST_F(Outside, GnuAssemblesOurTextToOurWords) {
  Random random(1);
  std::vector<Instruction> instructions = standard_instructions(24, random);
  const size_t standard_count = instructions.size();
  for (int n = 0; n < 24; ++n) instructions.push_back(sample_instruction(Opcode::setvl, random));
  std::string text;
  std::vector<uint32_t> words;
  for (const Instruction& instruction : instructions) {
    if (words.size() == standard_count) text += ".machine libresoc\n";
    text += to_text(instruction) + "\n";
    encode(instruction, words);
  }
  save("in.s", std::as_bytes(std::span(text)));
  shell(fmt::format("{} in.s -o in.o", kAs));
  const std::vector<uint32_t> theirs = load_elf("in.o").code;
  ASSERT_EQ(theirs.size(), words.size());
  for (size_t n = 0; n < words.size(); ++n) EXPECT_EQ(words[n], theirs[n]) << to_text(instructions[n]);
}

TEST_F(Outside, GnuDisassemblesOurWordsToTheSameInstructions) {
  Random random(2);
  const std::vector<Instruction> instructions = standard_instructions(12, random);
  Object object{.code_address = 0x10000000};
  for (const Instruction& instruction : instructions) encode(instruction, object.code);
  save_elf("ours", object);
  std::istringstream listing(shell("powerpc64le-linux-gnu-objdump -dz -Mraw,power10 --no-show-raw-insn ours"));
  size_t index = 0;
  for (std::string line; std::getline(listing, line);) {
    const size_t tab = line.find(":\t");
    if (tab == std::string::npos) continue;
    const Instruction& ours = instructions.at(index);
    std::string theirs = line.substr(tab + 2);
    if (ours.opcode == Opcode::b || ours.opcode == Opcode::bc)
      theirs += fmt::format("-{}", object.code_address + 4 * index);
    // Some end in an optional operand that is absent here.
    if (ours.opcode == Opcode::mfcr) theirs.resize(theirs.find(','));
    const size_t count = ours.form().operand_count;
    while (static_cast<size_t>(std::ranges::count(theirs, ',')) >= count && theirs.ends_with(",0"))
      theirs.resize(theirs.size() - 2);
    const std::string text = to_text(ours);
    EXPECT_EQ(theirs.substr(0, theirs.find(' ')), text.substr(0, text.find(' ')));
    try {
      EXPECT_EQ(assemble(theirs).code, std::vector{object.code[index]}) << theirs << " is not " << text;
    } catch (const std::exception& error) {
      ADD_FAILURE() << theirs << ": " << error.what();
    }
    ++index;
  }
  EXPECT_EQ(index, instructions.size());
}

TEST_F(Outside, GnuReadsExtendedMnemonicsAndDirectivesAlike) {
  const std::string text = R"(
    .set count, 3 * (4 + 1)
  _start: nop; li r3,-count; lis 4,0x8001; mr. 5,6; not 5,6; sub. 3,4,5; subc 3,4,5; subi 3,4,9
    slwi 3,4,5; srwi 3,4,5; srwi 3,4,0; rotlwi 3,4,5; rotlw 3,4,5; clrlwi 3,4,5; clrrwi 3,4,5
    sldi 3,4,35; srdi 3,4,35; rotldi 3,4,35; rotld 3,4,5; clrldi 3,4,35; clrrdi 3,4,35
    crset 4*cr1+eq; crclr 7; crmove 1,2; crnot 1,2; mtcr 5; hwsync; lwsync; sync; trap; sc
    mfxer 3; mtxer 3; mflr 0; mtlr 0; mfctr 9; mtctr 9
    cmpw 3,4; cmpd cr2,3,4; cmpwi 3,-4; cmpdi 7,3,4; cmplw 3,4; cmpld 1,3,4; cmplwi 3,40000; cmpldi 3,4
  1: blt 1b; bgt cr1,1f; beq _start; bso 2,1f; bge 1b; ble 1b; bne cr7,1b; bns 1b; bnel 1b
  1: bdnz 1b; bdz .+8; bt 6,1b; bf 4*cr3+so,1b; b 1b; bl 1b; blr; blrl; bctr; bctrl; beqlr; bnectr cr1; bdnzlr
    lis 3,0x12348765@ha; addi 3,3,0x12348765@l; ori 3,3,0x12348765@l; lwz 3,0x12348765@l(3); oris 3,3,0x12348765@h
    .byte 1,-1,010,0b11; .short 0x1234,-2; .long 1b-_start; .quad -3; .float 1.5; .double -0.1
    .asciz "a;#\n,"; .space 2; .ascii "\012\0\1011\377\b\f\"", ""
  )";
  save("in.s", std::as_bytes(std::span(text)));
  shell(fmt::format("{} in.s -o in.o", kAs));
  EXPECT_EQ(assemble(text).code, load_elf("in.o").code);
}

TEST_F(Outside, AProgramThatGnuLinksRunsHere) {
  const std::string text = R"(
    .abiversion 2; .globl _start
  twice: add 3,3,3; blr
  _start: lis 9,value@ha; lwz 3,value@l(9); bl twice; lis 9,zeros@ha; lwz 4,zeros@l(9); sc
    .data; value: .long 21
    .bss; zeros: .space 8
  )";
  save("in.s", std::as_bytes(std::span(text)));
  shell(fmt::format("{} in.s -o in.o && powerpc64le-linux-gnu-ld in.o -o linked", kAs));
  Object object = load_elf("linked");
  ASSERT_EQ(object.data.size(), 1);
  Segment& data = object.data[0];
  State state{.pc = object.entry};
  state.gpr[4] = 1;
  const Memory memory{{{data.address, data.bytes.size(), reinterpret_cast<std::byte*>(data.bytes.data())}}};
  EXPECT_EQ(run(Program(object.code, object.code_address), state, memory).stop, Stop::system_call);
  EXPECT_EQ(state.gpr[3], 42);
  EXPECT_EQ(state.gpr[4], 0);
  EXPECT_THAT(object.symbols, testing::Contains(testing::Field(&Symbol::name, "twice")));
}

/// What one trial of an instruction reads, and then what it leaves. Operand n is r(3 + n) or f(1 + n).
struct Trial {
  std::array<uint64_t, 4> gpr, fpr;
  uint64_t cr, xer, fpscr, ctr, unused;
  std::array<uint64_t, 3> memory;
};

constexpr uint64_t kCodeAddress = 0x10000000, kTrialsAddress = 0x20000000;
constexpr unsigned kTrialsOfEach = 48;

/// Loads or stores the registers of the trial at r20.
std::string move_trial(bool stores) {
  std::string text;
  for (int n = 0; n < 4; ++n) {
    text += fmt::format("{} {},{}(20); {} {},{}(20)\n", stores ? "std" : "ld", 3 + n, 8 * n, stores ? "stfd" : "lfd",
                        1 + n, 32 + 8 * n);
  }
  if (stores)
    return text + "mfcr 9; std 9,64(20); mfxer 9; std 9,72(20); mffs 0; stfd 0,80(20); mfctr 9; std 9,88(20)\n";
  return text + "ld 9,64(20); mtcr 9; ld 9,72(20); mtxer 9; lfd 0,80(20); mtfsf 255,0; ld 9,88(20); mtctr 9\n";
}

/// Makes an instruction use the trial's registers, and gives its text with whatever it needs around it.
std::string fit_to_trial(Instruction& instruction, Random& random) {
  const Form& form = instruction.form();
  const Opcode opcode = instruction.opcode;
  auto& operands = instruction.operands;
  for (unsigned n = 0, next = 0; n < form.operand_count; ++n) {
    const File file = form.operands[n].file;
    if (file == File::gpr || file == File::fpr) operands[n] = (file == File::gpr ? 3 : 1) + next++;
  }
  // FPSCR's status is not modelled, and a word's undefined upper half would show in CR0.
  if (form.operands[0].file == File::fpr || info(opcode).name.starts_with("mulhw") ||
      info(opcode).pipe == Pipe::divide) {
    instruction.record = false;
  }
  if (info(opcode).pipe == Pipe::divide) instruction.overflow = form.has_overflow;
  if (opcode == Opcode::mfspr || opcode == Opcode::mtspr) operands[opcode == Opcode::mfspr ? 1 : 0] = kSprCtr;
  if (opcode == Opcode::mtfsfi) operands = {7, random.below(4)};
  if (opcode == Opcode::mtfsb0 || opcode == Opcode::mtfsb1) operands[0] = 30 + random.below(2);
  if (opcode == Opcode::mtfsf) return "mtfsfi 7,2; mffs 1; mtfsfi 7,1\n" + to_text(instruction);
  if (form.mode_class == ModeClass::displaced) {
    operands[1] = 4 * static_cast<int>(random.below(4)) - 8;
    return "addi 4,20,112\n" + to_text(instruction);
  }
  if (form.mode_class == ModeClass::indexed) {
    const bool reserves = meaning_of(opcode).kind == Kind::conditional && !random.one_in(4);
    return fmt::format("addi 4,20,120; li 5,-8\n{}{}",
                       reserves ? fmt::format("l{}arx 6,4,5\n", info(opcode).name[2]) : "", to_text(instruction));
  }
  if (form.mode_class == ModeClass::branch) {
    if (opcode == Opcode::b || opcode == Opcode::bc) operands[form.operand_count - 1] = 8;
    return fmt::format("addpcis 9,0; addi 9,9,16; mtlr 9; {}\n{}\nli 3,0; mflr 4",
                       opcode == Opcode::bcctr ? "mtctr 9" : "nop", to_text(instruction));
  }
  return to_text(instruction);
}

Trial sample_trial(Opcode opcode, Random& random) {
  Trial trial{};
  const bool has_floats = std::ranges::count(info(opcode).form->operands, File::fpr, &Field::file) != 0;
  const auto sample_float = info(opcode).name.starts_with("fcfid") ? sample_integer
                            : takes_singles(opcode)                ? sample_single
                                                                   : sample_double;
  for (uint64_t& value : has_floats ? trial.fpr : trial.gpr)
    value = has_floats ? sample_float(random) : sample_integer(random);
  if (random.one_in(8)) trial.gpr[2] = trial.gpr[1];
  trial.cr = random.bits() & 0xffffffff;
  trial.xer = random.below(8) << 29;
  trial.fpscr = random.one_in(2) ? random.below(4) : 0;
  trial.ctr = random.below(3);
  for (uint64_t& value : trial.memory) value = random.bits();
  if (random.one_in(2)) trial.memory[1] = meanings::narrow(sample_single(random)) * 0x100000001;
  // The remainder of a division by 0, or of the least number by -1, is undefined.
  if (info(opcode).name.starts_with("mod") && static_cast<uint32_t>(trial.gpr[2] + 1) <= 1) trial.gpr[2] ^= 6;
  // Three places where QEMU 7.2 departs from the ISA: it negates before rounding, gives 0.5 for 1 / 0, and misses an
  // overflow of one bit.
  if (info(opcode).name.starts_with("fnm")) trial.fpscr &= 1;
  if ((opcode == Opcode::fre || opcode == Opcode::fres) && meanings::real(trial.fpr[1]) == 0)
    trial.fpr[1] = meanings::raw(3);
  const auto magnitude = [](uint64_t value) { return std::min(value, -value); };
  if (opcode == Opcode::divde && magnitude(trial.gpr[1]) <= magnitude(trial.gpr[2])) {
    trial.gpr[1] = static_cast<int64_t>(trial.gpr[1]) / 4;
  }
  return trial;
}

/// Clears what the ISA leaves undefined, and the status bits that are not modelled.
void keep_defined(Opcode opcode, Trial& trial) {
  const std::string_view name = info(opcode).name;
  trial.xer &= 0xe0000000;
  trial.fpscr &= 3;
  if (name.starts_with("mulhw") || name.starts_with("divw") || name == "modsw" || name == "moduw")
    trial.gpr[0] &= 0xffffffff;
  if (name.starts_with("fctiw")) trial.fpr[0] &= 0xffffffff;
  if (name.starts_with("div") && (trial.xer & 0x40000000) != 0) trial.gpr[0] = 0;
  if (opcode == Opcode::mffs) trial.fpr[0] &= 3;
}

std::string describe(const Trial& trial) {
  std::string text;
  for (const uint64_t word : std::bit_cast<std::array<uint64_t, sizeof(Trial) / 8>>(trial))
    text += fmt::format(" {:x}", word);
  return text;
}

TEST_F(Outside, QemuGivesTheSameResults) {
  Random random(3);
  std::vector<Instruction> instructions = standard_instructions(6, random);
  // These would end the program, or are estimates, whose last bits the ISA leaves open.
  const std::set<std::string_view> left_out = {"sc", "tw", "td", "twi", "tdi", "frsqrte", "frsqrtes"};
  std::erase_if(instructions,
                [&](const Instruction& instruction) { return left_out.contains(info(instruction.opcode).name); });

  std::vector<Trial> trials;
  std::string text =
      fmt::format("lis 20,{}@h; b 2f\nload: {}blr\nstore: {}addi 20,20,{}; addic. 21,21,-1; blr\n2:", kTrialsAddress,
                  move_trial(false), move_trial(true), sizeof(Trial));
  for (Instruction& instruction : instructions) {
    text +=
        fmt::format("li 21,{}\n1: bl load\n{}\nbl store; bne 1b\n", kTrialsOfEach, fit_to_trial(instruction, random));
    for (unsigned n = 0; n < kTrialsOfEach; ++n) trials.push_back(sample_trial(instruction.opcode, random));
  }
  const uint64_t size_bytes = trials.size() * sizeof(Trial);
  text += fmt::format("li 0,4; li 3,1; lis 4,{}@h; sub 5,20,4; sc; li 0,1; li 3,0; sc\n", kTrialsAddress);
  Object object = assemble(text);
  object.data.push_back({kTrialsAddress, std::vector<uint8_t>(size_bytes)});
  std::memcpy(object.data[0].bytes.data(), trials.data(), size_bytes);
  save_elf("trials", object);
  const std::string output = shell("qemu-ppc64le -cpu power10 trials");
  ASSERT_EQ(output.size(), size_bytes);

  UseGeneralCode general;
  for (Observer* observer : std::array<Observer*, 2>{nullptr, &general}) {
    std::vector<Trial> results = trials;
    State state{.pc = kCodeAddress};
    const Memory memory{{{kTrialsAddress, size_bytes, reinterpret_cast<std::byte*>(results.data())}}};
    const Outcome outcome = run(Program(object.code, kCodeAddress), state, memory, {.observer = observer});
    ASSERT_EQ(outcome.stop, Stop::system_call) << outcome.message;
    std::set<Opcode> wrong;
    for (size_t n = 0; n < trials.size(); ++n) {
      const Instruction& instruction = instructions[n / kTrialsOfEach];
      Trial theirs{};
      std::memcpy(&theirs, &output[n * sizeof(Trial)], sizeof theirs);
      keep_defined(instruction.opcode, theirs);
      keep_defined(instruction.opcode, results[n]);
      if (std::memcmp(&theirs, &results[n], sizeof theirs) == 0 || !wrong.insert(instruction.opcode).second) continue;
      ADD_FAILURE() << to_text(instruction) << "\nfrom" << describe(trials[n]) << "\nours" << describe(results[n])
                    << "\nQEMU" << describe(theirs);
    }
  }
}

}  // namespace
}  // namespace tachylite::libresoc
