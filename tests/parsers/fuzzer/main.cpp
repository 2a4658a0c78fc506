// libFuzzer's entry points: fuzz-parser --NAME [CORPUS_FOLDER | FILE...] [-OPTION=VALUE...]
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/parsers/harness/parsers.h"

namespace {

using tachylite::parsers::all_parsers;
using tachylite::parsers::Parser;

/// libFuzzer gives its callbacks no context.
const Parser* chosen = nullptr;

}  // namespace

#define TL_EXPORT extern "C" __attribute__((visibility("default")))

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

/// Fills an empty corpus with the seeds. libFuzzer passes over an argument that starts with two dashes.
TL_EXPORT int LLVMFuzzerInitialize(int* count, char*** arguments) {
  std::string names;
  for (const Parser& parser : all_parsers()) {
    names += fmt::format(" --{}", parser.name);
    if (*count > 1 && (*arguments)[1] == fmt::format("--{}", parser.name)) chosen = &parser;
  }
  if (chosen == nullptr) {
    fmt::print(stderr, "The first argument must be one of:{}\n", names);
    std::exit(2);
  }
  const std::filesystem::path corpus = *count > 2 ? (*arguments)[2] : "";
  if (!std::filesystem::is_directory(corpus) || !std::filesystem::is_empty(corpus)) return 0;
  int number = 0;
  for (const std::string& seed : chosen->seeds()) std::ofstream(corpus / fmt::format("seed-{}", number++)) << seed;
  return 0;
}

TL_EXPORT size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  std::mt19937 random(seed);
  if (chosen->mutate == nullptr || random() % 8 == 0) return LLVMFuzzerMutate(data, size, max_size);
  std::string input(reinterpret_cast<const char*>(data), size);
  chosen->mutate(input, random);
  return input.copy(reinterpret_cast<char*>(data), max_size);
}

TL_EXPORT int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  accepts(*chosen, {reinterpret_cast<const char*>(data), size});
  return 0;
}
