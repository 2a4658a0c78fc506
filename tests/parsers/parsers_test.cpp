#include "tests/parsers/harness/parsers.h"

#include <gtest/gtest.h>

#include <cstdlib>

namespace tachylite::parsers {
namespace {

/// Those that are accepted are changed again, so that faults which need several changes are reached.
constexpr size_t kKeptMutants = 1000;

class EachParser : public testing::TestWithParam<Parser> {};

// It keeps the harnesses working between runs of the fuzzer. MUTANTS asks for more, which need no special build.
TEST_P(EachParser, TakesItsSeedsAndSurvivesTheirMutants) {
  const Parser& parser = GetParam();
  Seeds seeds = parser.seeds();
  ASSERT_FALSE(seeds.empty());
  std::mt19937 random(testing::GTEST_FLAG(random_seed));
  int accepted = 0;
  for (int round = 0; round < 8; ++round) accepted += accepts(parser, seeds[random() % seeds.size()]) ? 1 : 0;
  EXPECT_GE(accepted, 4);

  const char* const wanted = std::getenv("MUTANTS");
  const long count = wanted != nullptr ? std::strtol(wanted, nullptr, 10) : 200;
  const size_t original_count = seeds.size();
  long refused = 0;
  for (long round = 0; round < count; ++round) {
    std::string input = seeds[random() % seeds.size()];
    if (parser.mutate != nullptr) {
      parser.mutate(input, random);
    } else {
      input[random() % input.size()] ^= static_cast<char>(1 + random() % 255);
    }
    if (!accepts(parser, input)) {
      ++refused;
    } else if (seeds.size() < original_count + kKeptMutants) {
      seeds.push_back(std::move(input));
    } else {
      seeds[original_count + random() % kKeptMutants] = std::move(input);
    }
  }
  EXPECT_GT(refused, 0);
}

INSTANTIATE_TEST_SUITE_P(All, EachParser, testing::ValuesIn(all_parsers().begin(), all_parsers().end()),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace tachylite::parsers
