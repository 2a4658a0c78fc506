// The encoding of Skylake's EUs. The tests take each of its rows to iga64.
#include "hw/intel/encoding.h"
#include "hw/intel/generation.h"

namespace tachylite::intel {
namespace {

using enum Opcode;
using enum Type;

constexpr Code<Opcode> kOpcodes[] = {
    {illegal, 0x00}, {mov, 0x01},    {sel, 0x02},    {movi, 0x03},   {not_, 0x04}, {and_, 0x05}, {or_, 0x06},
    {xor_, 0x07},    {shr, 0x08},    {shl, 0x09},    {smov, 0x0a},   {asr, 0x0c},  {cmp, 0x10},  {cmpn, 0x11},
    {csel, 0x12},    {bfrev, 0x17},  {bfe, 0x18},    {bfi1, 0x19},   {bfi2, 0x1a}, {jmpi, 0x20}, {if_, 0x22},
    {else_, 0x24},   {endif, 0x25},  {while_, 0x27}, {break_, 0x28}, {cont, 0x29}, {halt, 0x2a}, {calla, 0x2b},
    {call, 0x2c},    {ret, 0x2d},    {goto_, 0x2e},  {join, 0x2f},   {wait, 0x30}, {send, 0x31}, {sendc, 0x32},
    {sends, 0x33},   {sendsc, 0x34}, {math, 0x38},   {add, 0x40},    {mul, 0x41},  {avg, 0x42},  {frc, 0x43},
    {rndu, 0x44},    {rndd, 0x45},   {rnde, 0x46},   {rndz, 0x47},   {mac, 0x48},  {mach, 0x49}, {lzd, 0x4a},
    {fbh, 0x4b},     {fbl, 0x4c},    {cbit, 0x4d},   {addc, 0x4e},   {subb, 0x4f}, {sad2, 0x50}, {sada2, 0x51},
    {dp4, 0x54},     {dph, 0x55},    {dp3, 0x56},    {dp2, 0x57},    {line, 0x59}, {pln, 0x5a},  {mad, 0x5b},
    {lrp, 0x5c},     {madm, 0x5d},   {nop, 0x7e}};

constexpr Code<Type> kRegisterTypes[] = {{ud, 0}, {d, 1}, {uw, 2}, {w, 3}, {ub, 4}, {b, 5},
                                         {df, 6}, {f, 7}, {uq, 8}, {q, 9}, {hf, 10}};
constexpr Code<Type> kImmediateTypes[] = {{ud, 0}, {d, 1}, {uw, 2}, {w, 3}, {uv, 4},  {vf, 5},
                                          {v, 6},  {f, 7}, {uq, 8}, {q, 9}, {df, 10}, {hf, 11}};
constexpr Code<Type> kTernaryTypes[] = {{f, 0}, {d, 1}, {ud, 2}, {df, 3}, {hf, 4}};

constexpr uint64_t kControls[] = {0x2,    0x4000, 0x4001,  0x4002,  0x4003,  0x4004,  0x4005,  0x4007,
                                  0x4008, 0x4009, 0x400d,  0x6000,  0x6001,  0x6002,  0x6003,  0x6004,
                                  0x6005, 0x6007, 0x6009,  0x600d,  0x6010,  0x6100,  0x8000,  0x8002,
                                  0x8004, 0x8100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100};
constexpr uint64_t kDataTypes[] = {0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745,
                                   0x4075d, 0x41041, 0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x5c75d,
                                   0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c, 0x40c,   0x4005d, 0x40145, 0x41040,
                                   0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c, 0x49248, 0x4b248};
constexpr uint64_t kOffsets[] = {0x0,    0x1,    0x8,    0xf,    0x10,   0x80,   0x100,  0x180,  0x200,  0x210,  0x280,
                                 0x1000, 0x1001, 0x1081, 0x1082, 0x1083, 0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180,
                                 0x11e8, 0x2000, 0x2180, 0x3000, 0x3c87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701c};
constexpr uint64_t kRegions[] = {0x0,   0x2,   0x10,  0x12,  0x18,  0x20,  0x28,  0x48,  0x50,  0x70,  0x78,
                                 0x300, 0x302, 0x308, 0x310, 0x312, 0x320, 0x328, 0x338, 0x340, 0x342, 0x348,
                                 0x350, 0x360, 0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46a, 0x588};
constexpr uint64_t kTernaryControls[] = {0x806001, 0x6001, 0x8001, 0x8021};
constexpr uint64_t kTernarySources[] = {0x7272720f000, 0x7272720f002, 0x7272720f008, 0x7272720f020};

constexpr Compaction kOpcodeAsItIs{{6, 0}, {6, 0}};
constexpr Compaction kControl{{12, 8}, pieces({{8, 8}, {34, 34}, {10, 9}, {23, 12}, {33, 31}}), kControls};
constexpr Compaction kDataType{{17, 13}, pieces({{46, 35}, {94, 89}, {63, 61}}), kDataTypes};
constexpr Compaction kBreakpointAndCondition{pieces({{7, 7}, {27, 23}}), pieces({{30, 30}, {28, 28}, {27, 24}})};
constexpr Compaction kFirstRegion{{34, 30}, {88, 77}, kRegions};
constexpr Compaction kFirstRegisters{{55, 40}, pieces({{60, 53}, {76, 69}})};

constexpr Compaction kCompactPlain[] = {
    kOpcodeAsItIs,
    kControl,
    kDataType,
    kBreakpointAndCondition,
    kFirstRegion,
    kFirstRegisters,
    {{22, 18}, pieces({{52, 48}, {68, 64}, {100, 96}}), kOffsets},
    {{39, 35}, {120, 109}, kRegions},
    {{63, 56}, {108, 101}},
};

constexpr Compaction kCompactImmediate[] = {
    kOpcodeAsItIs,
    kControl,
    kDataType,
    kBreakpointAndCondition,
    kFirstRegion,
    kFirstRegisters,
    {{22, 18}, pieces({{52, 48}, {68, 64}}), kOffsets},
    {pieces({{63, 56}, {39, 35}}), {127, 96}, {}, true},
};

constexpr Compaction kCompactTernary[] = {
    kOpcodeAsItIs,
    {{9, 8}, pieces({{28, 8}, {36, 32}}), kTernaryControls},
    {{11, 10}, pieces({{55, 37}, {72, 65}, {93, 86}, {114, 107}}), kTernarySources},
    {{18, 12}, {62, 56}},
    {{31, 30}, {31, 30}},
    {pieces({{28, 28}, {33, 32}}), pieces({{64, 64}, {85, 85}, {106, 106}})},
    {{42, 34}, pieces({{75, 73}, {96, 94}, {117, 115}})},
    {{63, 43}, pieces({{82, 76}, {103, 97}, {124, 118}})},
};

// clang-format off
constexpr Generation kGen9{
    .opcodes = kOpcodes,
    .register_types = kRegisterTypes, .immediate_types = kImmediateTypes, .ternary_types = kTernaryTypes,

    .opcode = {6, 0}, .compacted = 29, .align16 = 8, .size = {23, 21}, .first_channel = {13, 11}, .no_mask = 34,
    .predicate = {19, 16}, .invert_predicate = 20, .flag = {33, 32}, .condition = {27, 24}, .math_function = {27, 24},
    .saturate = 31, .write_accumulator = 28, .branch_control = 28, .no_source_dependency = 28,
    .thread_control = {15, 14}, .no_dependency_check = 10, .no_dependency_clear = 9, .breakpoint = 30,

    .destination = {.file = {36, 35}, .type = {40, 37}, .number = {60, 53}, .offset = {52, 48},
                    .indirect = 63, .address_word = {60, 57}, .displacement = pieces({{56, 48}, {47, 47}}),
                    .horizontal = {62, 61}, .macro = {51, 48}},
    .sources = {{{.file = {42, 41}, .type = {46, 43}, .number = {76, 69}, .offset = {68, 64},
                  .indirect = 79, .address_word = {76, 73}, .displacement = pieces({{72, 64}, {95, 95}}),
                  .horizontal = {81, 80}, .width = {84, 82}, .vertical = {88, 85},
                  .absolute = 77, .negate = 78, .macro = {67, 64}},
                 {.file = {90, 89}, .type = {94, 91}, .number = {108, 101}, .offset = {100, 96},
                  .indirect = 111, .address_word = {108, 105}, .displacement = pieces({{104, 96}, {121, 121}}),
                  .horizontal = {113, 112}, .width = {116, 114}, .vertical = {120, 117},
                  .absolute = 109, .negate = 110, .macro = {99, 96}}}},
    .immediate32 = {127, 96}, .immediate64 = {127, 64}, .uip = {95, 64},

    .ternary_destination_type = {48, 46}, .ternary_source_type = {45, 43},
    .ternary_destination = {.number = {63, 56}, .offset = {55, 53}, .channels = {52, 49}},
    .ternary_sources = {{{.number = {83, 76}, .offset = pieces({{84, 84}, {75, 73}}), .channels = {72, 65},
                          .replicate = 64, .absolute = 37, .negate = 38},
                         {.number = {104, 97}, .offset = pieces({{105, 105}, {96, 94}}), .channels = {93, 86},
                          .replicate = 85, .absolute = 39, .negate = 40, .half = 36},
                         {.number = {125, 118}, .offset = pieces({{126, 126}, {117, 115}}), .channels = {114, 107},
                          .replicate = 106, .absolute = 41, .negate = 42, .half = 35}}},

    .shared_function = {27, 24}, .descriptor = {126, 96}, .end_of_thread = 127,
    .send = {.response_is_general = 35, .descriptor_place = {90, 89}, .in_register = 0, .in_instruction = 3,
             .extended_high = pieces({{67, 64}, {83, 80}, {88, 85}, {94, 91}})},
    .split_send = {.response_is_general = 35, .second_is_general = 36, .second_number = {51, 44},
                   .descriptor_place = 77, .in_register = 1, .in_instruction = 0,
                   .extended_in_register = 61, .extended_register = {82, 80},
                   .second_length = {67, 64}, .extended_high = {95, 80}},

    .compact_plain = kCompactPlain, .compact_immediate = kCompactImmediate, .compact_ternary = kCompactTernary,
};
// clang-format on

}  // namespace

const Generation& gen9() { return kGen9; }

}  // namespace tachylite::intel
