#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "compiler/spirv/limits.h"
#include "tests/spirv/modules.h"
#include "tests/spirv/shaders/shaders.h"

namespace tachylite::spirv_test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

const compiler::ShaderSource kCorpus[] = {{shaders::kLanesComp},
                                          {shaders::kMatricesComp},
                                          {shaders::kTablesComp},
                                          {shaders::kClippedVert, ir::Stage::vertex},
                                          {shaders::kTexturedFrag, ir::Stage::fragment}};

std::string repeated(uint32_t count, fmt::format_string<uint32_t&, uint32_t> pattern) {
  std::string text;
  for (uint32_t index = 0; index < count; ++index) text += fmt::format(pattern, index, index + 1);
  return text;
}

TEST(BadInput, EveryTruncationIsRefused) {
  for (compiler::ShaderSource source : kCorpus) {
    ASSERT_EQ(refusal(source), "");
    while (!source.words.empty()) {
      source.words = source.words.first(source.words.size() - 1);
      ASSERT_NE(refusal(source), "") << source.words.size();
    }
  }
}

// Small changes to ids and literals get deepest, so most mutations are of that kind.
void mutate(Words& words, std::mt19937& random) {
  uint32_t& word = words[random() % words.size()];
  switch (random() % 5) {
    case 0: word ^= 1u << random() % 32; break;
    case 1: word += random() % 7 - 3; break;
    case 2: word = random() % 3 == 0 ? UINT32_MAX >> random() % 32 : random() % words[3]; break;
    default: word = words[random() % words.size()];
  }
}

TEST(BadInput, MutantsAreCompiledOrRefused) {
  std::mt19937 random(1 + testing::GTEST_FLAG(random_seed));
  int compiled = 0;
  int refused = 0;
  for (compiler::ShaderSource source : kCorpus) {
    const Words original(source.words.begin(), source.words.end());
    for (int round = 0; round < 2000; ++round) {
      Words words = original;
      for (int count = round % 3; count >= 0; --count) mutate(words, random);
      source.words = words;
      ++(refusal(source).empty() ? compiled : refused);
    }
  }
  EXPECT_GT(compiled, 500);
  EXPECT_GT(refused, 500);
}

TEST(BadInput, TheMessageNamesTheInstructionAndItsPosition) {
  EXPECT_THAT(refusal({.body = "%sum = OpFAdd %f32 %1 %2"}), ContainsRegex("^OpFAdd at word [0-9]+: "));
  EXPECT_THAT(refusal({.body = "OpBeginInvocationInterlockEXT"}),
              ContainsRegex("^OpBeginInvocationInterlockEXT at word [0-9]+: it is not supported"));
  EXPECT_THAT(refusal({.body = "OpKill\n%after = OpLabel"}), ContainsRegex("^OpKill .*fragment"));
  EXPECT_THAT(refusal({std::span(shaders::kLanesComp).first(6)}), HasSubstr("OpCapability at word 5"));
  EXPECT_THAT(refusal({shaders::kLanesComp, ir::Stage::compute, "other"}), HasSubstr("it has GLCompute 'main'"));
}

TEST(BadInput, ADefinitionMustDominateItsUses) {
  EXPECT_THAT(refusal({.body = R"(
      %same = OpIEqual %bool %1 %1
      OpSelectionMerge %merge None
      OpBranchConditional %same %side %merge
      %side = OpLabel
      %x = in 0
      OpBranch %merge
      %merge = OpLabel
      out 0 %x)"}),
              HasSubstr("does not dominate"));
}

TEST(BadInput, ALoopHasOneEntry) {
  EXPECT_THAT(refusal({.body = R"(
      %same = OpIEqual %bool %1 %1
      OpBranchConditional %same %first %second
      %first = OpLabel
      OpBranch %second
      %second = OpLabel
      OpBranchConditional %same %first %end
      %end = OpLabel)"}),
              HasSubstr("not the header of a loop"));
}

TEST(BadInput, RecursionIsRefused) {
  EXPECT_THAT(refusal({.body = "%call = OpFunctionCall %void %main"}), HasSubstr("calls itself"));
}

Program nested_selections(uint32_t depth) {
  return {.body = "%x = in 0\n%c = OpIEqual %bool %x %1\nOpBranch %h0\n" +
                  repeated(depth,
                           "%h{0} = OpLabel\nOpSelectionMerge %m{1} None\nOpBranchConditional %c %h{1} %m{1}\n"
                           "%m{1} = OpLabel\nOpBranch %m{0}\n") +
                  fmt::format("%h{0} = OpLabel\nout 0 %9\nOpBranch %m{0}\n%m0 = OpLabel", depth)};
}

TEST(Limits, NestingWorksUpToItsLimit) {
  EXPECT_EQ(run(nested_selections(spirv::kMaxNesting), {1}), Words{9});
  EXPECT_THAT(refusal(nested_selections(20 * spirv::kMaxNesting)), HasSubstr("nests more than"));
}

TEST(Limits, DeepTypesAndCallsAreRefused) {
  EXPECT_THAT(refusal({.declarations = "%t0 = OpTypeStruct\n" + repeated(300, "%t{1} = OpTypeStruct %t{0}\n")}),
              HasSubstr("types nest"));
  EXPECT_THAT(refusal({.body = "%call = OpFunctionCall %void %g0",
                       .functions = repeated(300,
                                             "%g{0} = OpFunction %void None %action\n%l{0} = OpLabel\n"
                                             "%c{0} = OpFunctionCall %void %g{1}\nOpReturn\nOpFunctionEnd\n") +
                                    "%g300 = OpFunction %void None %action\n%l = OpLabel\nOpReturn\nOpFunctionEnd"}),
              HasSubstr("calls nest"));
}

TEST(Limits, ASmallModuleCannotAskForAHugeShader) {
  const std::string doubling = "%t0 = OpTypeStruct %u32\n" + repeated(60, "%t{1} = OpTypeStruct %t{0} %t{0}\n");
  EXPECT_THAT(refusal({.declarations = doubling + "%pointer = OpTypePointer Function %t60",
                       .body = "%variable = OpVariable %pointer Function"}),
              HasSubstr("more than 1048576 parts"));
  EXPECT_THAT(refusal({.declarations = doubling + "%zeros = OpConstantNull %t14",
                       .body = repeated(1000, "%copy{0} = OpCompositeInsert %t14 %zeros %zeros\n")}),
              HasSubstr("expands to more than"));
}

TEST(Limits, TheIdBoundIsChecked) {
  Words words = assemble({});
  words[3] = UINT32_MAX;
  EXPECT_THAT(refusal({words}), HasSubstr("id bound"));
}

}  // namespace
}  // namespace tachylite::spirv_test
