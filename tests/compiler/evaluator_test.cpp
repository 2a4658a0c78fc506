// What the evaluator refuses. The .tir files in tests/passes/evaluator check what it computes.
#include <gtest/gtest.h>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/evaluator/evaluate.h"
#include "compiler/ir/text.h"

namespace tachylite::evaluator {
namespace {

TEST(Evaluator, StopsAnEndlessLoop) {
  const auto shader = ir::parse("func @f() {\nloop ^0 {\ncontinue ^0\n}\nreturn\n}");
  EXPECT_THROW(evaluate(*shader, shader->entry(), {}, {.step_limit = 100}), Error);
}

TEST(Evaluator, TouchesOnlyTheMemoryThatItWasGiven) {
  const auto shader = ir::parse("func @f(%base: u64, %at: u32) {\nstore_memory %base, %at, %at\nreturn\n}");
  std::array<uint32_t, 3> words{};
  const auto store_at = [&](uint64_t offset) {
    const std::array<ir::ConstantBits, 2> arguments = {{{address_of(words.data())}, {offset}}};
    evaluate(*shader, shader->entry(), arguments, {.memory = {std::as_writable_bytes(std::span(words).first(2))}});
  };
  store_at(4);
  EXPECT_THROW(store_at(5), Error);
  EXPECT_EQ(words, (std::array<uint32_t, 3>{0, 4, 0}));
}

}  // namespace
}  // namespace tachylite::evaluator
