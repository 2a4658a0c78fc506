// What the Libre-SOC back end makes of kernels.
#include <algorithm>

#include "compiler/backends/libresoc/compile.h"
#include "tests/machine_backends/fixture.h"

namespace tachylite::libresoc {
namespace {

using ir::kU32;
using ir::Value;
using machine::matches;

class LibresocBackend : public machine::BackendTest {
 protected:
  LibresocBackend() : BackendTest("libresoc") {}
};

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
  EXPECT_TRUE(matches(assembly(), R"(sv\.lwz/els \*r[0-9]+,12\(r[0-9]+\))"));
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
  EXPECT_TRUE(matches(assembly(), R"(sv\.mullw/m=r[0-9]+ )"));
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
