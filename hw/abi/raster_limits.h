// The rasteriser's limits, which the device reports as its own.
#pragma once

#include <cstdint>

namespace tachylite::abi {

inline constexpr uint32_t kMaxVertexAttributes = 32;
inline constexpr uint32_t kMaxVertexBindings = 32;
inline constexpr uint32_t kMaxViewports = 16;
inline constexpr uint32_t kMaxColorAttachments = 8;
inline constexpr uint32_t kMaxDualSourceAttachments = 2;
inline constexpr uint32_t kMaxViews = 32;
inline constexpr uint32_t kMaxFramebufferSize = 16384;
inline constexpr uint32_t kMaxFramebufferLayers = 2048;
/// Any power of two up to this works, at the standard locations.
inline constexpr uint32_t kMaxSamples = 8;
/// Clip and cull distances, each and together.
inline constexpr uint32_t kMaxClipCullDistances = 8;

inline constexpr uint32_t kMaxPatchVertices = 32;
inline constexpr uint32_t kMaxTessellationLevel = 64;
inline constexpr uint32_t kMaxGeometryInvocations = 32;
inline constexpr uint32_t kMaxGeometryVertices = 1024;
/// The vertices of one mesh workgroup, and its primitives.
inline constexpr uint32_t kMaxMeshOutputs = 256;
/// In one draw, or from one task workgroup.
inline constexpr uint32_t kMaxMeshWorkgroups = 1 << 22;

inline constexpr uint32_t kSubpixelBits = 8;
/// Sizes start at 0, and widths at 1 pixel. By default lines are rectangles: strictLines.
inline constexpr float kMaxPointSize = 1024;
inline constexpr float kMaxLineWidth = 256;
inline constexpr uint32_t kMaxStippleFactor = 256;
inline constexpr float kPointAndLineGranularity = 1.0f / 128;

/// The range and step of InterpolateAtOffset.
inline constexpr float kMinInterpolationOffset = -2;
inline constexpr float kMaxInterpolationOffset = 2;
inline constexpr uint32_t kInterpolationOffsetBits = 8;

}  // namespace tachylite::abi
