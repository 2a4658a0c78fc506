// The dx.op operations that we call. Several may share a function, and its first argument tells them apart.
#pragma once

#include <cstdint>
#include <string_view>

#include "compiler/backends/dxil/module.h"

namespace tachylite::dxil {

struct Operation {
  uint32_t opcode;
  /// After `dx.op.`, and before the overload's type.
  std::string_view function;
  Effect effect;
};

namespace op {

// clang-format off
inline constexpr Operation
    kLoadInput           {4,   "loadInput",                     Effect::none},
    kStoreOutput         {5,   "storeOutput",                   Effect::any},
    kFAbs                {6,   "unary",                         Effect::none},
    kCos                 {12,  "unary",                         Effect::none},
    kSin                 {13,  "unary",                         Effect::none},
    kExp                 {21,  "unary",                         Effect::none},
    kLog                 {23,  "unary",                         Effect::none},
    kSqrt                {24,  "unary",                         Effect::none},
    kRoundEven           {26,  "unary",                         Effect::none},
    kRoundDown           {27,  "unary",                         Effect::none},
    kRoundUp             {28,  "unary",                         Effect::none},
    kRoundToZero         {29,  "unary",                         Effect::none},
    kReverseBits         {30,  "unary",                         Effect::none},
    kCountBits           {31,  "unaryBits",                     Effect::none},
    kFirstBitLow         {32,  "unaryBits",                     Effect::none},
    kFirstBitHigh        {33,  "unaryBits",                     Effect::none},
    kFMax                {35,  "binary",                        Effect::none},
    kFMin                {36,  "binary",                        Effect::none},
    kIMax                {37,  "binary",                        Effect::none},
    kIMin                {38,  "binary",                        Effect::none},
    kUMax                {39,  "binary",                        Effect::none},
    kUMin                {40,  "binary",                        Effect::none},
    kFMad                {46,  "tertiary",                      Effect::none},
    kFma                 {47,  "tertiary",                      Effect::none},
    kCreateHandle        {57,  "createHandle",                  Effect::reads},
    kCBufferLoad         {59,  "cbufferLoadLegacy",             Effect::reads},
    kSample              {60,  "sample",                        Effect::reads},
    kSampleBias          {61,  "sampleBias",                    Effect::reads},
    kSampleLevel         {62,  "sampleLevel",                   Effect::reads},
    kSampleGrad          {63,  "sampleGrad",                    Effect::reads},
    kSampleCmp           {64,  "sampleCmp",                     Effect::reads},
    kSampleCmpLevelZero  {65,  "sampleCmpLevelZero",            Effect::reads},
    kTextureLoad         {66,  "textureLoad",                   Effect::reads},
    kTextureStore        {67,  "textureStore",                  Effect::any},
    kBufferLoad          {68,  "bufferLoad",                    Effect::reads},
    kBufferStore         {69,  "bufferStore",                   Effect::any},
    kGetDimensions       {72,  "getDimensions",                 Effect::reads},
    kGather              {73,  "textureGather",                 Effect::reads},
    kGatherCmp           {74,  "textureGatherCmp",              Effect::reads},
    kSamplePosition      {76,  "renderTargetGetSamplePosition", Effect::reads},
    kAtomicBinOp         {78,  "atomicBinOp",                   Effect::any},
    kCompareExchange     {79,  "atomicCompareExchange",         Effect::any},
    kBarrier             {80,  "barrier",                       Effect::synchronizes},
    kCalculateLod        {81,  "calculateLOD",                  Effect::reads},
    kDiscard             {82,  "discard",                       Effect::any},
    kCoarseDerivativeX   {83,  "unary",                         Effect::none},
    kCoarseDerivativeY   {84,  "unary",                         Effect::none},
    kFineDerivativeX     {85,  "unary",                         Effect::none},
    kFineDerivativeY     {86,  "unary",                         Effect::none},
    kEvalSnapped         {87,  "evalSnapped",                   Effect::none},
    kEvalSampleIndex     {88,  "evalSampleIndex",               Effect::none},
    kEvalCentroid        {89,  "evalCentroid",                  Effect::none},
    kSampleIndex         {90,  "sampleIndex",                   Effect::none},
    kCoverage            {91,  "coverage",                      Effect::none},
    kThreadId            {93,  "threadId",                      Effect::none},
    kGroupId             {94,  "groupId",                       Effect::none},
    kThreadIdInGroup     {95,  "threadIdInGroup",               Effect::none},
    kThreadIndexInGroup  {96,  "flattenedThreadIdInGroup",      Effect::none},
    kMakeDouble          {101, "makeDouble",                    Effect::none},
    kSplitDouble         {102, "splitDouble",                   Effect::none},
    kWaveLaneIndex       {111, "waveGetLaneIndex",              Effect::reads},
    kWaveLaneCount       {112, "waveGetLaneCount",              Effect::none},
    kWaveAnyTrue         {113, "waveAnyTrue",                   Effect::any},
    kWaveAllTrue         {114, "waveAllTrue",                   Effect::any},
    kWaveBallot          {116, "waveActiveBallot",              Effect::any},
    kWaveReadLaneAt      {117, "waveReadLaneAt",                Effect::any},
    kWaveReadLaneFirst   {118, "waveReadLaneFirst",             Effect::any},
    kWaveActiveOp        {119, "waveActiveOp",                  Effect::any},
    kWaveActiveBit       {120, "waveActiveBit",                 Effect::any},
    kWavePrefixOp        {121, "wavePrefixOp",                  Effect::any},
    kQuadReadLaneAt      {122, "quadReadLaneAt",                Effect::any},
    kQuadOp              {123, "quadOp",                        Effect::any},
    kFloatToHalfBits     {130, "legacyF32ToF16",                Effect::none},
    kHalfBitsToFloat     {131, "legacyF16ToF32",                Effect::none},
    kRawBufferLoad       {139, "rawBufferLoad",                 Effect::reads},
    kRawBufferStore      {140, "rawBufferStore",                Effect::any};
// clang-format on

}  // namespace op

constexpr bool is_wave_operation(uint64_t opcode) {
  return opcode >= op::kWaveLaneIndex.opcode && opcode <= op::kQuadOp.opcode;
}

/// What a resource or a signature's element holds.
enum class ComponentType : uint8_t { none = 0, i32 = 4, u32 = 5, f32 = 9, snorm = 13, unorm = 14 };

}  // namespace tachylite::dxil
