// Kernels through the Libre-SOC back end and executor. Random programs are in tests/fuzz.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <regex>
#include <span>

#include "compiler/backends/libresoc/compile.h"
#include "runtime/device.h"
#include "runtime/heap.h"
#include "tests/host/alu_cases.h"

namespace tachylite::libresoc {
namespace {

using ir::kU32;
using ir::Op;
using ir::Value;
using Body = std::function<void(ir::Builder& b, Value* words, Value* index)>;

constexpr uint32_t kWords = 4096;

Settings with_budget(uint64_t instructions) {
  Settings settings;
  settings.instruction_budget = instructions;
  return settings;
}

class LibresocBackend : public testing::Test {
 protected:
  LibresocBackend() { std::iota(words_.begin(), words_.end(), 0); }

  void run(std::unique_ptr<ir::Shader> kernel, const abi::KernelArguments& arguments) {
    runtime::Worker worker(device_, 0);
    device_.executor().compile(std::move(kernel), "the kernel", nullptr)->run(arguments, worker);
  }

  /// Runs it on the words, which start as their own indices, and keeps its report.
  void run(uint32_t invocations, const Body& body, uint32_t shared_bytes = 0) {
    auto kernel = ir::build_kernel([&](ir::Builder& b) {
      Value* words = b.kernel_argument(ir::KernelArgument::word0);
      body(b, words, b.invocation_index());
    });
    kernel->info.invocation_count = invocations;
    kernel->info.shared_bytes = shared_bytes;
    report_ = device_.executor().report(*kernel);
    run(std::move(kernel), {.words = {block_.address()}, .invocation_count = invocations});
  }

  std::string fault_of(const Body& body) {
    try {
      run(8, body);
    } catch (const runtime::DeviceFault& fault) {
      return fault.what();
    }
    return "no fault";
  }

  void check_arithmetic(alu_cases::Shape shape) {
    for (const ir::Type type : alu_cases::kTypes) {
      alu_cases::check(type, shape, [&](std::unique_ptr<ir::Shader> kernel, const abi::KernelArguments& arguments) {
        run(std::move(kernel), arguments);
      });
    }
  }

  uint64_t statistic(std::string_view name) const {
    return std::ranges::find(report_.statistics, name, &compiler::Report::Statistic::name)->value;
  }
  const std::string& assembly() const { return report_.listings.back().text; }

  runtime::Device device_{runtime::find_target("libresoc"), with_budget(20'000'000)};
  runtime::Heap::Block block_ = device_.heap().allocate(kWords * sizeof(uint32_t));
  std::span<uint32_t> words_{pointer_to<uint32_t>(block_.address()), kWords};
  compiler::Report report_;
};

testing::AssertionResult matches(const std::string& text, const char* pattern) {
  return std::regex_search(text, std::regex(pattern)) ? testing::AssertionSuccess()
                                                      : testing::AssertionFailure() << pattern << " is not in\n"
                                                                                    << text;
}

TEST_F(LibresocBackend, VectorsFollowTheTable) { check_arithmetic(alu_cases::Shape::vectors); }
TEST_F(LibresocBackend, ScalarsFollowTheTable) { check_arithmetic(alu_cases::Shape::scalars); }
TEST_F(LibresocBackend, ImmediatesFollowTheTable) { check_arithmetic(alu_cases::Shape::constants); }

TEST_F(LibresocBackend, AddressingFollowsTheLanesPattern) {
  run(8, [](ir::Builder& b, Value* words, Value* index) {
    Value* adjacent = b.load_memory(kU32, words, b.iadd(b.imul(index, 4), 400));
    Value* strided = b.load_memory(kU32, words, b.iadd(b.imul(index, 12), 800));
    Value* gathered = b.load_memory(kU32, words, b.imul(adjacent, 8));
    b.store_memory(words, b.imul(index, 4), b.iadd(strided, gathered));
  });
  for (uint32_t lane = 0; lane < 8; ++lane) EXPECT_EQ(words_[lane], 200 + 3 * lane + 2 * (100 + lane));
  EXPECT_EQ(statistic("Unit stride accesses"), 2u);
  EXPECT_EQ(statistic("Element stride accesses"), 1u);
  EXPECT_EQ(statistic("Scattered accesses"), 1u);
  EXPECT_TRUE(matches(assembly(), R"(sv\.lwz/els \*r\d+,12\(r\d+\))"));
}

TEST_F(LibresocBackend, UniformWorkHasNoPrefix) {
  run(8, [](ir::Builder& b, Value* words, Value* /*index*/) {
    const ir::Values sum =
        b.repeat(b.load_memory(kU32, words, 40), {b.u32(0)},
                 [&](Value* round, const ir::Values& total) { return ir::Values{b.iadd(total[0], round)}; });
    b.store_memory(words, 0, sum[0]);
  });
  EXPECT_EQ(words_[0], 45u);
  EXPECT_EQ(statistic("Vector instructions"), 0u);
}

TEST_F(LibresocBackend, DivergentWorkIsPredicated) {
  run(11, [](ir::Builder& b, Value* words, Value* index) {
    Value* offset = b.imul(index, 4);
    Value* word = b.load_memory(kU32, words, offset);
    b.if_then(b.ine(b.iand(word, 1), 0), [&] { b.store_memory(words, offset, b.imul(word, word)); });
  });
  for (uint32_t index = 0; index < 16; ++index)
    EXPECT_EQ(words_[index], index % 2 != 0 && index < 11 ? index * index : index);
  EXPECT_TRUE(matches(assembly(), R"(sv\.mullw/m=r\d+ )"));
}

TEST_F(LibresocBackend, BuffersEndInTheMiddleOfAVector) {
  run(8, [](ir::Builder& b, Value* words, Value* index) {
    Value* offset = b.iadd(b.imul(index, 4), -8);
    Value* word = b.value(Op::load_buffer, kU32, {b.iadd(words, 400), offset, b.u32(18)});
    b.store_memory(words, b.imul(index, 4), word);
  });
  EXPECT_EQ(std::vector(words_.begin(), words_.begin() + 8), (std::vector<uint32_t>{0, 0, 100, 101, 102, 103, 0, 0}));
}

// Enough values that slots are out of a displacement's reach, and enough code that the loop's branches are too.
TEST_F(LibresocBackend, HugeLoopsSpillAndStillBranch) {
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

TEST_F(LibresocBackend, BarriersKeepEachSubgroupsValues) {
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

TEST_F(LibresocBackend, AStrayPointerNamesItsAddressAndInstruction) {
  const std::string message = fault_of([](ir::Builder& b, Value* /*words*/, Value* index) {
    b.instruction(Op::store_physical, {b.u64(0x123450), b.imul(index, 4), index});
  });
  EXPECT_TRUE(
      matches(message, R"(the kernel accessed address 0x123450, .* at pc 0x[0-9a-f]+: sv\.stw \*r\d+,0\(r\d+\))"));
}

TEST_F(LibresocBackend, AnEndlessLoopSpendsTheBudgetOrIsCancelled) {
  const Body endless = [](ir::Builder& b, Value* /*words*/, Value* /*index*/) {
    b.loop({}, {}, [](ir::Instruction& /*label*/, const ir::Values& /*parameters*/) { return ir::Values{}; });
  };
  EXPECT_TRUE(matches(fault_of(endless), "TACHYLITE_INSTRUCTION_BUDGET, 20000000 instructions, at pc 0x[0-9a-f]+: b"));
  device_.cancel();
  EXPECT_TRUE(matches(fault_of(endless), "the kernel was cancelled"));
}

TEST(LibresocObject, HoldsTheCodeAndTheData) {
  const auto kernel = ir::build_kernel([](ir::Builder& b) {
    b.store_memory(b.kernel_argument(ir::KernelArgument::word0), 0, b.u64(0x0123456789abcdef));
  });
  const backend::Binary binary = backend::compile(*kernel, {});
  const Object object = read_elf(write_elf(backend::to_object(binary)));
  EXPECT_EQ(object.code, binary.code);
  EXPECT_TRUE(std::ranges::any_of(object.data, [&](const Segment& segment) { return segment.bytes == binary.data; }));
  EXPECT_THROW(backend::compile(*kernel, {.subgroup_size = 16}), Error);
}

}  // namespace
}  // namespace tachylite::libresoc
