// SVP64's modes and Libre-SOC's scalar additions, with the results that their specification gives.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>
#include <thread>

#include "hw/libresoc/object.h"
#include "hw/libresoc/simulator.h"

namespace tachylite::libresoc {
namespace {

using testing::HasSubstr;
using List = std::vector<int64_t>;
using Reals = std::vector<double>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr int64_t kData = 0x1000;

/// VL is 4. r16 holds 1 to 8, r24 holds 10 to 80, r40 holds -1s, and r5 points at the words 100 to 115.
class Svp64 : public testing::Test {
 protected:
  Svp64() {
    state.set_lengths(8, 4);
    for (int n = 0; n < 8; ++n) {
      state.gpr[16 + n] = n + 1;
      state.gpr[24 + n] = 10 * (n + 1);
      state.gpr[40 + n] = -1;
    }
    for (int n = 0; n < 16; ++n) words[n] = 100 + n;
    state.gpr[5] = kData;
  }

  Outcome attempt(std::string_view text, const RunOptions& options = {}) {
    state.pc = 0;
    const Memory memory{{{kData, sizeof words, reinterpret_cast<std::byte*>(words.data())},
                         {2 * kData, sizeof words, reinterpret_cast<std::byte*>(words.data()), false}}};
    return run(Program(assemble(text).code), state, memory, options);
  }
  void go(std::string_view text) { EXPECT_EQ(attempt(text).message, ""); }

  void set(unsigned first, const List& values) { std::ranges::copy(values, &state.gpr[first]); }
  void set_cr(unsigned first, const List& values) { std::ranges::copy(values, &state.cr[first]); }
  void set_reals(unsigned first, const Reals& values) {
    for (const double value : values) state.fpr[first++] = std::bit_cast<uint64_t>(value);
  }
  List gprs(unsigned first, unsigned count = 4) const { return {&state.gpr[first], &state.gpr[first + count]}; }
  List crs(unsigned first, unsigned count = 4) const { return {&state.cr[first], &state.cr[first + count]}; }
  List memory(unsigned count = 4) const { return {words.begin(), words.begin() + count}; }
  Reals reals(unsigned first, unsigned count = 4) const {
    Reals values;
    for (unsigned n = 0; n < count; ++n) values.push_back(std::bit_cast<double>(state.fpr[first + n]));
    return values;
  }

  /// Runs the text, and gives r40 to r43. They start as -1.
  List result_of(std::string_view text) {
    set(40, List(8, -1));
    go(text);
    return gprs(40);
  }

  /// Whether `sv.bc` with these specifiers is taken, on the EQ bits of these fields.
  bool branches(std::string_view specifiers, const List& fields, int options = 12) {
    set_cr(16, fields);
    go(fmt::format("li 9,1; sv.bc{} {},*4*cr16+eq,1f; li 9,0; 1:", specifiers, options));
    return state.gpr[9] == 1;
  }

  State state;
  std::array<int32_t, 16> words{};
};

TEST_F(Svp64, KnownEncodings) {
  using Words = std::vector<uint32_t>;
  EXPECT_EQ(assemble("sv.add *8,*16,*24").code, (Words{0x05402480, 0x7c443214}));
  EXPECT_EQ(assemble("sv.add/m=r3 *41,*82,100").code, (Words{0x05602e60, 0x7d542214}));
  EXPECT_EQ(assemble("setvl 0,0,4,0,1,1").code, Words{0x580007b6});
  // The low five bits are MODE.
  for (const auto& [text, mode] : std::vector<std::pair<std::string, uint32_t>>{{"sv.add/zz 1,2,3", 3},
                                                                                {"sv.add/mrr 1,2,3", 5},
                                                                                {"sv.add/satu 1,2,3", 16},
                                                                                {"sv.add/sats/dz 1,2,3", 22},
                                                                                {"sv.add./ff=le/vli 1,2,3", 29},
                                                                                {"sv.add/ff=~RC1 1,2,3", 13},
                                                                                {"sv.cror/mr 1,2,3", 16},
                                                                                {"sv.cmp/rg 0,0,1,2", 4},
                                                                                {"sv.lwz/els/zz 1,4(2)", 18},
                                                                                {"sv.lwz/lf 1,4(2)", 1},
                                                                                {"sv.lwzu/pi 1,4(2)", 4},
                                                                                {"sv.lwzx/sea 1,2,3", 1},
                                                                                {"sv.bc/vsi 12,2,8", 12},
                                                                                {"sv.bc/ctr/lru/sz 12,2,8", 19}}) {
    EXPECT_EQ(assemble(text).code[0], 0x05400000 | mode) << text;
  }
}

TEST_F(Svp64, SetvlTakesItsLengthFromARegisterCtrOrTheImmediate) {
  state.gpr[4] = 100;
  go("setvl. 6,4,16,0,1,1");
  EXPECT_EQ(state.svstate, uint64_t{16} << 57 | uint64_t{16} << 50);
  EXPECT_EQ(state.gpr[6], 16);
  EXPECT_EQ(state.cr[0], kGt | kSo);
  go("setvl. 6,0,1,0,1,0");
  EXPECT_EQ(state.vl(), 0);
  EXPECT_EQ(state.cr[0], kEq);
  EXPECT_EQ(result_of("sv.li *40,1; sv.li 41,1"), List(4, -1));
  go("setvl 0,0,3,0,1,0; mfspr 7,704");
  EXPECT_EQ(state.gpr[7], uint64_t{16} << 57 | uint64_t{3} << 50);
}

TEST_F(Svp64, ElementsRunInOrder) {
  EXPECT_EQ(result_of("sv.add *40,*16,*24"), (List{11, 22, 33, 44}));
  EXPECT_EQ(result_of("sv.add *41,*40,*16"), (List{-1, 0, 2, 5}));
  EXPECT_EQ(result_of("sv.add *40,41,*16"), (List{0, 1, 4, 5}));
  EXPECT_EQ(result_of("sv.add 40,*16,*24"), (List{11, -1, -1, -1}));
  EXPECT_EQ(result_of("sv.svstep *40,0,6,1"), (List{0, 1, 2, 3}));
  state.gpr[0] = state.gpr[1] = 7;
  EXPECT_EQ(result_of("sv.addi *40,*0,1"), (List{1, 8, 1, 1}));
}

TEST_F(Svp64, Masks) {
  state.gpr[3] = 2;
  state.gpr[10] = 0b0101;
  set_cr(32, {kLt, kEq, kGt, kEq | kSo});
  EXPECT_EQ(result_of("sv.add/m=r10 *40,*16,*24"), (List{11, -1, 33, -1}));
  EXPECT_EQ(result_of("sv.add/m=~r10/zz *40,*16,*24"), (List{0, 22, 0, 44}));
  EXPECT_EQ(result_of("sv.add/m=~r10/dz *40,*16,*24"), (List{0, 22, 0, 44}));
  EXPECT_EQ(result_of("sv.add/m=1<<r3 40,*16,*24"), (List{33, -1, -1, -1}));
  EXPECT_EQ(result_of("li 3,65; sv.add/m=1<<r3 *40,*16,*24"), (List{-1, 22, -1, -1}));
  EXPECT_EQ(result_of("sv.add/m=eq *40,*16,*24"), (List{-1, 22, -1, 44}));
  EXPECT_EQ(result_of("sv.add/m=ge *40,*16,*24"), (List{-1, 22, 33, 44}));
  set_cr(8, {15, 15, 15, 15});
  go("sv.cmpi/m=~r10/zz *8,1,*16,2");
  EXPECT_EQ(crs(8), (List{0, kEq, 0, kGt}));
}

TEST_F(Svp64, TwinPredication) {
  state.gpr[3] = 0b1010;
  state.gpr[10] = 0b0011;
  EXPECT_EQ(result_of("sv.addi/sm=r3 *40,*16,100"), (List{102, 104, -1, -1}));
  EXPECT_EQ(result_of("sv.addi/dm=r3 *40,*16,100"), (List{-1, 101, -1, 102}));
  EXPECT_EQ(result_of("sv.addi/sm=r3/dm=~r10 *40,*16,100"), (List{-1, -1, 102, 104}));
  EXPECT_EQ(result_of("sv.addi/sm=r3 40,*16,100"), (List{102, -1, -1, -1}));
  EXPECT_EQ(result_of("sv.addi/sm=r3/sz *40,*16,100"), (List{100, 102, 100, 104}));
  EXPECT_EQ(result_of("li 30,0; sv.addi/m=r30 40,16,100"), (List{101, -1, -1, -1}));
}

TEST_F(Svp64, RecordFormsWriteARunOfFields) {
  go("sv.addic. *40,*16,-2; sv.andi. 44,16,2");
  EXPECT_EQ(crs(8), (List{kLt, kEq, kGt, kGt}));
  EXPECT_EQ(state.cr[0], kEq);
}

TEST_F(Svp64, ElementWidths) {
  set(16, {0x00000002'ffffffff, 0x00010003'00000003});
  EXPECT_EQ(result_of("sv.addi/w=32 *40,*16,1"), (List{0x00000003'00000000, 0x00010004'00000004, -1, -1}));
  EXPECT_EQ(result_of("sv.addi/w=8 *40,*16,2"), (List{~int64_t{0xfefefefe}, -1, -1, -1}));
  EXPECT_EQ(result_of("sv.addi/sw=16 *40,*16,1"), (List{0x10000, 0x10000, 3, 1}));
  EXPECT_EQ(result_of("sv.mullw/w=32 *40,*16,*16"), (List{0x00000004'00000001, 0x00000009'00000009, -1, -1}));
  EXPECT_EQ(result_of("sv.sradi/w=32 *40,*16,1"), (List{0x00000001'ffffffff, 0x00008001'00000001, -1, -1}));
  go("sv.cmpi/w=32 *8,1,*16,2");
  EXPECT_EQ(crs(8), (List{kLt, kEq, kGt, kGt}));
}

TEST_F(Svp64, FloatWidths) {
  set_reals(16, {1, 2048, 65504, 0x1p-24});
  go("sv.fmr/dw=32 *20,*16; sv.fadd/w=32 *24,*20,20; sv.fmr/sw=32 *40,*24");
  EXPECT_EQ(state.fpr[20], 0x45000000'3f800000);
  EXPECT_EQ(reals(40), (Reals{2, 2049, 65505, 1}));
  go("sv.fadds/w=32 *24,*20,20; sv.fmr/sw=32 *40,*24");
  EXPECT_EQ(reals(40), (Reals{2, 2048, 65504, 1}));
  go("sv.fmr/dw=16 *20,*16; sv.fadd/w=16 *24,*20,*20; sv.fmr/sw=16 *40,*24");
  EXPECT_EQ(state.fpr[20], 0x0001'7bff'6800'3c00);
  EXPECT_EQ(reals(40), (Reals{2, 4096, kInfinity, 0x1p-23}));
}

TEST_F(Svp64, SubVectors) {
  state.set_lengths(8, 2);
  state.gpr[3] = 0b10;
  EXPECT_EQ(result_of("sv.add/vec2/m=r3 *40,*16,*24"), (List{-1, -1, 33, 44}));
  EXPECT_EQ(result_of("sv.add/vec2 *40,*16,24"), (List{11, 22, 13, 24}));
  EXPECT_EQ(result_of("sv.add/vec2/m=r10 *40,*16,*24"), List(4, -1));
  EXPECT_EQ(result_of("sv.lwz/vec2 *40,0(5)"), (List{100, 101, 102, 103}));
  // Pack: the source goes through each component in turn.
  go("svstep 0,0,14,0; sv.ori/vec3 *40,*16,0");
  EXPECT_EQ(gprs(40, 6), (List{1, 4, 2, 5, 3, 6}));
}

TEST_F(Svp64, Reduction) {
  EXPECT_EQ(result_of("sv.add/mr 40,40,*16")[0], 9);
  EXPECT_EQ(result_of("sv.subf/mrr 40,40,*16")[0], 1 - (2 - (3 - (4 + 1))));
  set_cr(8, {0, 0, kEq, 0});
  go("sv.cror/mr 0,0,*4*cr8+eq");
  EXPECT_EQ(state.cr[0], kLt);
}

TEST_F(Svp64, Saturation) {
  set(16, {0x01'80'7f'ff});
  EXPECT_EQ(result_of("sv.add./w=8/satu *40,*16,*16")[0] & 0xffffffff, 0x02'ff'fe'ff);
  EXPECT_EQ(crs(8), (List{kLt | kSo, kLt, kLt | kSo, kGt}));
  EXPECT_EQ(result_of("sv.add/w=8/sats *40,*16,*16")[0] & 0xffffffff, 0x02'80'7f'fe);
  set(16, {-200, 200, -5, 1});
  EXPECT_EQ(result_of("sv.ori/dw=8/sats *40,*16,0")[0] & 0xffffffff, 0x01'fb'7f'80);
  EXPECT_EQ(result_of("sv.subf/satu *40,*24,*16"), (List{-210, 180, -35, 0}));
  set_reals(16, {1e308, -1e308, 1, -1});
  go("sv.fadd/satu *40,*16,*16");
  EXPECT_EQ(reals(40), (Reals{std::numeric_limits<double>::max(), 0, 2, 0}));
}

TEST_F(Svp64, FailFirstCutsTheVectorWhereTheTestFails) {
  EXPECT_EQ(result_of("sv.addic./ff=lt *40,*16,-3"), (List{-2, -1, -1, -1}));
  EXPECT_EQ(state.vl(), 2);
  EXPECT_EQ(result_of("setvl 0,0,4,0,1,0; sv.addi/ff=ne/vli *40,*16,-3"), (List{-2, -1, 0, -1}));
  EXPECT_EQ(state.vl(), 3);
  EXPECT_EQ(result_of("sv.addi/ff=~RC1 *40,*16,-2"), List(4, -1));
  EXPECT_EQ(state.vl(), 1);
  go("sv.cmpi/ff=gt *8,1,*16,1");
  EXPECT_EQ(state.vl(), 0);
  words[2] = 0;
  EXPECT_EQ(result_of("setvl 0,0,4,0,1,0; sv.lwz/ff=ne *40,0(5)"), (List{100, 101, -1, -1}));
}

TEST_F(Svp64, VerticalFirstRunsOneElementOfEachInstruction) {
  EXPECT_EQ(result_of("setvl 0,0,3,1,1,1; 1: sv.add 6,6,*16; sv.ori *40,6,0; svstep. 0,0,0,1; bns 1b"),
            (List{1, 3, 6, -1}));
  EXPECT_EQ(state.svstate, uint64_t{3} << 57 | uint64_t{3} << 50);
}

TEST_F(Svp64, Loads) {
  set(16, {12, 0, 20, 4});
  set(24, {kData + 8, kData, 1, kData + 4});
  state.gpr[3] = 0b1011;
  EXPECT_EQ(result_of("sv.lwz *40,8(5)"), (List{102, 103, 104, 105}));
  EXPECT_EQ(result_of("sv.lwz/els *40,8(5)"), (List{100, 102, 104, 106}));
  EXPECT_EQ(result_of("sv.lwz/els *40,0(5)"), List(4, 100));
  EXPECT_EQ(result_of("sv.lwz/m=r3/zz *40,4(*24)"), (List{103, 101, 0, 102}));
  EXPECT_EQ(result_of("sv.lwz/dm=r3 *40,0(5)"), (List{100, 101, -1, 102}));
  EXPECT_EQ(result_of("sv.lwzx *40,5,*16"), (List{103, 100, 105, 101}));
  EXPECT_EQ(result_of("sv.lwzx/els *40,5,16"), (List{100, 103, 106, 109}));
  EXPECT_EQ(result_of("sv.lwz/dw=32 *40,0(5)"), (List{int64_t{101} << 32 | 100, int64_t{103} << 32 | 102, -1, -1}));
  set(16, {0x04'00'fc'f8});
  EXPECT_EQ(result_of("addi 6,5,8; sv.lwzx/sw=8/sea *40,6,*16"), (List{100, 101, 102, 103}));
  EXPECT_EQ(result_of("sv.lwzu/pi *40,8(6)"), (List{102, 104, 106, 108}));
  EXPECT_EQ(state.gpr[6], kData + 40);
  EXPECT_EQ(result_of("sv.lwz/lf *40,56(5)"), (List{114, 115, -1, -1}));
  EXPECT_EQ(state.vl(), 2);
  EXPECT_EQ(attempt("sv.lwz/lf *40,64(5)").stop, Stop::fault);
}

TEST_F(Svp64, Stores) {
  state.gpr[3] = 0b1010;
  go("sv.stw/m=r3 *16,0(5)");
  EXPECT_EQ(memory(), (List{100, 2, 102, 4}));
  go("sv.stw/sm=r3 *24,0(5)");
  EXPECT_EQ(memory(), (List{20, 40, 102, 4}));
  go("sv.stw/m=r3/zz *16,0(5)");
  EXPECT_EQ(memory(), (List{0, 2, 0, 4}));
  set(32, {4, 0, 4, 8});
  go("sv.stwx *24,5,*32");
  EXPECT_EQ(memory(), (List{20, 30, 40, 4}));
}

TEST_F(Svp64, Branches) {
  EXPECT_TRUE(branches("", {0, 0, 0, kEq}));
  EXPECT_FALSE(branches("", {0, 0, 0, 0, kEq}));
  EXPECT_TRUE(branches("/all", {kEq, kEq, kEq, kEq}));
  EXPECT_FALSE(branches("/all", {kEq, 0, kEq, kEq}));
  state.gpr[3] = 0b1101;
  EXPECT_TRUE(branches("/all/m=r3", {kEq, 0, kEq, kEq}));
  EXPECT_FALSE(branches("/all/m=r3/sz", {kEq, kEq, kEq, kEq}));
  EXPECT_TRUE(branches("/m=r3/sz/snz", {0, 0, 0, 0}));
  state.ctr = 10;
  EXPECT_TRUE(branches("", {0, 0, kEq, 0}, 8));
  EXPECT_EQ(state.ctr, 7);
  EXPECT_TRUE(branches("/ctr", {0, 0, kEq, 0}, 8));
  EXPECT_EQ(state.ctr, 6);
  EXPECT_TRUE(branches("/cti", {0, 0, kEq, 0}, 8));
  EXPECT_EQ(state.ctr, 4);
  EXPECT_TRUE(branches("/vsbi", {0, 0, kEq, 0}));
  EXPECT_EQ(state.vl(), 3);
  EXPECT_FALSE(branches("/all/vs/m=r3", {kEq, kEq, 0}));
  EXPECT_EQ(state.vl(), 1);
  go("sv.bcl/lru 4,*4*cr16+eq,8");
  EXPECT_EQ(state.lr, 0);
  go("sv.bcl/lru 12,*4*cr16+eq,8");
  EXPECT_EQ(state.lr, 8);
}

TEST_F(Svp64, MovesAndConversions) {
  go("fmvis 1,0xbfc0; fmvis 2,0x4049; fishmv 2,0x0fdb; mffprs 6,2; lis 7,0x7f81; mtfprs 3,7; mffprs 7,3");
  EXPECT_EQ(reals(1, 2), (Reals{-1.5, 3.14159274f}));
  EXPECT_EQ(gprs(6, 2), (List{0x40490fdb, 0x7f810000}));
  go("sv.ctfpr 1,40,0; sv.ctfpr 2,40,1; sv.ctfprs 3,40,1; sv.ctfprs 4,40,3");
  EXPECT_EQ(reals(1), (Reals{-1, 4294967295, 0x1p32, 0x1p64}));
  set_reals(16, {2.5, -3.5, 5e9, kNan});
  EXPECT_EQ(result_of("sv.cffpr *40,*16,0,0"), (List{2, -4, 0x7fffffff, -0x80000000L}));
  EXPECT_EQ(result_of("sv.cffpr *40,*16,3,1"), (List{2, 0, 0xffffffff, 0}));
  EXPECT_EQ(result_of("sv.cffpr *40,*16,5,1"), (List{2, 0xfffffffd, 5000000000 - 0x100000000, 0}));
  EXPECT_EQ(result_of("mtfsfi 7,2; sv.cffpr *40,*16,2,2"), (List{3, -3, 5000000000, 0}));
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
}

TEST_F(Svp64, MinimumAndMaximum) {
  set(6, {-1, 0x1'00000002});
  EXPECT_EQ(result_of("sv.minmax 40,6,7,0; sv.minmax 41,6,7,2; sv.minmax 42,17,7,5; sv.minmax 43,0,6,3"),
            (List{0x1'00000002, -1, 0x1'00000002, 0}));
  set_reals(16, {1, kNan, -0.0, -3});
  set_reals(24, {kNan, 2, 0.0, 2});
  const auto with_mode = [&](int mode) {
    go(fmt::format("sv.fminmax *40,*16,*24,{}", mode));
    const Reals values = reals(40);
    return fmt::format("{} {} {} {}", values[0], values[1], values[2], values[3]);
  };
  EXPECT_EQ(with_mode(0), "1 2 -0 -3");
  EXPECT_EQ(with_mode(1), "nan nan -0 -3");
  EXPECT_EQ(with_mode(3), "nan 2 0 -3");
  EXPECT_EQ(with_mode(4), "1 2 -0 2");
  EXPECT_EQ(with_mode(10), "1 2 0 2");
  EXPECT_EQ(with_mode(12), "1 2 0 -3");
}

TEST_F(Svp64, Transcendentals) {
  set_reals(16, {0.5, 8});
  state.gpr[6] = -3;
  for (const auto& [text, expected] :
       std::vector<std::pair<std::string, double>>{{"fsin 1,16", 0.479425538604203},
                                                   {"fcoss 1,16", 0.87758255f},
                                                   {"fatan2 1,16,17", 0.06241880999595735},
                                                   {"flog2 1,17", 3},
                                                   {"fexp2s 1,17", 256},
                                                   {"fpow 1,16,17", 1.0 / 256},
                                                   {"frsqrts 1,16", 1.41421354f},
                                                   {"frecip 1,17", 0.125},
                                                   {"fsinpi 1,16", 1},
                                                   {"fcospi 1,16", 0},
                                                   {"fexp10m1 1,17", 99999999},
                                                   {"flog2p1 1,16", 0.5849625007211562},
                                                   {"fpown 1,16,6", 8},
                                                   {"frootn 1,17,6", 0.5},
                                                   {"fcbrt 1,17", 2}}) {
    go(text);
    EXPECT_DOUBLE_EQ(reals(1, 1)[0], expected) << text;
  }
}

TEST_F(Svp64, ASingleMultiplyAddRoundsOnce) {
  // The sum is just below a tie between two singles, and rounding it to a double first would make it one.
  set_reals(16, {0x1.000002p0, 0x1.fffffcp-25, 0x1.000002p0});
  go("sv.fmadds *40,16,17,18; sv.fmr *44,16; sv.fmadds *48,*44,17,18");
  EXPECT_EQ(reals(40), Reals(4, 0x1.000002p0));
  EXPECT_EQ(reals(48), Reals(4, 0x1.000002p0));
}

TEST_F(Svp64, FaultsGiveTheirCauseAndPlace) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"nop; .long 0", "an illegal instruction, at 0x4: .long 0x00000000"},
           {"nop; .long 0x05400000", "an illegal instruction, at 0x4: .long 0x05400000"},
           {"nop; sv.lwz *40,52(5)", "a 4-byte load from 0x1040, which is outside memory, at 0x4: sv.lwz *r40,52(r5)"},
           {"nop; stb 3,4096(5)", "a 1-byte store to 0x2000, which is read-only, at 0x4: stb r3,4096(r5)"},
           {"nop; sv.add *126,1,2", "a vector runs past the last register, at 0x4: sv.add *r126,r1,r2"},
           {"nop; b 8; sv.nop", "a branch to 0xc, where no instruction starts, at 0x4: b 8"},
           {"li 6,2; lwarx 3,5,6", "a reservation at 0x1002 is not aligned, at 0x4: lwarx r3,r5,r6"},
           {"twi 8,16,1; twi 16,16,2", "a trap, at 0x4: twi 16,r16,2"}}) {
    const Outcome outcome = attempt(text);
    EXPECT_EQ(outcome.stop, Stop::fault);
    EXPECT_EQ(outcome.message, message);
    EXPECT_EQ(outcome.instructions, 1) << text;
    EXPECT_EQ(state.pc, 4) << text;
  }
}

TEST_F(Svp64, RunsStopAndGoOn) {
  Outcome outcome = attempt("nop; 1: addi 6,6,1; b 1b", {.instruction_budget = 101});
  EXPECT_EQ(outcome.stop, Stop::over_budget);
  EXPECT_THAT(outcome.message, HasSubstr("at 0x4: addi r6,r6,1"));
  EXPECT_EQ(state.gpr[6], 50);
  const std::atomic<bool> cancel = true;
  EXPECT_EQ(attempt("b .", {.cancel = &cancel}).stop, Stop::cancelled);

  std::string text = "li 6,0; li 3,5; sv.add/m=r3 *40,*16,*24; sc 9\n";
  for (int n = 0; n < 600; ++n) text += "addi 6,6,1\n";
  const Program program(assemble(text + "blr; trap").code, 0x400);
  state.pc = 0x400;
  state.lr = kExitAddress;
  outcome = run(program, state, {});
  EXPECT_EQ(outcome.stop, Stop::system_call);
  EXPECT_EQ(outcome.level, 9);
  EXPECT_EQ(outcome.element_operations, 5);
  outcome = run(program, state, {});
  EXPECT_EQ(outcome.stop, Stop::finished);
  EXPECT_EQ(outcome.instructions, 601);
  EXPECT_EQ(state.gpr[6], 600);
}

TEST(Svp64Threads, ReservationsLoseNoUpdate) {
  uint32_t counter = 0;
  const Program program(assemble("1: lwarx 4,0,3; addi 4,4,1; stwcx. 4,0,3; bne 1b; bdnz 1b").code);
  const Memory memory{{Region::of(&counter, sizeof counter)}};
  {
    std::array<std::jthread, 3> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        State state{.ctr = 100000};
        state.gpr[3] = memory.regions[0].address;
        run(program, state, memory);
      });
    }
  }
  EXPECT_EQ(counter, 300000);
}

}  // namespace
}  // namespace tachylite::libresoc
