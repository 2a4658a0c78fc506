// dxil_runner LIBRARY SIZE_X SIZE_Y SIZE_Z GROUPS_X GROUPS_Y GROUPS_Z [CLASS RANGE REGISTER FILE]...
// Dispatches the library's `main`, and writes each buffer back to its file.
#include <dlfcn.h>

#include <cstdio>
#include <fstream>
#include <iterator>

#include "compiler/ir/alu.h"
#include "tests/dxil/runner/workgroup.h"

using namespace tachylite;

#pragma GCC visibility push(default)

/// Every dx.op function is a shim that calls this. The first argument is the opcode.
extern "C" void perform_operation(const uint64_t* arguments, uint64_t* results, uint32_t is_float, uint32_t bits,
                                  uint64_t site) {
  test::perform({arguments[0], arguments + 1, results, is_float != 0, bits, site});
}

// What llc calls to convert half floats.
extern "C" float from_half(uint16_t bits) asm("__gnu_h2f_ieee");
extern "C" uint16_t to_half(float number) asm("__gnu_f2h_ieee");
float from_half(uint16_t bits) { return static_cast<float>(ir::float_from_bits(bits, ir::kF16)); }
uint16_t to_half(float number) { return ir::float_to_bits(number, ir::kF16); }

#pragma GCC visibility pop

int main(int argc, char** argv) {
  constexpr int kFirstResource = 8;
  constexpr int kResourceWords = 4;
  const auto number = [&](int index) { return static_cast<uint32_t>(std::stoul(argv[index])); };
  const auto name = [&](int index) { return test::ResourceName{number(index), number(index + 1), number(index + 2)}; };
  if (argc < kFirstResource) return 2;
  void* library = dlopen(argv[1], RTLD_NOW);
  if (library == nullptr) {
    std::fprintf(stderr, "%s\n", dlerror());
    return 1;
  }

  test::Workgroup workgroup(reinterpret_cast<void (*)()>(dlsym(library, "main")), {number(2), number(3), number(4)});
  for (int index = kFirstResource; index + kResourceWords <= argc; index += kResourceWords) {
    std::ifstream file(argv[index + 3], std::ios::binary);
    workgroup.resources[name(index)].assign(std::istreambuf_iterator<char>(file), {});
  }
  for (uint32_t z = 0; z < number(7); ++z) {
    for (uint32_t y = 0; y < number(6); ++y) {
      for (uint32_t x = 0; x < number(5); ++x) workgroup.run({x, y, z});
    }
  }
  for (int index = kFirstResource; index + kResourceWords <= argc; index += kResourceWords) {
    std::ofstream(argv[index + 3], std::ios::binary) << workgroup.resources[name(index)];
  }
  return 0;
}
