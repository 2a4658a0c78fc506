// Assemblers and the files that simulators load.
#include <algorithm>

#include "hw/amd/code_object.h"
#include "hw/amd/instruction.h"
#include "hw/intel/encoding.h"
#include "hw/intel/simulator.h"
#include "hw/intel/zebin.h"
#include "hw/libresoc/instruction.h"
#include "hw/libresoc/object.h"
#include "hw/libresoc/simulator.h"
#include "tests/parsers/harness/parsers.h"

namespace tachylite::parsers {
namespace {

/// A small input can ask for megabytes of zeros.
template <typename T>
std::span<const T> start_of(const std::vector<T>& code) {
  return std::span(code).first(std::min(code.size(), 1024 / sizeof(T)));
}

/// Some of it will be instructions.
template <typename T>
std::vector<T> noise(uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<T> code(128 / sizeof(T));
  for (T& item : code) item = static_cast<T>(random());
  return code;
}

void decode(const libresoc::Object& object) {
  const std::span<const uint32_t> words = start_of(object.code);
  libresoc::disassemble(words, object.code_address);
  libresoc::Program(words, object.code_address).words();
}

}  // namespace

void feed_power_assembly(std::string_view input) {
  const libresoc::Object object = libresoc::assemble(input);
  decode(object);
  // Copying megabytes of zeros would take all of a fuzzer's time.
  if (object.code.size() + object.data.size() < 100'000) libresoc::write_elf(object);
}

Seeds power_assembly_seeds() {
  return {"_start: li 3,10; mtctr 3\nagain: addi 4,4,-1 # A loop\n bdnz again\n cmpdi 4,0; beq 1f; nop\n1: blr\n",
          "setvl 0,0,8,0,1,1\nsv.lwz/m=r3/zz *40,8(5)\nsv.add. *8,*16,r24\nsv.fmadds *32,*40,2,*48\n",
          "sv.beq/all *cr8,.\nsv.ori/sm=r3/dm=r10 *%r8,*%r16,(1<<4)|3\nrldicl 3,4,5,6\nsrwi 1,2,3\nsc 1\n",
          ".text; lis 3,table@ha; addi 3,3,table@l\n.data\n.align 4\ntable: .long 1,2*3,end-table\n.byte 7\n"
          ".space 9\n.quad -1\nend:\n"};
}

void feed_power_elf(std::string_view input) { decode(libresoc::read_elf(array_of<uint8_t>(input))); }

Seeds power_elf_seeds() {
  Seeds seeds = power_assembly_seeds();
  for (std::string& seed : seeds) seed = string_of(libresoc::write_elf(libresoc::assemble(seed)));
  return seeds;
}

void feed_amd_elf(std::string_view input) {
  const amd::CodeObject object = amd::read_code_object(array_of<uint8_t>(input));
  const std::vector<uint32_t> code = object.code();
  const unsigned wave_size = object.kernels.empty() ? 32 : object.kernels[0].wave_size;
  amd::disassemble(start_of(code), wave_size);
  const amd::Program decoded(start_of(code), wave_size);
}

Seeds amd_elf_seeds() {
  Seeds seeds;
  for (const unsigned wave_size : {32, 64}) {
    seeds.push_back(string_of(amd::write_code_object(
        noise<uint32_t>(wave_size), {.name = "main",
                                     .code_bytes = 128,
                                     .wave_size = wave_size,
                                     .sgpr_count = 16,
                                     .vgpr_count = 8,
                                     .kernarg_bytes = 12,
                                     .arguments = {{"global_buffer", 0, 8}, {"dynamic_shared_pointer", 8, 4, 16}},
                                     .required_size = {{8, 8, 1}}})));
  }
  return seeds;
}

void feed_intel_elf(std::string_view input) {
  for (const intel::ZebinKernel& kernel : intel::read_zebin(array_of<uint8_t>(input), 1 << 20).kernels) {
    intel::disassemble(start_of(kernel.code));
    const intel::Program decoded(start_of(kernel.code));
  }
}

Seeds intel_elf_seeds() {
  Seeds seeds;
  for (const uint32_t simd_size : {8, 16}) {
    seeds.push_back(string_of(intel::write_zebin({.name = "main",
                                                  .code = noise<uint8_t>(simd_size),
                                                  .simd_size = simd_size,
                                                  .shared_bytes = 64,
                                                  .scratch_bytes = 1024,
                                                  .thread_payload = {{"local_id", 0, 96}},
                                                  .common_payload = {{"arg_bypointer", 32, 8, 0, 0, "stateless"}}})));
  }
  return seeds;
}

}  // namespace tachylite::parsers
