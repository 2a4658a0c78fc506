#include "compiler/spirv/read.h"

#include <gtest/gtest.h>

#include <bit>

#include "tests/spirv/modules.h"
#include "tests/spirv/shaders/shaders.h"

namespace tachylite::spirv_test {
namespace {

Words floats(std::initializer_list<float> numbers) {
  Words words;
  for (const float number : numbers) words.push_back(std::bit_cast<uint32_t>(number));
  return words;
}

TEST(ControlFlow, PhisOfALoopSwapTogether) {
  const Program fibonacci{.body = R"(
      %count = in 0
      OpBranch %header
      %header = OpLabel
      %a = OpPhi %u32 %0 %entry %b %header
      %b = OpPhi %u32 %1 %entry %sum %header
      %i = OpPhi %u32 %0 %entry %next %header
      %sum = OpIAdd %u32 %a %b
      %next = OpIAdd %u32 %i %1
      %again = OpULessThan %bool %i %count
      OpLoopMerge %merge %header None
      OpBranchConditional %again %header %merge
      %merge = OpLabel
      out 0 %a)"};
  EXPECT_EQ(run(fibonacci, {0}), Words{0});
  EXPECT_EQ(run(fibonacci, {10}), Words{55});
}

TEST(ControlFlow, CasesFallThroughInAnyOrderOfBlocks) {
  const Program program{.body = R"(
      %narrow = in 0
      %selector = OpUConvert %u64 %narrow
      OpSelectionMerge %merge None
      OpSwitch %selector %default 1 %first 4294967298 %merge 2 %last 3 %last 4 %merge
      %last = OpLabel
      %before_last = OpPhi %u32 %0 %entry %after_default %default
      %after_last = OpIAdd %u32 %before_last %1
      OpBranch %merge
      %default = OpLabel
      %before_default = OpPhi %u32 %0 %entry %4 %first
      %after_default = OpIAdd %u32 %before_default %2
      OpBranch %last
      %first = OpLabel
      OpBranch %default
      %merge = OpLabel
      %result = OpPhi %u32 %9 %entry %after_last %last
      out 0 %result)"};
  for (const auto& [selector, result] : {std::pair{1u, 7u}, {2, 1}, {3, 1}, {4, 9}, {5, 3}}) {
    EXPECT_EQ(run(program, {selector}), Words{result}) << selector;
  }
}

TEST(ControlFlow, AValueOutlivesASelectionWhoseOtherSideReturns) {
  const Program program{.body = R"(
      %x = in 0
      %small = OpULessThan %bool %x %5
      OpSelectionMerge %merge None
      OpBranchConditional %small %stay %leave
      %stay = OpLabel
      %double = OpIAdd %u32 %x %x
      OpBranch %merge
      %leave = OpLabel
      OpReturn
      %merge = OpLabel
      out 0 %double)"};
  EXPECT_EQ(run(program, {3}), Words{6});
  EXPECT_EQ(run(program, {7}), Words{7});
}

TEST(ControlFlow, UnreachableMergesAndContinueTargetsAreLeftOut) {
  const Program program{.body = R"(
      OpBranch %header
      %header = OpLabel
      OpLoopMerge %merge %continue None
      OpBranch %body
      %body = OpLabel
      out 0 %1
      OpReturn
      %continue = OpLabel
      OpBranch %header
      %merge = OpLabel
      out 0 %2)"};
  EXPECT_EQ(run(program, {0}), Words{1});
}

TEST(ControlFlow, LanesMeetAtTheMergeBlock) {
  EXPECT_EQ(run({shaders::kLanesComp}, Words(8)),
            (Words{288303, 288302, 288311, 288310, 288327, 288326, 288235, 288234}));
}

TEST(Constants, AreSpecialisedBeforeTypesAndSizesUseThem) {
  const Words words = assemble({.modes = "OpExecutionModeId %main LocalSizeId %size %1 %1",
                                .annotations = R"(
      OpDecorate %size SpecId 7
      OpDecorate %flag SpecId 8)",
                                .declarations = R"(
      %size = OpSpecConstant %u32 1
      %flag = OpSpecConstantFalse %bool
      %double = OpSpecConstantOp %u32 IMul %size %2
      %array = OpTypeArray %u32 %double
      %zeros = OpConstantNull %array
      %chosen = OpSpecConstantOp %u32 Select %flag %8 %9
      %changed = OpSpecConstantOp %array CompositeInsert %chosen %zeros 1
      %read = OpSpecConstantOp %u32 CompositeExtract %changed 1)",
                                .body = "out 0 %double\nout 1 %read"});
  EXPECT_EQ(run({words}, Words(2)), (Words{2, 9}));
  const compiler::ShaderSource specialized{.words = words, .specialization = {{7, 3}, {8, 0x100}}};
  EXPECT_EQ(run(specialized, Words(2)), (Words{6, 8}));
  EXPECT_EQ(spirv::read(specialized)->info.workgroup_size[0], 3);
}

TEST(Constants, TheWorkgroupSizeBuiltInOverridesTheModeThroughAGroup) {
  const Words words = assemble({.annotations = R"(
      OpDecorate %group BuiltIn WorkgroupSize
      %group = OpDecorationGroup
      OpGroupDecorate %group %size)",
                                .declarations = R"(
      %u32x3 = OpTypeVector %u32 3
      %size = OpConstantComposite %u32x3 %4 %3 %2)"});
  EXPECT_EQ(spirv::read({words})->info.workgroup_size, (std::array<uint32_t, 3>{4, 3, 2}));
}

TEST(Memory, MatricesFollowTheirMembersLayout) {
  const Words inputs = floats({1, 2, 3, 4, 5, 6, 1, 2, 3, 4});
  Words buffer = inputs;
  buffer.resize(inputs.size() + 8);
  const Words results = run({shaders::kMatricesComp}, buffer);
  EXPECT_EQ(Words(results.begin() + 10, results.end()), floats({21, 65, 6, -2, 1.5, -2, 0, 4 + 11}));
}

TEST(Memory, AnAlignmentOfZeroIsUnknown) {
  EXPECT_EQ(run({.body = "%word = OpAccessChain %word_pointer %buffer %0 %0\nOpStore %word %7 Aligned 0"}, {0}),
            Words{7});
}

TEST(Memory, LargeCompositesAreValues) {
  EXPECT_EQ(run({shaders::kTablesComp}, {33, 0, 0, 0, 0}), (Words{33, 1089, 33, 34, 15}));
}

TEST(Memory, ALargeLoadIsNotChangedByALaterStore) {
  const Program program{.declarations = R"(
      %length = OpConstant %u32 100
      %array = OpTypeArray %u32 %length
      %zeros = OpConstantNull %array
      %array_pointer = OpTypePointer Function %array
      %element_pointer = OpTypePointer Function %u32)",
                        .body = R"(
      %variable = OpVariable %array_pointer Function %zeros
      %element = OpAccessChain %element_pointer %variable %7
      OpStore %element %4
      %loaded = OpLoad %array %variable
      OpStore %element %5
      %old = OpCompositeExtract %u32 %loaded 7
      out 0 %old)"};
  EXPECT_EQ(run(program, {0}), Words{4});
}

TEST(Memory, VariablePointersPassThroughSelectsAndCalls) {
  const Program program{.declarations = "%step = OpTypeFunction %word_pointer %word_pointer",
                        .body = R"(
      %x = in 0
      %is_zero = OpIEqual %bool %x %0
      %low = OpAccessChain %word_pointer %buffer %0 %1
      %high = OpAccessChain %word_pointer %buffer %0 %3
      %chosen = OpSelect %word_pointer %is_zero %low %high
      %after = OpFunctionCall %word_pointer %next %chosen
      OpStore %after %9
      %distance = OpPtrDiff %u32 %after %low
      out 0 %distance)",
                        .functions = R"(
      %next = OpFunction %word_pointer None %step
      %given = OpFunctionParameter %word_pointer
      %start = OpLabel
      %moved = OpPtrAccessChain %word_pointer %given %1
      OpReturnValue %moved
      OpFunctionEnd)"};
  EXPECT_EQ(run(program, {0, 0, 0, 0, 0}), (Words{1, 0, 9, 0, 0}));
  EXPECT_EQ(run(program, {1, 0, 0, 0, 0}), (Words{3, 0, 0, 0, 9}));
}

/// Runs instructions that make %result from the words %a, %b and %c, which are also the floats %x and %y.
uint32_t compute(const std::string& code, Words operands, const std::string& annotations = {}) {
  operands.resize(3);
  const Program program{.annotations = annotations,
                        .declarations = "%f16 = OpTypeFloat 16\n%f32x2 = OpTypeVector %f32 2",
                        .body = "%a = in 0\n%b = in 1\n%c = in 2\n%x = OpBitcast %f32 %a\n%y = OpBitcast %f32 %b\n" +
                                code + "\nout 0 %result"};
  return run(program, operands).front();
}

Words compute_float(const std::string& instruction, std::initializer_list<float> operands) {
  return {compute("%float = " + instruction + "\n%result = OpBitcast %u32 %float", floats(operands))};
}

TEST(Arithmetic, RemaindersTakeTheSignsThatTheSpecificationGives) {
  EXPECT_EQ(compute("%result = OpSRem %u32 %a %b", {-7u, 3}), -1u);
  EXPECT_EQ(compute("%result = OpSMod %u32 %a %b", {-7u, 3}), 2);
  EXPECT_EQ(compute("%result = OpSMod %u32 %a %b", {7, -3u}), -2u);
  EXPECT_EQ(compute("%result = OpSMod %u32 %a %b", {6, -3u}), 0);
  EXPECT_EQ(compute_float("OpFRem %f32 %x %y", {-7, 4}), floats({-3}));
  EXPECT_EQ(compute_float("OpFMod %f32 %x %y", {-7, 4}), floats({1}));
}

TEST(Arithmetic, BitFieldsMayBeEmptyOrWhole) {
  EXPECT_EQ(compute("%result = OpBitFieldSExtract %u32 %a %b %c", {0xf80, 4, 8}), -8u);
  EXPECT_EQ(compute("%result = OpBitFieldSExtract %u32 %a %b %c", {~0u, 32, 0}), 0);
  EXPECT_EQ(compute("%result = OpBitFieldUExtract %u32 %a %b %c", {0x87654321, 0, 32}), 0x87654321);
  EXPECT_EQ(compute("%result = OpBitFieldInsert %u32 %a %5 %b %c", {0xffff, 4, 8}), 0xf05f);
  EXPECT_EQ(compute("%result = OpBitFieldInsert %u32 %a %5 %b %c", {0xffff, 4, 0}), 0xffff);
}

TEST(Arithmetic, PackedDotProductsExtendEachSideByItsOwnSign) {
  EXPECT_EQ(compute("%result = OpSUDot %u32 %a %b PackedVectorFormat4x8Bit", {0x02ff, 0x03ff}), -249u);
  EXPECT_EQ(compute("%result = OpUDotAccSat %u32 %a %b %c PackedVectorFormat4x8Bit", {0xff, 0xff, -9u}), ~0u);
}

TEST(Arithmetic, UnorderedComparisonsHoldForNaNs) {
  const auto holds = [](const std::string& opcode, float x, float y) {
    return compute("%truth = " + opcode + " %bool %x %y\n%result = OpSelect %u32 %truth %1 %0", floats({x, y})) == 1;
  };
  const float nan = std::numeric_limits<float>::quiet_NaN();
  for (const std::string relation : {"Equal", "NotEqual", "LessThan", "GreaterThanEqual"}) {
    EXPECT_TRUE(holds("OpFUnord" + relation, nan, 1)) << relation;
    EXPECT_FALSE(holds("OpFOrd" + relation, nan, 1)) << relation;
    EXPECT_EQ(holds("OpFUnord" + relation, 1, 2), relation == "NotEqual" || relation == "LessThan") << relation;
  }
  EXPECT_EQ(compute_float("OpExtInst %f32 %glsl NMin %x %y", {3, nan}), floats({3}));
}

TEST(Arithmetic, NarrowingRoundsAsItIsDecorated) {
  const auto towards_zero = [](float x) {
    return Words{compute("%half = OpFConvert %f16 %x\n%back = OpFConvert %f32 %half\n%result = OpBitcast %u32 %back",
                         floats({x}), "OpDecorate %half FPRoundingMode RTZ")};
  };
  EXPECT_EQ(towards_zero(-2051.5), floats({-2050}));
  EXPECT_EQ(towards_zero(1e9), floats({65504}));
  EXPECT_EQ(compute_float("OpQuantizeToF16 %f32 %x", {2051.5}), floats({2052}));
  EXPECT_EQ(compute_float("OpQuantizeToF16 %f32 %x", {-1e-5}), floats({-0.0}));
}

TEST(Arithmetic, PackingClampsAndRounds) {
  const std::string pack = "%pair = OpCompositeConstruct %f32x2 %x %y\n%result = OpExtInst %u32 %glsl ";
  EXPECT_EQ(compute(pack + "PackSnorm2x16 %pair", floats({-3, 0.25})), 0x20008001);
  EXPECT_EQ(compute(pack + "PackHalf2x16 %pair", floats({1, -2})), 0xc0003c00);
}

TEST(Interface, DeclarationsReachTheShadersInfo) {
  const ir::ShaderInfo vertex = spirv::read({shaders::kClippedVert, ir::Stage::vertex})->info;
  EXPECT_EQ(vertex.clip_distance_count, 2);
  EXPECT_EQ(vertex.cull_distance_count, 0);
  EXPECT_TRUE(spirv::read({shaders::kTexturedFrag, ir::Stage::fragment})->info.sample_shading);
}

TEST(Debug, LinesAreKeptWhateverTheLanguage) {
  for (const std::string language : {"10", "11", "99"}) {
    const Words words = assemble({.annotations = "%file = OpString \"a.slang\"\nOpSource !" + language + " 1",
                                  .body = "OpLine %file 12 1\nout 0 %1"});
    const auto shader = spirv::read({words});
    const ir::SourceLocation location = shader->entry().body->last()->previous()->location;
    EXPECT_EQ(location.line, 12);
    EXPECT_EQ(shader->source_files.at(location.file - 1), "a.slang");
  }
}

}  // namespace
}  // namespace tachylite::spirv_test
