// Assemblers and the files that simulators load.
#include "hw/libresoc/instruction.h"
#include "hw/libresoc/object.h"
#include "hw/libresoc/simulator.h"
#include "tests/parsers/harness/parsers.h"

namespace tachylite::parsers {
namespace {

void decode(const libresoc::Object& object) {
  // A few letters can ask for megabytes of zeros.
  const auto words = std::span(object.code).first(std::min<size_t>(object.code.size(), 256));
  libresoc::disassemble(words, object.code_address);
  libresoc::Program(words, object.code_address).words();
}

}  // namespace

void feed_power_assembly(std::string_view input) {
  const libresoc::Object object = libresoc::assemble(input);
  decode(object);
  libresoc::write_elf(object);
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

}  // namespace tachylite::parsers
