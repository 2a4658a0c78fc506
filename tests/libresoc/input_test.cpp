// Assembly and ELF files, good and bad.
#include <elf.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "hw/libresoc/instruction.h"
#include "hw/libresoc/object.h"

namespace tachylite::libresoc {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Assembler, AnErrorGivesItsLineAndCause) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"frob 1,2", "there is no instruction frob"},
           {"addi. 1,2,3", "there is no instruction addi."},
           {"add 1,2", "add takes 3 operands, not 2: RT,RA,RB"},
           {"add 1,,2", "an operand is empty"},
           {"add 1,2,f3", "RB cannot be f3"},
           {"add 1,2,40", "RB is out of reach without the sv. prefix"},
           {"sv.add 1,2,128", "RB must be a register below 128"},
           {"sv.fmadd *1,2,3,4", "FRT must be a scalar below 64 or a vector at an even register"},
           {"sv.cmp *2,0,1,2", "start a vector at a multiple of 4 fields"},
           {"addi 1,2,40000", "SI cannot be 40000"},
           {"ld 1,2(3)", "no multiple of 4"},
           {"lwz 1,2", "D(RA)"},
           {"lwzu 1,4(1)", "a load cannot update its own destination"},
           {"setvl 0,0,65,0,1,1", "N cannot be 65"},
           {"sv.setvl 0,0,4,0,1,1", "it takes no prefix"},
           {"sv.add/fast 1,2,3", "there is no specifier /fast"},
           {"sv.add/m=r4 1,2,3", "\"r4\" is none of 1<<r3 r3"},
           {"sv.add/sm=r3 1,2,3", "its prefix cannot hold these modes together"},
           {"sv.ori/sm=r3/dm=eq 1,2,3", "its prefix cannot hold these modes together"},
           {"add/m=r3 1,2,3", "only an sv. instruction takes specifiers"},
           {"b nowhere", "nowhere is not defined"},
           {"start:", "start is defined twice"},
           {".byte 256", "256 does not fit in .byte"},
           {R"(.ascii "a\")", "is not a quoted string"},
           {R"(.ascii "a" "b")", "is not a quoted string"},
           {".long 1/0", "a division by zero"},
           {".space -1", "-1 is not between 0 and"},
           {".macro m", "there is no directive .macro"},
           {".data; nop", "an instruction can only be in .text"},
           {".long " + std::string(1000, '('), "nests too deeply"}}) {
    const std::string text = "start: nop\r\n# Lines end in any of three ways\r" + line;
    EXPECT_THAT([&] { assemble(text, "t.s"); },
                ThrowsMessage<Error>(testing::AllOf(testing::StartsWith("t.s:3: "), HasSubstr(cause))));
  }
}

TEST(Assembler, SpellingsThatMeanTheSame) {
  const std::vector<uint32_t> expected = assemble("sv.lwz/m=r3/zz *40,8(5)").code;
  for (const char* text :
       {"\xef\xbb\xbf\tSV.LWZ/ZZ/M=R3\t*R40 , 0x8 ( R5 )\r\n\r\n", "sv.lwz/sm=r3/dm=r3/sz/dz *%r40,2*4(%r5) # x"}) {
    EXPECT_EQ(assemble(text).code, expected) << text;
  }
  EXPECT_EQ(assemble("sv.beq/all *cr8,.").code, assemble("sv.bc/all 12,*34,0").code);
}

TEST(Elf, WhatIsWrittenIsRead) {
  const Object written = assemble("nop; _start: sv.add *8,*16,*24; .data; table: .long 1,2");
  const Object read = read_elf(write_elf(written));
  EXPECT_EQ(read.code, written.code);
  EXPECT_EQ(read.entry, read.code_address + 4);
  ASSERT_EQ(read.data.size(), 1);
  EXPECT_THAT(read.data[0].bytes, testing::ElementsAre(1, 0, 0, 0, 2, 0, 0, 0));
  ASSERT_EQ(read.symbols.size(), 2);
  EXPECT_EQ(read.symbols[1].name, "table");
  EXPECT_EQ(read.symbols[1].address, read.data[0].address);
}

TEST(Elf, ADamagedFileIsRefused) {
  std::vector<uint8_t> bytes = write_elf(assemble("nop"));
  for (size_t size = 4; size < bytes.size(); size += 37) {
    EXPECT_THAT([&] { read_elf(std::span(bytes).first(size)); }, ThrowsMessage<Error>(HasSubstr("cut short")));
  }
  bytes[18] = 62;  // The machine: x86-64.
  EXPECT_THAT([&] { read_elf(bytes); }, ThrowsMessage<Error>(HasSubstr("not for 64-bit little-endian Power")));
}

TEST(Elf, ASmallFileCannotTakeAllOfMemory) {
  std::vector<uint8_t> bytes = write_elf(assemble("nop"));
  bytes[sizeof(Elf64_Ehdr) + offsetof(Elf64_Phdr, p_memsz)] = 0;
  EXPECT_THAT([&] { read_elf(bytes); }, ThrowsMessage<Error>(HasSubstr("larger in the file than in memory")));

  // Every symbol has the same name, which fills section 2.
  const std::vector<uint8_t> name(1 << 20, 'a'), symbols(100 * sizeof(Elf64_Sym));
  const sim::ElfSection tables[] = {{.name = ".strtab", .type = SHT_STRTAB, .bytes = name},
                                    {.name = ".symtab", .type = SHT_SYMTAB, .link = 2, .bytes = symbols}};
  bytes = sim::write_elf(assemble("nop"), {.type = ET_EXEC, .machine = EM_PPC64}, tables);
  EXPECT_THAT([&] { read_elf(bytes); }, ThrowsMessage<Error>(HasSubstr("bytes of names")));
}

}  // namespace
}  // namespace tachylite::libresoc
