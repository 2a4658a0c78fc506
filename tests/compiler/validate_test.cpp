#include "compiler/ir/validate.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "compiler/ir/text.h"

namespace tachylite::ir {
namespace {

std::unique_ptr<Shader> with_body(std::string_view body) {
  return parse(fmt::format(R"(var @pair: function {{u32, f32}}
var @array: function [u32 * 2]
func @f(%u: u32, %w: u64, %f: f32, %v: f32x2, %c: bool) {{
%pair = deref_var @pair
%array = deref_var @array
%word = deref_array %array, %u
{}
}}
func @g(%u: u32) -> u32 {{
return %u
}})",
                           body));
}

std::string violation_in(std::string_view body, Scoping scoping = Scoping::strict) {
  return find_violation(*with_body(body), scoping).value_or(Violation{nullptr, "none"}).message;
}

TEST(Validator, ChecksEachOperationsTypes) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"%0 = iadd %u, %u", "none"},
      {"%0 = iadd %u", "iadd has 1 operands, not 2"},
      {"%0 = iadd %u, %w", "iadd needs a u32 as its source, not a u64"},
      {"%0 = fadd %u, %u", "fadd cannot have a u32 as its source"},
      {"%0 = select %c, %v, %v", "select needs a boolx2 as its source, not a bool"},
      {"%0 = bitcast f64 %u", "bitcast cannot convert a u32 to a f64"},
      {"%0 = f2u u32 %v", "f2u cannot convert a f32x2 to a u32"},
      {"%0 = vec %u, %f", "vec needs a u32 as its component, not a f32"},
      {"%0 = extract %v index=2", "extract reads component 2 of a f32x2"},
      {"%0 = deref_array %array, %w", "deref_array needs a u32 as its index, not a u64"},
      {"%0 = deref_cast u64 %word", "deref_cast cannot have a u64 as its result"},
      {"store_deref %word, %f", "store_deref needs a u32 as its value, not a f32"},
      {"store_deref %u, %u", "store_deref cannot have a u32 as its reference"},
      {"copy_deref %pair, %array", "copy_deref copies a [u32 * 2] to a {u32, f32}"},
      {"%0 = atomic_deref u32", "atomic_deref has no reference"},
      {"%0 = atomic_deref u32 %word, %u atomic=compare_exchange", "atomic_deref has 2 operands, not 3"},
      {"%0 = atomic_shared u32 %u, %u atomic=fadd", "atomic_shared cannot have a u32 as its result"},
      {"%0 = atomic_buffer u32 %w", "atomic_buffer has 1 operands, not 4"},
      {"%0 = atomic_shared u32 %u, %u atomic=99", "atomic_shared has no atomic numbered 99"},
      {"%0 = load_buffer u32 %u, %u, %u", "load_buffer needs a u64 as its base, not a u32"},
      {"store_shared %u, %c", "store_shared cannot have a bool as its data"},
      {"%0 = load_interpolated f32 sampling=at_sample", "load_interpolated has 0 operands, not 1"},
      {"store_output %v location=31 component=2", "none"},
      {"store_output %v component=3", "store_output names component 4 of location 0, which does not exist"},
      {"%0 = load_input u32 location=32", "load_input names component 0 of location 32, which does not exist"},
      {"%0 = load_builtin u32 builtin=launch_id", "load_builtin needs a u32x3 as its result, not a u32"},
      {"store_builtin %v builtin=position", "store_builtin needs a f32x4 as its value, not a f32x2"},
      {"store_builtin %u builtin=layer location=63",
       "store_builtin names component 0 of location 63, which does not exist"},
      {"%0 = iadd %u, %u operands=7", "iadd cannot have the attribute operands"},
      {"%0 = iadd %u, %u operation=iadd", "iadd cannot have the attribute operation"},
      {"%0 = invocation_index u32 area=outgoing", "invocation_index cannot have the attribute area"},
      {"%0 = image_sample f32x4 %w, %w, %v dimension=d2 operands=7", "none"},
      {"%0 = image_sample f32x4 %w, %v dimension=d2 operands=5", "image_sample has no sampler"},
      {"%0 = image_sample f32x4 %w, %w dimension=d2 operands=7", "image_sample has 2 operands, not 3"},
      {"%0 = image_sample f32x4 %w, %w, %v dimension=d3 operands=7",
       "image_sample cannot have a f32x2 as its coordinate"},
      {"%0 = reduce f32 %f operation=iadd", "reduce cannot combine a f32 with iadd"},
      {"%0 = reduce u32 %u operation=iadd cluster=3", "reduce has clusters of 3, which is no power of two"},
      {"%0 = shuffle u32 %u, %w", "shuffle needs a u32 as its lane, not a u64"},
      {"%0 = ballot u32 %c", "ballot needs a u64 as its result, not a u32"},
      {"%0 = kernel_argument u64 index=6", "kernel_argument names no argument"},
  };
  for (const auto& [line, message] : cases) EXPECT_EQ(violation_in(std::string(line) + "\nreturn"), message) << line;
}

TEST(Validator, ChecksTheShadersCounts) {
  const auto violation = [](std::string_view field) {
    const std::unique_ptr<Shader> shader = parse(fmt::format("shader vertex {}\nfunc @f() {{\nreturn\n}}", field));
    return find_violation(*shader).value_or(Violation{nullptr, "none"}).message;
  };
  EXPECT_EQ(violation("clip_distance_count=8"), "none");
  EXPECT_EQ(violation("clip_distance_count=9"), "the shader has clip_distance_count=9, outside 0 to 8");
  EXPECT_EQ(violation("geometry_invocations=0"), "the shader has geometry_invocations=0, outside 1 to 32");
}

TEST(Validator, ChecksTerminatorsJumpsAndCalls) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"", "function @f has a body that does not end in a terminator"},
      {"return\nreturn", "return is not last in its region"},
      {"return %u", "return has 1 values, not 0"},
      {"block ^0 {\n}\nreturn", "block has a body that does not end in a terminator"},
      {"if ^0 %u {\nexit ^0\n} else {\nexit ^0\n}\nreturn", "if needs a bool as its condition, not a u32"},
      {"block ^0 {\nexit ^0\n}\nexit ^0", "exit names no construct that encloses it"},
      {"block ^0 {\ncontinue ^0\n}\nreturn", "continue names a construct that is not a loop"},
      {"%0 = block ^0 u32 {\nexit ^0 %f\n}\nreturn", "exit has a f32 among its values, in place of a u32"},
      {"loop ^0 %u (%i) {\ncontinue ^0\n}\nreturn", "continue has 0 values, not 1"},
      {"%0 = call @g u32 %f\nreturn", "call has a f32 among its arguments, in place of a u32"},
      {"call @g %u\nreturn", "call has 0 results, not 1"},
      {"call @f %u, %w, %f, %v, %c\nreturn", "the shader has a function that calls itself"},
  };
  for (const auto& [body, message] : cases) EXPECT_EQ(violation_in(body), message) << body;
}

TEST(Validator, LetsAValueOutliveItsConstructOnlyWithOpenScoping) {
  constexpr std::string_view kBody = "block ^0 {\n%0 = mov %u\nexit ^0\n}\n%1 = iadd %u, %0\nreturn";
  EXPECT_EQ(violation_in(kBody), "iadd cannot see the definition of its operand 1");
  EXPECT_EQ(violation_in(kBody, Scoping::open), "none");
}

TEST(Validator, FindsWhatAPassLeftDangling) {
  const std::unique_ptr<Shader> lost_value = with_body("return");
  lost_value->entry().body->first()->next()->remove();
  EXPECT_EQ(find_violation(*lost_value)->message, "deref_array cannot see the definition of its operand 0");

  const std::unique_ptr<Shader> lost_variable = with_body("return");
  lost_variable->variables.pop_back();
  EXPECT_EQ(find_violation(*lost_variable)->message, "deref_var names no variable of the shader");
}

TEST(Validator, MarksTheFaultInThePrintedShader) {
  try {
    validate(*with_body("%0 = iadd %u\nreturn"), "a_pass");
    FAIL();
  } catch (const Error& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "after a_pass", error.what());
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "  %0 = iadd %u\n  ; ^^^ iadd has 1 operands, not 2\n", error.what());
  }
}

}  // namespace
}  // namespace tachylite::ir
