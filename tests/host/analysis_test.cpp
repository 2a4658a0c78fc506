#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "compiler/analysis/affine.h"
#include "compiler/backends/host/vectorize.h"
#include "compiler/ir/rewrite.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"

namespace tachylite::analysis {
namespace {

using Verdicts = std::map<std::string, std::string>;

std::unique_ptr<ir::Shader> kernel_of(const std::string& body, const std::string& head = "") {
  auto shader = ir::parse(head + R"(
    func @main() {
      %0 = const u32 0
      %1 = const u32 1
      %4 = const u32 4
      %24 = const u32 24
      %2 = invocation_index u32
      %3 = kernel_argument u64 index=2
      %5 = u2u u32 %3
    )" + body + "\n return\n}");
  ir::validate(*shader, "parsing");
  return shader;
}

/// What the analyses say of each named value. %2 is the lane's index, and %5 is uniform.
Verdicts verdicts(const std::string& body, const compiler::CompilerOptions& options = {},
                  const std::string& head = "") {
  const auto shader = kernel_of(body, head);
  const Divergence divergence(*shader, options);
  const Affine affine(*shader, divergence, options.subgroup_size);
  Verdicts found;
  const auto judge = [&](const ir::Value* value) {
    const std::string name = value->id() < shader->value_names.size() ? shader->value_names[value->id()] : "";
    if (name.empty() || std::isdigit(name[0]) != 0) return;
    const LanePattern& pattern = affine[*value];
    const std::string stride = (pattern.is_exact() ? "stride " : "likely ") + std::to_string(pattern.stride);
    found[name] = !divergence.is_divergent(*value) ? "uniform" : pattern.is_unknown() ? "varying" : stride;
  };
  ir::for_each_instruction(*shader, [&](const ir::Instruction& instruction) {
    std::ranges::for_each(instruction.results(), judge);
    for (const ir::Region* region : instruction.regions()) std::ranges::for_each(region->parameters(), judge);
  });
  return found;
}

TEST(Affine, RowsOfAWorkgroupAreAffineWhateverThePitch) {
  EXPECT_EQ(verdicts(R"(
      %x = urem %2, %24
      %y = udiv %2, %24
      %row = imul %y, %5
      %texel = iadd %row, %x
      %bytes = imul %texel, %4
      %clamped = umin %x, %5
      %narrow = urem %2, %4
      %scaled = imul %2, %5)"),
            (Verdicts{{"x", "stride 1"},
                      {"y", "stride 0"},
                      {"row", "stride 0"},
                      {"texel", "stride 1"},
                      {"bytes", "stride 4"},
                      {"clamped", "likely 1"},
                      {"narrow", "varying"},
                      {"scaled", "varying"}}));
}

TEST(Affine, AnUnalignedStartMayCrossARow) {
  EXPECT_EQ(verdicts("%next = iadd %2, %1\n %y = udiv %next, %24"),
            (Verdicts{{"next", "stride 1"}, {"y", "likely 0"}}));
}

TEST(Affine, ASignedFieldOfTheLaneNumberWraps) {
  EXPECT_EQ(verdicts("%29 = const u32 29\n %30 = ishl %2, %29\n %unsigned = ushr %30, %29\n %signed = ishr %30, %29"),
            (Verdicts{{"unsigned", "stride 1"}, {"signed", "varying"}}));
}

TEST(Divergence, WhatLeavesALoopAtDifferentTimesDiverges) {
  EXPECT_EQ(verdicts(R"(
      %last = loop ^0 u32 %0, %2 (%turn, %index) {
        %6 = ult %index, %5
        if ^1 %6 {
          exit ^1
        } else {
          exit ^0 %turn
        }
        %7 = iadd %turn, %1
        %8 = iadd %index, %24
        continue ^0 %7, %8
      })"),
            (Verdicts{{"last", "varying"}, {"turn", "uniform"}, {"index", "stride 1"}}));
}

TEST(Divergence, ADivergentContinueMixesTheParameters) {
  EXPECT_EQ(verdicts(R"(
      loop ^0 %0 (%sum) {
        %6 = ult %5, %sum
        if ^1 %6 {
          exit ^0
        } else {
          exit ^1
        }
        %7 = ult %2, %4
        if ^2 %7 {
          continue ^0 %24
        } else {
          exit ^2
        }
        continue ^0 %4
      })"),
            (Verdicts{{"sum", "varying"}}));
}

TEST(Divergence, SubgroupResultsAreUniformOnlyWhereSubgroupsRunAlone) {
  const std::string body = "%total = reduce u32 %2 operation=iadd";
  EXPECT_EQ(verdicts(body), (Verdicts{{"total", "uniform"}}));
  EXPECT_EQ(verdicts(body, {.divergence = {.subgroups_run_alone = false}}), (Verdicts{{"total", "stride 0"}}));
}

TEST(Divergence, TheTargetsAssumptionsDecideInputs) {
  const auto is_divergent = [](const std::string& stage, const std::string& load,
                               compiler::DivergenceAssumptions assumed) {
    return verdicts("%x = " + load, {.divergence = assumed}, "shader " + stage).at("x") != "uniform";
  };
  const std::string patch = "load_builtin u32 builtin=primitive_id";
  EXPECT_TRUE(is_divergent("fragment", "load_input f32 location=0", {}));
  EXPECT_FALSE(is_divergent("fragment", "load_input f32 location=0", {.one_primitive = true}));
  EXPECT_TRUE(is_divergent("vertex", "load_input f32 location=0", {.one_primitive = true}));
  EXPECT_FALSE(is_divergent("vertex", "load_builtin u32 builtin=view_index", {.view_index_uniform = true}));
  EXPECT_TRUE(is_divergent("vertex", "load_builtin u32 builtin=view_index", {.view_index_uniform = false}));
  EXPECT_FALSE(is_divergent("tess_control", patch, {.one_patch_in_control = true}));
  EXPECT_TRUE(is_divergent("tess_evaluation", patch, {.one_patch_in_control = true}));
  EXPECT_FALSE(is_divergent("tess_evaluation", patch, {.one_patch_in_evaluation = true}));
}

TEST(Vectorizer, UniformValuesStayScalarAndRowsBecomeOneAccess) {
  const auto shader = kernel_of(R"(
      %6 = ult %5, %24
      if ^0 %6 {
        %7 = imul %2, %4
        %8 = load_buffer u32 %3, %7, %5
        store_buffer %3, %7, %5, %8
        exit ^0
      } else {
        exit ^0
      })",
                                "shader kernel invocation_count=64");
  const host::VectorKernel kernel = host::vectorize(*shader, {});
  int vector_steps = 0;
  for (const auto& block : kernel.blocks) {
    for (const host::Step& step : block) {
      if (!kernel[step.results[0]].is_vector && !kernel[step.sources[0]].is_vector) continue;
      ++vector_steps;
      EXPECT_EQ(step.address.stride, 4u);
      EXPECT_FALSE(kernel[step.address.offset].is_vector);
      EXPECT_EQ(step.address.mask, host::Reg::none);
    }
  }
  EXPECT_EQ(vector_steps, 2 * static_cast<int>(kernel.batch_subgroups));
}

TEST(Vectorizer, RefusesMemoryWhoseSizeWouldWrapRound) {
  const auto scratch = kernel_of("store_scratch %2, %2", "shader kernel scratch_bytes=536870912");
  EXPECT_THROW(host::vectorize(*scratch, {}), Error);
  const auto shared = kernel_of("store_shared %2, %2", "shader kernel shared_bytes=4294967000");
  EXPECT_THROW(host::vectorize(*shared, {}), Error);
}

}  // namespace
}  // namespace tachylite::analysis
