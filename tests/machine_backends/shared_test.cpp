// What every machine back end must do, at each of its subgroup sizes.
#include <algorithm>
#include <cmath>
#include <ostream>

#include "tests/host/alu_cases.h"
#include "tests/machine_backends/fixture.h"

namespace tachylite::machine {
namespace {

using ir::kU32;
using ir::Op;
using ir::Value;

struct Machine {
  const char* target;
  uint32_t subgroup_size;
  /// How a fault's message shows a vector store.
  const char* store;
};

constexpr Machine kMachines[] = {
    {"libresoc", 8, R"(: sv\.stw \*r[0-9]+,0\(r[0-9]+\))"},
    {"rdna2", 32, ": global_store_dword v[0-9]+, v[0-9]+, s"},
    {"rdna2", 64, ": global_store_dword v[0-9]+, v[0-9]+, s"},
    {"gen9", 8, ": sends .* null:ud r[0-9]+ r[0-9]+ "},
    {"gen9", 16, ": sends .* null:ud r[0-9]+ r[0-9]+ "},
};

std::ostream& operator<<(std::ostream& stream, const Machine& machine) {
  return stream << machine.target << "_" << machine.subgroup_size;
}

class EveryBackend : public BackendTest, public testing::WithParamInterface<Machine> {
 protected:
  EveryBackend() : BackendTest(GetParam().target, GetParam().subgroup_size) {}

  void check_arithmetic(alu_cases::Shape shape) {
    for (const ir::Type type : alu_cases::kTypes) {
      alu_cases::check(type, shape, [&](std::unique_ptr<ir::Shader> kernel, const abi::KernelArguments& arguments) {
        run(std::move(kernel), arguments);
      });
    }
  }
};

INSTANTIATE_TEST_SUITE_P(On, EveryBackend, testing::ValuesIn(kMachines), testing::PrintToStringParamName());

TEST_P(EveryBackend, VectorsFollowTheTable) { check_arithmetic(alu_cases::Shape::vectors); }
TEST_P(EveryBackend, ScalarsFollowTheTable) { check_arithmetic(alu_cases::Shape::scalars); }
TEST_P(EveryBackend, ImmediatesFollowTheTable) { check_arithmetic(alu_cases::Shape::constants); }

TEST_P(EveryBackend, BuffersEndInTheMiddleOfAVector) {
  run(8, [](ir::Builder& b, Value* words, Value* index) {
    Value* offset = b.iadd(b.imul(index, 4), -8);
    Value* word = b.value(Op::load_buffer, kU32, {b.iadd(words, 400), offset, b.u32(18)});
    b.store_memory(words, b.imul(index, 4), word);
  });
  EXPECT_EQ(std::vector(words_.begin(), words_.begin() + 8), (std::vector<uint32_t>{0, 0, 100, 101, 102, 103, 0, 0}));
}

// The buffer starts 3 GiB before the words, and ends after the first nine of them.
TEST_P(EveryBackend, OffsetsAndSizesHaveNoSign) {
  constexpr uint32_t kStart = 0xc0000000;
  run(8, [](ir::Builder& b, Value* words, Value* index) {
    Value* base = b.iadd(words, -int64_t{kStart});
    Value* size = b.u32(kStart + 36);
    Value* shared = b.value(Op::load_buffer, kU32, {base, b.u32(kStart + 4), size});
    Value* own = b.value(Op::load_buffer, kU32.vector(3), {base, b.iadd(b.imul(index, 12), kStart), size});
    Value* sum = b.iadd(b.combine(Op::iadd, own), shared);
    b.store_memory(words, b.iadd(b.imul(index, 4), 400), sum);
  });
  for (uint32_t lane = 0; lane < 8; ++lane) EXPECT_EQ(words_[100 + lane], lane < 3 ? 9 * lane + 4 : 1);
}

TEST_P(EveryBackend, AnAtomicLimitOfANumberAndANanIsTheNumber) {
  // The highest word of a 2, as a single and as a double.
  constexpr uint32_t kTwo = 0x40000000;
  for (const ir::Type type : {ir::kF32, ir::kF64}) {
    for (const ir::Atomic atomic : {ir::Atomic::fmin, ir::Atomic::fmax}) {
      run(1, [&](ir::Builder& b, Value* words, Value* /*index*/) {
        const auto update = [&](uint32_t offset, double old, double operand) {
          b.store_memory(words, offset, b.constant(type, old));
          b.value(Op::atomic_memory, type, {words, b.u32(offset), b.constant(type, operand)},
                  {{ir::Attribute::atomic, atomic}});
        };
        update(0, NAN, 2);
        update(8, 2, NAN);
      });
      const size_t highest = type.bytes() / 4 - 1;
      EXPECT_EQ(words_[highest], kTwo);
      EXPECT_EQ(words_[2 + highest], kTwo);
    }
  }
}

// Enough values that slots are out of a displacement's reach, and enough code that the loop's branches are too.
TEST_P(EveryBackend, HugeLoopsSpillAndStillBranch) {
  constexpr uint32_t kValues = 2000;
  run(8, [](ir::Builder& b, Value* words, Value* index) {
    Value* own = b.load_memory(kU32, words, b.imul(index, 4));
    ir::Values initial;
    for (uint32_t which = 0; which < kValues; ++which) initial.push_back(b.iadd(own, which));
    const ir::Values last = b.repeat(own, initial, [&](Value* /*round*/, ir::Values values) {
      std::ranges::rotate(values, values.begin() + 1);
      return values;
    });
    Value* sum = b.u32(0);
    for (Value* value : last) sum = b.iadd(b.imul(sum, 3), value);
    b.store_memory(words, b.imul(index, 4), sum);
  });
  for (uint32_t lane = 0; lane < 8; ++lane) {
    uint32_t sum = 0;
    for (uint32_t which = 0; which < kValues; ++which) sum = sum * 3 + lane + (which + lane) % kValues;
    EXPECT_EQ(words_[lane], sum);
  }
  EXPECT_GT(statistic("Spills"), kValues);
}

TEST_P(EveryBackend, BarriersKeepEachSubgroupsValues) {
  constexpr uint32_t kCount = 100;
  run(
      kCount,
      [](ir::Builder& b, Value* words, Value* index) {
        Value* offset = b.imul(index, 4);
        Value* own = b.load_memory(kU32, words, offset);
        b.instruction(Op::store_shared, {offset, own});
        b.instruction(Op::barrier, {}, {{ir::Attribute::scope, ir::Scope::workgroup}});
        Value* opposite = b.value(Op::load_shared, kU32, {b.isub(4 * (kCount - 1), offset)});
        b.store_memory(words, offset, b.iadd(b.imul(own, 1000), opposite));
      },
      4 * kCount);
  for (uint32_t index = 0; index < kCount; ++index) EXPECT_EQ(words_[index], index * 1000 + kCount - 1 - index);
}

TEST_P(EveryBackend, AStrayPointerNamesItsAddressAndInstruction) {
  const std::string message = fault_of([](ir::Builder& b, Value* /*words*/, Value* index) {
    b.instruction(Op::store_physical, {b.u64(0x123450), b.imul(index, 4), index});
  });
  EXPECT_TRUE(matches(message, R"(the kernel accessed address 0x123450, .* at pc 0x[0-9a-f]+: )"));
  EXPECT_TRUE(matches(message, GetParam().store));
}

TEST_P(EveryBackend, AnEndlessLoopSpendsTheBudgetOrIsCancelled) {
  const Body endless = [](ir::Builder& b, Value* /*words*/, Value* /*index*/) {
    b.loop({}, {}, [](ir::Instruction& /*label*/, const ir::Values& /*parameters*/) { return ir::Values{}; });
  };
  EXPECT_TRUE(matches(fault_of(endless), "TACHYLITE_INSTRUCTION_BUDGET, 20000000 instructions, at pc 0x[0-9a-f]+: "));
  device_.cancel();
  EXPECT_TRUE(matches(fault_of(endless), "the kernel was cancelled"));
}

}  // namespace
}  // namespace tachylite::machine
