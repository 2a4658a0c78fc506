// Every row of the table, against llvm-mc.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "tests/amd/samples.h"

namespace tachylite::amd {
namespace {

class Encodings : public testing::TestWithParam<unsigned> {
 protected:
  Encodings() {
    Random random(GetParam());
    for (size_t n = 0; n < opcodes().size(); ++n) {
      for (unsigned copy = 0; copy < (opcodes()[n].is_vector_alu() ? 12u : 4u); ++copy) {
        encode(instructions_.emplace_back(sample(static_cast<Opcode>(n), GetParam(), random)), GetParam(), words_);
      }
    }
  }

  void expect_same_words(const std::vector<uint32_t>& theirs) const {
    std::span<const uint32_t> rest = theirs;
    for (const Instruction& instruction : instructions_) {
      std::vector<uint32_t> ours;
      encode(instruction, GetParam(), ours);
      const std::optional<Decoded> decoded = decode(rest, GetParam());
      ASSERT_TRUE(decoded) << to_text(instruction, GetParam());
      EXPECT_TRUE(std::ranges::equal(ours, rest.first(decoded->word_count)))
          << to_text(instruction, GetParam()) << " came back as " << to_text(decoded->instruction, GetParam());
      rest = rest.subspan(decoded->word_count);
    }
    EXPECT_TRUE(rest.empty());
  }

  std::vector<Instruction> instructions_;
  std::vector<uint32_t> words_;
};

TEST_P(Encodings, LlvmAssemblesOurTextToOurWords) {
  std::string text;
  for (const Instruction& instruction : instructions_) text += to_text(instruction, GetParam()) + "\n";
  expect_same_words(llvm_assemble(text, GetParam()));
}

TEST_P(Encodings, OurWordsSurviveLlvmsDisassembler) {
  expect_same_words(llvm_assemble(llvm_disassemble(words_, GetParam()), GetParam()));
}

TEST_P(Encodings, DecodingUndoesEncoding) {
  std::span<const uint32_t> rest = words_;
  for (const Instruction& instruction : instructions_) {
    const std::optional<Decoded> decoded = decode(rest, GetParam());
    ASSERT_TRUE(decoded && decoded->instruction == instruction) << to_text(instruction, GetParam());
    rest = rest.subspan(decoded->word_count);
  }
}

TEST_P(Encodings, AListingOfAnyWordsAssemblesToThem) {
  Random random(1);
  for (uint32_t& word : words_) word ^= random() % 4 == 0 ? 1u << random() % 32 : 0;
  const std::vector<uint32_t> theirs = llvm_assemble(disassemble(words_, GetParam()), GetParam());
  EXPECT_EQ(theirs.size(), words_.size());
  for (size_t at = 0; at < std::min(theirs.size(), words_.size());) {
    const std::optional<Decoded> decoded = decode(std::span(words_).subspan(at), GetParam());
    for (const size_t end = at + (decoded ? decoded->word_count : 1); at < std::min(end, theirs.size()); ++at) {
      EXPECT_EQ(theirs[at], words_[at]) << (decoded ? to_text(decoded->instruction, GetParam()) : ".long");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Waves, Encodings, testing::Values(32, 64));

TEST(Encoder, ChoosesTheShortestEncodingAndNamesWhatIsWrong) {
  const auto words_of = [](const Instruction& instruction) {
    std::vector<uint32_t> words;
    encode(instruction, 32, words);
    return words;
  };
  EXPECT_EQ(words_of({Opcode::v_add_f32, vgpr(1), {sgpr(2), vgpr(3)}}), llvm_assemble("v_add_f32_e32 v1, s2, v3", 32));
  EXPECT_EQ(words_of({Opcode::v_add_f32, vgpr(1), {vgpr(3), sgpr(2)}}), llvm_assemble("v_add_f32_e64 v1, v3, s2", 32));
  const auto refuses = [&](const Instruction& instruction, const char* cause) {
    EXPECT_THAT([&] { words_of(instruction); }, testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  };
  refuses({Opcode::v_fma_f32, vgpr(0), {sgpr(0), sgpr(1), literal(99)}}, "constant bus");
  refuses({Opcode::v_lshlrev_b64, vgpr(0), {sgpr(0), sgpr(2)}}, "constant bus");
  refuses({Opcode::s_add_u32, sgpr(0), {literal(98), literal(99)}}, "two different literals");
  refuses({Opcode::s_mov_b64, sgpr(1), {sgpr(2)}}, "aligned");
  refuses({.opcode = Opcode::global_load_dword, .destination = vgpr(0), .sources = {vgpr(2)}, .immediate = 2048},
          "out of range");
}

}  // namespace
}  // namespace tachylite::amd
