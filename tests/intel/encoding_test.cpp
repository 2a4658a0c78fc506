// Every row of the table, against Intel's iga64.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "hw/intel/message.h"
#include "hw/intel/zebin.h"
#include "tests/intel/samples.h"

namespace tachylite::intel {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

void expect_same_code(std::span<const uint8_t> ours, std::span<const uint8_t> theirs) {
  ASSERT_EQ(ours.size(), theirs.size());
  unsigned reported = 0;
  for (size_t at = 0; at < ours.size() && reported < 10; at += size_at(ours.subspan(at))) {
    const unsigned size = size_at(ours.subspan(at));
    if (std::ranges::equal(ours.subspan(at, size), theirs.subspan(at, size))) continue;
    ADD_FAILURE() << fmt::format("{}{:02x}, against\n{:02x}", disassemble(ours.subspan(at, size)),
                                 fmt::join(ours.subspan(at, size), " "), fmt::join(theirs.subspan(at, size), " "));
    ++reported;
  }
}

/// iga64 reads our bytes and our text, without a warning, as the same code. So does our decoder.
void expect_agreement(std::span<const Instruction> code) {
  const std::vector<uint8_t> bytes = encode(code);
  expect_same_code(bytes, iga_assemble(disassemble(bytes)));
  expect_same_code(bytes, iga_assemble(iga_disassemble(bytes)));
  std::vector<Instruction> decoded;
  for (size_t at = 0; at < bytes.size(); at += decoded.back().size_bytes()) {
    decoded.push_back(decode(std::span(bytes).subspan(at)).value());
  }
  expect_same_code(bytes, encode(decoded));
}

TEST(Encoding, RandomInstructionsAgreeWithIga) {
  Random random(1);
  std::vector<Instruction> code;
  for (const OpcodeInfo& row : opcodes()) {
    for (int n = 0; n < 40 && Instruction{.opcode = row.opcode}.computes(); ++n) {
      const Instruction in = random.instruction(row.opcode);
      // This iga64 warns of the double-precision macros, though ocloc emits them.
      if (in.function < MathFunction::invm || in.dst.type != Type::df) code.push_back(in);
    }
  }
  expect_agreement(code);
}

/// Random compacted words reach the entries of the compaction tables. Expanded, they are the same for iga64 and for us.
TEST(Encoding, CompactedFormsAgreeWithIga) {
  Random random(2);
  std::vector<uint8_t> compacted, expanded;
  const auto is_special = [](const Operand& operand) {
    return operand.file > File::null && operand.file < File::general;
  };
  for (int n = 0; n < 40000; ++n) {
    std::array<uint8_t, kCompactedBytes> bytes{};
    for (uint8_t& byte : bytes) byte = random.below(256);
    bytes[0] = random.among({0x01, 0x10, 0x40, 0x41, 0x5b});
    bytes[3] = bytes[0] == 0x5b ? (bytes[3] & 0xd0) | 0x20 : bytes[0] == 0x10 ? 0x21 : 0x20;
    std::optional<Instruction> in = decode(bytes);
    if (!in || broken_rule(*in) || is_special(in->dst) || std::ranges::any_of(in->src, is_special)) continue;
    compacted.insert(compacted.end(), bytes.begin(), bytes.end());
    in->compacted = false;
    encode(*in, expanded);
  }
  ASSERT_GT(compacted.size(), 1000 * kCompactedBytes);
  const auto meaning = [](std::span<const uint8_t> bytes) {
    std::string text = iga_disassemble(bytes);
    for (const std::string_view mark : {",Compacted", "Compacted,", "{Compacted}"}) {
      for (size_t at = 0; (at = text.find(mark, at)) != std::string::npos;) text.erase(at, mark.size());
    }
    return iga_assemble(text);
  };
  expect_same_code(meaning(expanded), meaning(compacted));
}

TEST(Encoding, BranchesAndOptionsAgreeWithIga) {
  const std::vector<uint8_t> bytes = iga_assemble(R"(
    L0:
    (f0.0) if (16|M0) L1 L2
    add (8|M0) r2.0<1>:d r3.0<8;8,1>:d 1:d {Compacted}
    else (16|M0) L2 L2
    L1:
    (~f1.1.any8h) break (8|M8) L2 L0
    (f0.1) cont (32|M0) L2 L0
    L2:
    endif (16|M0) L3
    (f0.0) while (16|M0) L0
    (f0.0) halt (16|M0) L3 L3
    (f0.0) goto.b (16|M0) L3 L0
    join (16|M0) L3
    (W&f0.0) jmpi L1
    (W) jmpi r3.1
    call (8|M0) r4.0<1> L3
    call (8|M0) r4.0<1> r5.0
    calla (8|M0) r4.0<1> L3
    L3:
    ret (8|M0) r4.0
    (W) wait n0.0<0;1,0>:ud
    nop
    illegal
    send (16|M0) r8:w r112 0xFFFF000C a0.0
    sendc (16|M0) r8:w r112 0xC 0x04805000
    sends (16|M0) null:w r112 r9 a0.2 a0.0
    sendsc (16|M0) null:w r112 null 0xFFFF000C 0x04025C00 {NoSrcDepSet}
    (W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x4C0:uw {Switch}
    mach (8|M0) r12.0<1>:d acc0.0<8;8,1>:d 7:d {AccWrEn,Atomic,Breakpoint,NoDDChk,NoDDClr}
    mov (1|M0) f1.0<1>:ud ce<0;1,0>:ud
    add (1|M0) a0.2<1>:ud sr0.2<0;1,0>:ud 4:ud
    mov (1|M0) r2.0<1>:ud ip<0;1,0>:ud
  )");
  std::vector<Instruction> code;
  for (size_t at = 0; at < bytes.size(); at += code.back().size_bytes()) {
    code.push_back(decode(std::span(bytes).subspan(at)).value());
  }
  expect_same_code(encode(code), bytes);
  expect_agreement(code);
}

TEST(Encoding, CompactionCorrectsJumps) {
  const char* const text = R"(
    L0:
    add (8|M0) r2.0<1>:d r3.0<8;8,1>:d 1:d @
    (f0.0) if (8|M0) L1 L1
    mad (8|M0) r2.0<1>:f r3.0<2;1>:f r4.0<0;0>:f r5.0<1>:f @
    add (8|M0) r2.0<1>:d r3.0<8;8,1>:d 100000:d
    L1:
    (W) jmpi L0
  )";
  std::string full = text, compacted = text;
  std::erase(full, '@');
  for (size_t at = 0; (at = compacted.find('@')) != std::string::npos;) compacted.replace(at, 1, "{Compacted}");
  const std::vector<uint8_t> bytes = iga_assemble(full);
  std::vector<Instruction> code;
  for (size_t at = 0; at < bytes.size(); at += 16) code.push_back(decode(std::span(bytes).subspan(at)).value());
  compact(code);
  expect_same_code(encode(code), iga_assemble(compacted));
}

TEST(Encoding, IgaNamesOurMessages) {
  using enum MessageKind;
  const std::pair<Message, const char*> cases[] = {
      {{.a64 = true, .channels = 16, .components = 7}, "wr:4+0, rd:6; hdc.dc1; a64 untyped surface read with xyz"},
      {{.write = true, .surface = kSharedMemory, .components = 9},
       "wr:1+2, rd:0; hdc.dc1; untyped surface write with xw"},
      {{.kind = bytes, .surface = 3, .channels = 16, .element_bytes = 2},
       "wr:2+0, rd:2; hdc.dc0; byte gathering read 16b"},
      {{.kind = bytes, .write = true, .a64 = true, .element_bytes = 1},
       "wr:2+1, rd:0; hdc.dc1; a64 byte scattering write 8b"},
      {{.kind = scattered, .a64 = true, .element_bytes = 8}, "wr:2+0, rd:2; hdc.dc1; a64 qword gathering read"},
      {{.kind = scattered, .write = true, .surface = 1}, "wr:1+1, rd:0; hdc.dc0; dword scattering write"},
      {{.kind = atomic, .a64 = true, .element_bytes = 8, .atomic = Atomic::compare_exchange, .returns = true},
       "wr:2+4, rd:2; hdc.dc1; untyped a64 atomic int64 integer compare and swap"},
      {{.kind = atomic, .surface = kSharedMemory, .channels = 16, .atomic = Atomic::unsigned_min},
       "wr:2+2, rd:0; hdc.dc1; untyped atomic int32 unsigned-integer min"},
      {{.kind = atomic, .a64 = true, .atomic = Atomic::float_max}, "a64 float atomic max"},
      {{.kind = block, .write = true, .surface = 2, .count = 4}, "wr:1h+2, rd:0; hdc.dc0; oword block write x4"},
      {{.kind = scratch, .count = 4, .offset = 9}, "wr:1h+0, rd:4; hdc.dc0; hword scratch block read x4"},
      {{.kind = fence}, "synchronized global fence"},
      {{.kind = barrier}, "gateway; signal barrier"},
      {{.kind = image_size, .channels = 16}, "wr:6+0, rd:8; sampler; simd16 sample res info"},
      {{.kind = end_of_thread}, "spawner; end of thread"},
  };
  std::vector<Instruction> code;
  for (const auto& [message, words] : cases) {
    const auto data = message.data_length() != 0 ? std::optional(20U) : std::nullopt;
    code.push_back(send(message, message.response_length() != 0 ? std::optional(2U) : std::nullopt, 112, data));
    EXPECT_EQ(read_message(code.back().descriptor), message) << words;
  }
  std::istringstream lines(iga_disassemble(encode(code)));
  std::string line;
  std::getline(lines, line);
  for (const auto& [message, words] : cases) {
    std::getline(lines, line);
    EXPECT_THAT(line, HasSubstr(words));
  }
  code.push_back(send({.kind = unit, .unit = 1}, {}, 0));
  expect_agreement(code);
}

TEST(Encoding, RefusesWhatItCannotHold) {
  const Instruction add{.opcode = Opcode::add,
                        .size = 8,
                        .dst = destination(2, Type::q),
                        .src = {source(4, Type::q), immediate(Type::q, 1)}};
  EXPECT_THAT([&] { encode(std::span(&add, 1)); }, ThrowsMessage<Error>(HasSubstr("64-bit immediate")));
  EXPECT_THAT([] { describe({.kind = MessageKind::atomic, .a64 = true, .channels = 16}, true); },
              ThrowsMessage<Error>(HasSubstr("no message")));
  EXPECT_THAT([] { describe({.kind = MessageKind::scratch, .offset = 4096}, false); },
              ThrowsMessage<Error>(HasSubstr("no message")));
}

TEST(Validator, NamesTheBrokenRule) {
  using enum Type;
  const auto rule = [](Opcode opcode, uint8_t size, const Operand& dst, const Operand& a, const Operand& b = {}) {
    return broken_rule({.opcode = opcode, .size = size, .dst = dst, .src = {a, b}}).value_or("none");
  };
  EXPECT_EQ(rule(Opcode::add, 16, destination(2, f), source(4, f, {8, 8, 1}), immediate(1.0F)), "none");
  EXPECT_THAT(rule(Opcode::mov, 16, destination(2, df), source(4, df)), HasSubstr("two registers"));
  EXPECT_THAT(rule(Opcode::mov, 16, destination(2, d), source(4, d, strided(1), 1)), HasSubstr("span"));
  EXPECT_THAT(rule(Opcode::mov, 16, destination(2, d), source(4, d, {16, 16, 1})), HasSubstr("vertical stride"));
  EXPECT_THAT(rule(Opcode::mov, 4, destination(2, d), source(4, d, {8, 8, 1})), HasSubstr("wider"));
  EXPECT_THAT(rule(Opcode::mov, 8, destination(2, b), source(4, d)), HasSubstr("packed bytes"));
  EXPECT_THAT(rule(Opcode::mov, 8, destination(2, w), source(4, d)), HasSubstr("stride"));
  EXPECT_THAT(rule(Opcode::mov, 8, destination(2, df), source(4, b)), HasSubstr("bytes and 64-bit"));
  EXPECT_THAT(rule(Opcode::add, 8, destination(2, f), source(4, f), source(5, d)), HasSubstr("mix"));
  EXPECT_THAT(rule(Opcode::mul, 8, destination(2, q), source(4, q), source(6, q)), HasSubstr("64-bit"));
  EXPECT_THAT(rule(Opcode::mov, 16, destination(127, d), source(4, d)), HasSubstr("r127"));
  const Instruction jump{.opcode = Opcode::jmpi, .no_mask = true, .jip = 8};
  EXPECT_THAT([&] { validate(std::span(&jump, 1)); }, ThrowsMessage<Error>(HasSubstr("pc 0x0: (W) jmpi L8: no instr")));
}

TEST(Zebin, IsReadBackAndSurvivesDamage) {
  const ZebinKernel kernel{.name = "it's: main",
                           .code = std::vector<uint8_t>(32, 7),
                           .simd_size = 16,
                           .scratch_bytes = 64,
                           .common_payload = {{.kind = "local_size", .offset_bytes = 12, .size_bytes = 12}}};
  const std::vector<uint8_t> bytes = write_zebin(kernel);
  const ZebinKernel read = read_zebin(bytes, 0).kernels.at(0);
  EXPECT_EQ(std::tie(read.name, read.code, read.simd_size, read.scratch_bytes),
            std::tie(kernel.name, kernel.code, kernel.simd_size, kernel.scratch_bytes));
  EXPECT_EQ(read.common_payload.at(0).offset_bytes, 12U);

  Random random(3);
  unsigned refused = 0;
  for (int n = 0; n < 2000; ++n) {
    std::vector<uint8_t> damaged = bytes;
    damaged[damaged.size() - 1 - random.below(700)] = random.below(256);
    try {
      read_zebin(damaged, 0);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100U);
}

}  // namespace
}  // namespace tachylite::intel
