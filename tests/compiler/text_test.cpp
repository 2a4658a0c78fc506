// The printer and the parser.
#include "compiler/ir/text.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/validate.h"

namespace tachylite::ir {
namespace {

constexpr std::string_view kEverything = R"(shader fragment workgroup_size=4,2,1 early_fragment_tests shared_bytes=16
data 1, 0xdeadbeef
var @block: storage_buffer {(f32x4 stride 16) offset=0, [u32 stride 4] offset=64} set=0 binding=1
var @table: global [f32 * 3] = 0x3f800000, 0, 7
var @cleared: shared [[bool * 2] * 2] = 0
var @textures: resource [sampled_image * 4] set=1 binding=0
var @pointer: function ref<shared {}>
var @colour: input f16x3 location=2 interpolation=flat

func @main() {
  %0 = deref_var @block
  %1 = deref_member %0 index=1
  %count = deref_length u32 %1
  %2, %3 = call @later u32, f64x2 %count
  %4 = deref_array %1, %2 non_uniform
  %5 = atomic_deref u32 %4, %2, %count coherent atomic=compare_exchange
  %6 = load_builtin f32x4 builtin=frag_coord
  %7 = reduce f32x4 %6 operation=fmin cluster=4
  return
}

func @later(%n: u32) -> u32, f64x2 {
  %0 = const f64x2 -0, 1e+300
  %1 = const f32x3 0.1, 0x7f800000, 1e-45
  %2 = const boolx2 true, false
  %3 = const u64 0xffffffffffffffff
  %4 = loop ^0 u32 %n (%i) {
    %5 = ieq %i, %n
    if ^1 %5 {
      exit ^0 %i
    } else {
      exit ^1
    }
    continue ^0 %n
  }
  return %4, %0
}
)";

std::string error_of(std::string_view text) {
  try {
    parse(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Text, PrintsWhatItParsed) {
  const std::unique_ptr<Shader> shader = parse(kEverything);
  EXPECT_FALSE(find_violation(*shader));
  EXPECT_EQ(print(*shader), kEverything);
}

TEST(Text, ReadsTheSameWithCrlfAByteOrderMarkAndComments) {
  std::string text = "\xef\xbb\xbf; caf\xc3\xa9\r\n\r\n";
  for (const char c : kEverything) text += c == '\n' ? " \t; a comment\r\n\r\n" : std::string(1, c);
  EXPECT_EQ(print(*parse(text)), kEverything);
  EXPECT_EQ(print(*parse(kEverything.substr(0, kEverything.size() - 1))), kEverything);
}

TEST(Text, ReadsNumbersAsTheirBits) {
  const auto bits = [](std::string_view constant) {
    return parse(fmt::format("func @f() {{\n%0 = const {}\nreturn\n}}", constant))->entry().body->first()->bits[0];
  };
  EXPECT_EQ(bits("u8 -128"), 0x80);
  EXPECT_EQ(bits("u64 -1"), UINT64_MAX);
  EXPECT_EQ(bits("f16 1.5"), 0x3e00);
  EXPECT_EQ(bits("f32 -inf"), 0xff800000);
  // Just above half way between two floats, where the nearest double is exactly half way.
  EXPECT_EQ(bits("f32 1.000000059604644775390625001"), 0x3f800001);
  EXPECT_EQ(parse("var @v: global {u8, f32, f64} = -1, 2.0, 0.5")->variables[0]->initializer,
            (std::vector<uint64_t>{0xff, 0x40000000, 0x3fe0000000000000}));
}

TEST(Text, NamesThePlaceOfAnError) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"function @f", "1:1: expected 'shader', 'data', 'var' or 'func', not 'function'"},
      {"shader pixel", "1:8: expected a stage, not 'pixel'"},
      {"var @v: global f32x5", "1:16: expected a type, not 'f32x5'"},
      {"var @v: input u32 interpolation=wavy", "1:33: expected a value for interpolation, not 'wavy'"},
      {"var @v: input {u32 interpolation=6}", "1:16: the member has no interpolation numbered 6"},
      {"func @f() {\n  return\n", "3:1: expected an operation or '}' before the end of the text"},
      {"func @f() {\r\n  %0 = const u8 256\r\n", "2:17: expected a u8, not '256'"},
      {"func @f() {\n  return %x\n}", "2:10: %x is not defined"},
      {"func @f(%x: u32) {\n  %x = mov %x\n", "2:3: %x is defined twice"},
      {"func @f() {\n  %x = mov %x\n", "2:12: %x is used in its own definition"},
      {"func @f(%x: u32) {\n  mov %x\n", "2:3: mov has 1 results, not 0"},
      {"func @f(%x: u32) {\n  %0 = load_deref %x\n", "2:8: load_deref cannot take these operands"},
      {"func @f() {\n  exit ^0\n}", "2:8: ^0 is not defined"},
      {"func @f() {\n  call @g\n  return\n}", "2:8: @g is not defined"},
      {"func @f() {\n  return \xe2\x80\x9c\n}", "2:10: expected the end of the line, not the byte 0xe2"},
  };
  for (const auto& [text, message] : cases) EXPECT_EQ(error_of(text), message);
}

TEST(Text, RefusesEndlessNesting) {
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "levels of nesting",
                      error_of("var @v: global " + std::string(100'000, '[')));
}

TEST(Text, SurvivesAnyCutOrDroppedCharacter) {
  size_t refused = 0;
  for (size_t place = 0; place < kEverything.size(); ++place) {
    for (const size_t count : {size_t{1}, std::string::npos}) {
      try {
        validate(*parse(std::string(kEverything).erase(place, count)), "parsing");
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, kEverything.size());
}

TEST(Text, GivesClashingAndOddNamesOnesThatParse) {
  const std::unique_ptr<Shader> shader = build_kernel([](Builder& b) {
    for (const char* name : {"a b", "a_b", "", "7up"}) b.store(b.local(kU32, name), b.u32(0));
  });
  EXPECT_EQ(parse(print(*shader))->variables.size(), 4);
}

}  // namespace
}  // namespace tachylite::ir
