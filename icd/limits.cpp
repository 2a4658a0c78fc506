#include "icd/limits.h"

#include <bit>
#include <cstring>

#include "base/build_id.h"
#include "base/hash.h"
#include "compiler/ir/shader_info.h"
#include "hw/abi/bvh.h"
#include "hw/abi/raster_limits.h"
#include "hw/abi/ray_frame.h"
#include "hw/abi/resources.h"
#include "icd/physical_device.h"
#include "icd/shader_stages.h"
#include "icd/structures.h"
#include "runtime/device.h"
#include "runtime/image/image.h"
#include "runtime/ray/pipeline.h"

namespace tachylite::icd {
namespace {

constexpr uint32_t kMaxWorkgroupInvocations = 1024;

/// Khronos has given us no ids. These are outside the range of PCI's and of its own; the vendor's spells "TACH".
constexpr uint32_t kVendorId = 0x54414348;
constexpr auto kDriverId = static_cast<VkDriverId>(0);

void make_uuid(uint8_t (&uuid)[VK_UUID_SIZE], std::string_view text) {
  const Hash128 hash = hash_bytes_128(text.data(), text.size());
  std::memcpy(uuid, &hash, sizeof uuid);
}

void set_identity(Properties& properties, const runtime::Target& target, const Settings& settings) {
  properties.apiVersion = kApiVersion;
  properties.driverVersion = VK_MAKE_API_VERSION(0, TACHYLITE_MAJOR, TACHYLITE_MINOR, TACHYLITE_PATCH);
  properties.vendorID = kVendorId;
  properties.deviceID = static_cast<uint16_t>(hash_bytes(target.name.data(), target.name.size()));
  properties.deviceType = static_cast<VkPhysicalDeviceType>(settings.reported_device_type);
  properties.conformanceVersion = std::bit_cast<VkConformanceVersion>(settings.reported_conformance);
  properties.driverID = kDriverId;
  copy_text(properties.deviceName, target.device_name);
  copy_text(properties.driverName, "Tachylite");
  copy_text(properties.driverInfo, "Tachylite " TACHYLITE_VERSION);
  make_uuid(properties.deviceUUID, target.name);
  make_uuid(properties.driverUUID, properties.driverInfo);
  make_uuid(properties.pipelineCacheUUID, fmt::format("{} {}", build_id(), target.name));
}

void set_memory_limits(Properties& properties, uint64_t heap_bytes) {
  VkPhysicalDeviceLimits& limits = properties.limits;
  // Vulkan allows no less, even where `ulimit -v` leaves less.
  properties.maxMemoryAllocationSize = properties.maxBufferSize = std::max<uint64_t>(heap_bytes, 1 << 30);
  limits.maxUniformBufferRange = 1 << 16;
  limits.maxStorageBufferRange = kMaxBufferRangeBytes;
  limits.maxTexelBufferElements = abi::kMaxTexelBufferElements;
  limits.maxPushConstantsSize = abi::kMaxPushConstantBytes;
  limits.maxMemoryAllocationCount = UINT32_MAX;
  limits.bufferImageGranularity = 1;
  limits.minMemoryMapAlignment = 64;
  properties.minImportedHostPointerAlignment = kHostPointerAlignmentBytes;
  limits.nonCoherentAtomSize = 64;
  limits.optimalBufferCopyOffsetAlignment = limits.optimalBufferCopyRowPitchAlignment = 64;
  limits.minUniformBufferOffsetAlignment = limits.minStorageBufferOffsetAlignment = 16;
  limits.minTexelBufferOffsetAlignment = 16;
  properties.storageTexelBufferOffsetAlignmentBytes = properties.uniformTexelBufferOffsetAlignmentBytes = 16;
  properties.storageTexelBufferOffsetSingleTexelAlignment = VK_TRUE;
  properties.uniformTexelBufferOffsetSingleTexelAlignment = VK_TRUE;
  properties.robustStorageBufferAccessSizeAlignment = properties.robustUniformBufferAccessSizeAlignment = 1;
  properties.robustBufferAccessUpdateAfterBind = VK_TRUE;
  // Every access is checked, whatever a pipeline asks for.
  properties.defaultRobustnessStorageBuffers = properties.defaultRobustnessUniformBuffers =
      properties.defaultRobustnessVertexInputs = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2_EXT;
  properties.defaultRobustnessImages = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_2_EXT;
}

void set_descriptor_limits(Properties& properties) {
  VkPhysicalDeviceLimits& limits = properties.limits;
  for (uint32_t* limit : {&limits.maxPerStageDescriptorSamplers,
                          &limits.maxPerStageDescriptorUniformBuffers,
                          &limits.maxPerStageDescriptorStorageBuffers,
                          &limits.maxPerStageDescriptorSampledImages,
                          &limits.maxPerStageDescriptorStorageImages,
                          &limits.maxPerStageDescriptorInputAttachments,
                          &limits.maxPerStageResources,
                          &limits.maxDescriptorSetSamplers,
                          &limits.maxDescriptorSetUniformBuffers,
                          &limits.maxDescriptorSetStorageBuffers,
                          &limits.maxDescriptorSetUniformBuffersDynamic,
                          &limits.maxDescriptorSetStorageBuffersDynamic,
                          &limits.maxDescriptorSetSampledImages,
                          &limits.maxDescriptorSetStorageImages,
                          &limits.maxDescriptorSetInputAttachments,
                          &limits.maxFragmentCombinedOutputResources,
                          &limits.maxSamplerAllocationCount,
                          &properties.maxCustomBorderColorSamplers,
                          &properties.maxPerSetDescriptors,
                          &properties.maxPerStageDescriptorUpdateAfterBindSamplers,
                          &properties.maxPerStageDescriptorUpdateAfterBindUniformBuffers,
                          &properties.maxPerStageDescriptorUpdateAfterBindStorageBuffers,
                          &properties.maxPerStageDescriptorUpdateAfterBindSampledImages,
                          &properties.maxPerStageDescriptorUpdateAfterBindStorageImages,
                          &properties.maxPerStageDescriptorUpdateAfterBindInputAttachments,
                          &properties.maxPerStageUpdateAfterBindResources,
                          &properties.maxDescriptorSetUpdateAfterBindSamplers,
                          &properties.maxDescriptorSetUpdateAfterBindUniformBuffers,
                          &properties.maxDescriptorSetUpdateAfterBindStorageBuffers,
                          &properties.maxDescriptorSetUpdateAfterBindUniformBuffersDynamic,
                          &properties.maxDescriptorSetUpdateAfterBindStorageBuffersDynamic,
                          &properties.maxDescriptorSetUpdateAfterBindSampledImages,
                          &properties.maxDescriptorSetUpdateAfterBindStorageImages,
                          &properties.maxDescriptorSetUpdateAfterBindInputAttachments}) {
    *limit = kMaxDescriptors;
  }
  constexpr uint32_t kMaxInlineUniformBlocks = 64;
  for (uint32_t* limit : {&properties.maxPerStageDescriptorInlineUniformBlocks,
                          &properties.maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks,
                          &properties.maxDescriptorSetInlineUniformBlocks,
                          &properties.maxDescriptorSetUpdateAfterBindInlineUniformBlocks}) {
    *limit = kMaxInlineUniformBlocks;
  }
  properties.maxInlineUniformBlockSize = kMaxInlineUniformBlockBytes;
  properties.maxInlineUniformTotalSize = kMaxInlineUniformBlocks * kMaxInlineUniformBlockBytes;
  properties.maxUpdateAfterBindDescriptorsInAllPools = UINT32_MAX;
  for (VkBool32* native : {&properties.shaderUniformBufferArrayNonUniformIndexingNative,
                           &properties.shaderStorageBufferArrayNonUniformIndexingNative}) {
    *native = VK_TRUE;
  }
  properties.maxPushDescriptors = 32;
  limits.maxBoundDescriptorSets = abi::kMaxDescriptorSets;
}

void set_image_limits(Properties& properties) {
  VkPhysicalDeviceLimits& limits = properties.limits;
  limits.maxImageDimension1D = limits.maxImageDimension2D = abi::kMaxImageExtent;
  limits.maxImageDimensionCube = abi::kMaxImageExtentCube;
  limits.maxImageDimension3D = abi::kMaxImageExtent3D;
  limits.maxImageArrayLayers = abi::kMaxImageLayers;
  limits.subTexelPrecisionBits = abi::kSubTexelPrecisionBits;
  limits.mipmapPrecisionBits = abi::kMipmapPrecisionBits;
  limits.maxSamplerLodBias = abi::kMaxSamplerLodBias;
  limits.maxSamplerAnisotropy = abi::kMaxSamplerAnisotropy;
  limits.minTexelOffset = limits.minTexelGatherOffset = -32;
  limits.maxTexelOffset = limits.maxTexelGatherOffset = 31;
  for (VkSampleCountFlags* counts :
       {&limits.framebufferColorSampleCounts, &limits.framebufferDepthSampleCounts,
        &limits.framebufferStencilSampleCounts, &limits.framebufferNoAttachmentsSampleCounts,
        &limits.sampledImageColorSampleCounts, &limits.sampledImageIntegerSampleCounts,
        &limits.sampledImageDepthSampleCounts, &limits.sampledImageStencilSampleCounts,
        &limits.storageImageSampleCounts, &properties.framebufferIntegerColorSampleCounts}) {
    *counts = runtime::kSampleCounts;
  }
  properties.filterMinmaxSingleComponentFormats = properties.filterMinmaxImageComponentMapping = VK_TRUE;
}

void set_shader_limits(Properties& properties, uint32_t subgroup_size, uint32_t other_subgroup_size) {
  VkPhysicalDeviceLimits& limits = properties.limits;
  limits.maxComputeSharedMemorySize = 1 << 16;
  limits.maxComputeWorkGroupInvocations = kMaxWorkgroupInvocations;
  std::ranges::fill(limits.maxComputeWorkGroupSize, kMaxWorkgroupInvocations);
  std::ranges::fill(limits.maxComputeWorkGroupCount, 65535);
  limits.maxVertexOutputComponents = limits.maxFragmentInputComponents = 4 * ir::kMaxLocations;

  if (other_subgroup_size == 0) other_subgroup_size = subgroup_size;
  properties.subgroupSize = subgroup_size;
  properties.minSubgroupSize = std::min(subgroup_size, other_subgroup_size);
  properties.maxSubgroupSize = std::max(subgroup_size, other_subgroup_size);
  properties.maxComputeWorkgroupSubgroups = kMaxWorkgroupInvocations / properties.minSubgroupSize;
  properties.subgroupSupportedStages = properties.requiredSubgroupSizeStages =
      VK_SHADER_STAGE_COMPUTE_BIT | kGraphicsStages;
  properties.subgroupSupportedOperations = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                                           VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
                                           VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
                                           VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT;
  properties.subgroupQuadOperationsInAllStages = VK_TRUE;

  // There is one floating-point mode, which satisfies any mixture of the controls below.
  properties.denormBehaviorIndependence = properties.roundingModeIndependence =
      VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
  for (VkBool32* supported :
       {&properties.shaderSignedZeroInfNanPreserveFloat16, &properties.shaderSignedZeroInfNanPreserveFloat32,
        &properties.shaderSignedZeroInfNanPreserveFloat64, &properties.shaderDenormPreserveFloat16,
        &properties.shaderDenormPreserveFloat32, &properties.shaderDenormPreserveFloat64,
        &properties.shaderRoundingModeRTEFloat16, &properties.shaderRoundingModeRTEFloat32,
        &properties.shaderRoundingModeRTEFloat64}) {
    *supported = VK_TRUE;
  }
}

void set_raster_limits(Properties& properties) {
  VkPhysicalDeviceLimits& limits = properties.limits;
  limits.maxVertexInputAttributes = abi::kMaxVertexAttributes;
  limits.maxVertexInputBindings = abi::kMaxVertexBindings;
  limits.maxVertexInputAttributeOffset = 2047;
  limits.maxVertexInputBindingStride = 2048;
  properties.maxVertexAttribDivisor = UINT32_MAX;
  properties.provokingVertexModePerPipeline = VK_TRUE;
  properties.lineSubPixelPrecisionBits = abi::kSubpixelBits;
  limits.maxDrawIndexedIndexValue = limits.maxDrawIndirectCount = UINT32_MAX;
  properties.dynamicPrimitiveTopologyUnrestricted = VK_TRUE;
  properties.graphicsPipelineLibraryFastLinking = VK_TRUE;
  properties.graphicsPipelineLibraryIndependentInterpolationDecoration = VK_TRUE;
  properties.maxMultiDrawCount = UINT32_MAX;
  limits.maxClipDistances = limits.maxCullDistances = abi::kMaxClipCullDistances;
  limits.maxCombinedClipAndCullDistances = abi::kMaxClipCullDistances;
  properties.pointClippingBehavior = VK_POINT_CLIPPING_BEHAVIOR_ALL_CLIP_PLANES;
  properties.maxMultiviewViewCount = abi::kMaxViews;
  properties.maxMultiviewInstanceIndex = INT32_MAX;

  limits.maxViewports = abi::kMaxViewports;
  std::ranges::fill(limits.maxViewportDimensions, abi::kMaxFramebufferSize);
  limits.viewportBoundsRange[0] = -2.0F * abi::kMaxFramebufferSize;
  limits.viewportBoundsRange[1] = 2.0F * abi::kMaxFramebufferSize;
  limits.subPixelPrecisionBits = limits.viewportSubPixelBits = abi::kSubpixelBits;
  limits.lineWidthRange[0] = 1;
  limits.pointSizeRange[0] = 0;
  limits.pointSizeRange[1] = abi::kMaxPointSize;
  limits.lineWidthRange[1] = abi::kMaxLineWidth;
  limits.pointSizeGranularity = limits.lineWidthGranularity = abi::kPointAndLineGranularity;
  limits.strictLines = limits.standardSampleLocations = VK_TRUE;
  limits.minInterpolationOffset = abi::kMinInterpolationOffset;
  limits.maxInterpolationOffset = abi::kMaxInterpolationOffset;
  limits.subPixelInterpolationOffsetBits = abi::kInterpolationOffsetBits;
  limits.maxSampleMaskWords = 1;

  limits.maxFramebufferWidth = limits.maxFramebufferHeight = abi::kMaxFramebufferSize;
  limits.maxFramebufferLayers = abi::kMaxFramebufferLayers;
  limits.maxColorAttachments = limits.maxFragmentOutputAttachments = abi::kMaxColorAttachments;
  limits.maxFragmentDualSrcAttachments = abi::kMaxDualSourceAttachments;
  properties.supportedStencilResolveModes =
      VK_RESOLVE_MODE_SAMPLE_ZERO_BIT | VK_RESOLVE_MODE_MIN_BIT | VK_RESOLVE_MODE_MAX_BIT;
  properties.supportedDepthResolveModes = properties.supportedStencilResolveModes | VK_RESOLVE_MODE_AVERAGE_BIT;
  properties.independentResolveNone = properties.independentResolve = VK_TRUE;
}

void set_acceleration_structure_limits(Properties& properties) {
  properties.maxGeometryCount = abi::kLeafGeometryMask;
  properties.maxInstanceCount = abi::kMaxBvhInstances;
  properties.maxPrimitiveCount = abi::kMaxBvhPrimitives;
  properties.maxPerStageDescriptorAccelerationStructures = kMaxDescriptors;
  properties.maxPerStageDescriptorUpdateAfterBindAccelerationStructures = kMaxDescriptors;
  properties.maxDescriptorSetAccelerationStructures = kMaxDescriptors;
  properties.maxDescriptorSetUpdateAfterBindAccelerationStructures = kMaxDescriptors;
  properties.minAccelerationStructureScratchOffsetAlignment = 64;
}

void set_ray_pipeline_limits(Properties& properties) {
  properties.shaderGroupHandleSize = properties.shaderGroupHandleCaptureReplaySize = runtime::kShaderGroupHandleBytes;
  properties.shaderGroupHandleAlignment = properties.shaderGroupBaseAlignment = runtime::kShaderGroupHandleBytes;
  properties.maxShaderGroupStride = 1 << 16;
  properties.maxRayRecursionDepth = runtime::kMaxRayRecursionDepth;
  properties.maxRayDispatchInvocationCount = runtime::kMaxRayInvocations;
  // An 8-bit scalar takes a word.
  properties.maxRayHitAttributeSize = abi::kHitAttributeWords;
  properties.subgroupSupportedStages |= kRayStages;
}

void set_primitive_limits(Properties& properties) {
  constexpr uint32_t kComponents = 4 * ir::kMaxLocations;
  VkPhysicalDeviceLimits& limits = properties.limits;
  limits.maxTessellationGenerationLevel = abi::kMaxTessellationLevel;
  limits.maxTessellationPatchSize = abi::kMaxPatchVertices;
  for (uint32_t* limit :
       {&limits.maxTessellationControlPerVertexInputComponents, &limits.maxTessellationControlPerVertexOutputComponents,
        &limits.maxTessellationControlPerPatchOutputComponents, &limits.maxTessellationEvaluationInputComponents,
        &limits.maxTessellationEvaluationOutputComponents, &limits.maxGeometryInputComponents,
        &limits.maxGeometryOutputComponents}) {
    *limit = kComponents;
  }
  limits.maxTessellationControlTotalOutputComponents = kComponents * (abi::kMaxPatchVertices + 1);
  limits.maxGeometryShaderInvocations = abi::kMaxGeometryInvocations;
  limits.maxGeometryOutputVertices = abi::kMaxGeometryVertices;
  limits.maxGeometryTotalOutputComponents = 4 * abi::kMaxGeometryVertices;

  properties.maxTransformFeedbackStreams = ir::kMaxStreams;
  properties.maxTransformFeedbackBuffers = ir::kMaxFeedbackBuffers;
  // A counter has 32 bits.
  properties.maxTransformFeedbackBufferSize = UINT32_MAX;
  properties.maxTransformFeedbackStreamDataSize = properties.maxTransformFeedbackBufferDataSize = 4 * kComponents;
  properties.maxTransformFeedbackBufferDataStride = 2048;
  properties.transformFeedbackQueries = properties.transformFeedbackStreamsLinesTriangles = VK_TRUE;
  properties.transformFeedbackRasterizationStreamSelect = properties.transformFeedbackDraw = VK_TRUE;
  properties.transformFeedbackPreservesTriangleFanProvokingVertex = VK_TRUE;
}

void set_mesh_limits(Properties& properties, const runtime::Target& target) {
  constexpr uint32_t kPayloadBytes = 1 << 14;
  constexpr uint32_t kSharedBytes = 1 << 15;
  properties.maxTaskWorkGroupTotalCount = properties.maxMeshWorkGroupTotalCount = abi::kMaxMeshWorkgroups;
  std::ranges::fill(properties.maxTaskWorkGroupCount, 65535);
  std::ranges::fill(properties.maxMeshWorkGroupCount, 65535);
  properties.maxTaskWorkGroupInvocations = properties.maxMeshWorkGroupInvocations = kMaxWorkgroupInvocations;
  std::ranges::fill(properties.maxTaskWorkGroupSize, kMaxWorkgroupInvocations);
  std::ranges::fill(properties.maxMeshWorkGroupSize, kMaxWorkgroupInvocations);
  properties.maxTaskPayloadSize = kPayloadBytes;
  properties.maxTaskSharedMemorySize = properties.maxMeshSharedMemorySize = kSharedBytes;
  properties.maxTaskPayloadAndSharedMemorySize = properties.maxMeshPayloadAndSharedMemorySize =
      kPayloadBytes + kSharedBytes;
  properties.maxMeshOutputComponents = 4 * ir::kMaxLocations;
  properties.maxMeshOutputVertices = properties.maxMeshOutputPrimitives = abi::kMaxMeshOutputs;
  properties.maxMeshOutputMemorySize = abi::kMaxMeshOutputs * ir::kRecordWords * 4;
  properties.maxMeshPayloadAndOutputMemorySize = kPayloadBytes + properties.maxMeshOutputMemorySize;
  properties.maxMeshOutputLayers = abi::kMaxFramebufferLayers;
  // Programs make a mask of all views as (1 << count) - 1, which fails for 32.
  properties.maxMeshMultiviewViewCount = abi::kMaxViews - 1;
  properties.meshOutputPerVertexGranularity = properties.meshOutputPerPrimitiveGranularity = 1;
  properties.maxPreferredTaskWorkGroupInvocations = properties.maxPreferredMeshWorkGroupInvocations =
      std::max(target.subgroup_size, 64U);
  properties.prefersLocalInvocationVertexOutput = properties.prefersLocalInvocationPrimitiveOutput = VK_TRUE;
  properties.prefersCompactVertexOutput = properties.prefersCompactPrimitiveOutput = VK_TRUE;
}

void set_queue_limits(Properties& properties) {
  properties.limits.timestampComputeAndGraphics = VK_TRUE;
  properties.limits.timestampPeriod = 1;
  properties.limits.discreteQueuePriorities = 2;
  properties.maxTimelineSemaphoreValueDifference = UINT64_MAX;
}

}  // namespace

Properties device_properties(const runtime::Target& target, const Settings& settings, uint64_t heap_bytes) {
  Properties properties{};
  set_identity(properties, target, settings);
  set_memory_limits(properties, heap_bytes);
  set_descriptor_limits(properties);
  set_image_limits(properties);
  set_shader_limits(properties, target.subgroup_size_under(settings), target.other_subgroup_size);
  set_raster_limits(properties);
  set_acceleration_structure_limits(properties);
  set_ray_pipeline_limits(properties);
  set_primitive_limits(properties);
  set_mesh_limits(properties, target);
  set_queue_limits(properties);
  return properties;
}

}  // namespace tachylite::icd
