// Everything that reads bytes from outside, behind one interface.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tachylite::parsers {

using Seeds = std::vector<std::string>;

struct Parser {
  std::string_view name;
  /// Throws an Error for bad input. Anything else that ends it early is a fault.
  void (*feed)(std::string_view input);
  /// Good inputs.
  Seeds (*seeds)();
  /// Makes a change that respects the format's structure. It may be null.
  void (*mutate)(std::string& input, std::mt19937& random) = nullptr;
};

std::span<const Parser> all_parsers();

/// Whether the parser takes the input.
bool accepts(const Parser& parser, std::string_view input);

/// A copy of exactly the input's size, so that a sanitizer sees any access past it.
template <typename T>
std::vector<T> array_of(std::string_view input) {
  std::vector<T> items(input.size() / sizeof(T));
  input.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(T));
  return items;
}

template <typename T>
std::string string_of(const std::vector<T>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

// shaders.cpp
void feed_spirv(std::string_view input);
Seeds spirv_seeds();
void mutate_spirv(std::string& input, std::mt19937& random);
void feed_text_ir(std::string_view input);
Seeds text_ir_seeds();
void mutate_text(std::string& input, std::mt19937& random);
void mutate_text_ir(std::string& input, std::mt19937& random);

// machine_code.cpp
void feed_power_assembly(std::string_view input);
Seeds power_assembly_seeds();
void feed_power_elf(std::string_view input);
Seeds power_elf_seeds();
void feed_amd_elf(std::string_view input);
Seeds amd_elf_seeds();
void feed_intel_elf(std::string_view input);
Seeds intel_elf_seeds();

// stored.cpp
void feed_cache_entries(std::string_view input);
Seeds cache_entry_seeds();
void feed_structure(std::string_view input);
Seeds structure_seeds();

}  // namespace tachylite::parsers
