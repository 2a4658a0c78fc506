#include "icd/features.h"

namespace tachylite::icd {

Features supported_features() {
  Features features{};

  // Vulkan 1.0
  features.robustBufferAccess = VK_TRUE;
  features.fullDrawIndexUint32 = VK_TRUE;
  features.imageCubeArray = VK_TRUE;
  features.independentBlend = VK_TRUE;
  features.geometryShader = VK_TRUE;
  features.tessellationShader = VK_TRUE;
  features.shaderTessellationAndGeometryPointSize = VK_TRUE;
  features.pipelineStatisticsQuery = VK_TRUE;
  features.sampleRateShading = VK_TRUE;
  features.dualSrcBlend = VK_TRUE;
  features.logicOp = VK_TRUE;
  features.multiDrawIndirect = VK_TRUE;
  features.drawIndirectFirstInstance = VK_TRUE;
  features.depthClamp = VK_TRUE;
  features.depthBiasClamp = VK_TRUE;
  features.fillModeNonSolid = VK_TRUE;
  features.depthBounds = VK_TRUE;
  features.wideLines = VK_TRUE;
  features.largePoints = VK_TRUE;
  features.alphaToOne = VK_TRUE;
  features.multiViewport = VK_TRUE;
  features.samplerAnisotropy = VK_TRUE;
  features.textureCompressionBC = VK_TRUE;
  features.occlusionQueryPrecise = VK_TRUE;
  features.vertexPipelineStoresAndAtomics = VK_TRUE;
  features.fragmentStoresAndAtomics = VK_TRUE;
  features.shaderImageGatherExtended = VK_TRUE;
  features.shaderStorageImageExtendedFormats = VK_TRUE;
  features.shaderStorageImageMultisample = VK_TRUE;
  features.shaderStorageImageReadWithoutFormat = VK_TRUE;
  features.shaderStorageImageWriteWithoutFormat = VK_TRUE;
  features.shaderUniformBufferArrayDynamicIndexing = VK_TRUE;
  features.shaderSampledImageArrayDynamicIndexing = VK_TRUE;
  features.shaderStorageBufferArrayDynamicIndexing = VK_TRUE;
  features.shaderStorageImageArrayDynamicIndexing = VK_TRUE;
  features.shaderClipDistance = VK_TRUE;
  features.shaderCullDistance = VK_TRUE;
  features.shaderFloat64 = VK_TRUE;
  features.shaderInt64 = VK_TRUE;
  features.shaderInt16 = VK_TRUE;
  features.shaderResourceMinLod = VK_TRUE;
  features.variableMultisampleRate = VK_TRUE;
  features.inheritedQueries = VK_TRUE;

  // Vulkan 1.1
  features.storageBuffer16BitAccess = VK_TRUE;
  features.uniformAndStorageBuffer16BitAccess = VK_TRUE;
  features.storagePushConstant16 = VK_TRUE;
  features.storageInputOutput16 = VK_TRUE;
  features.multiview = VK_TRUE;
  features.multiviewGeometryShader = VK_TRUE;
  features.multiviewTessellationShader = VK_TRUE;
  features.variablePointersStorageBuffer = VK_TRUE;
  features.variablePointers = VK_TRUE;
  features.samplerYcbcrConversion = VK_TRUE;
  features.shaderDrawParameters = VK_TRUE;

  // Vulkan 1.2
  features.samplerMirrorClampToEdge = VK_TRUE;
  features.drawIndirectCount = VK_TRUE;
  features.storageBuffer8BitAccess = VK_TRUE;
  features.uniformAndStorageBuffer8BitAccess = VK_TRUE;
  features.storagePushConstant8 = VK_TRUE;
  features.shaderBufferInt64Atomics = VK_TRUE;
  features.shaderSharedInt64Atomics = VK_TRUE;
  features.shaderFloat16 = VK_TRUE;
  features.shaderInt8 = VK_TRUE;
  features.descriptorIndexing = VK_TRUE;
  features.shaderInputAttachmentArrayDynamicIndexing = VK_TRUE;
  features.shaderUniformTexelBufferArrayDynamicIndexing = VK_TRUE;
  features.shaderStorageTexelBufferArrayDynamicIndexing = VK_TRUE;
  features.shaderUniformBufferArrayNonUniformIndexing = VK_TRUE;
  features.shaderSampledImageArrayNonUniformIndexing = VK_TRUE;
  features.shaderStorageBufferArrayNonUniformIndexing = VK_TRUE;
  features.shaderStorageImageArrayNonUniformIndexing = VK_TRUE;
  features.shaderInputAttachmentArrayNonUniformIndexing = VK_TRUE;
  features.shaderUniformTexelBufferArrayNonUniformIndexing = VK_TRUE;
  features.shaderStorageTexelBufferArrayNonUniformIndexing = VK_TRUE;
  features.descriptorBindingUniformBufferUpdateAfterBind = VK_TRUE;
  features.descriptorBindingSampledImageUpdateAfterBind = VK_TRUE;
  features.descriptorBindingStorageImageUpdateAfterBind = VK_TRUE;
  features.descriptorBindingStorageBufferUpdateAfterBind = VK_TRUE;
  features.descriptorBindingUniformTexelBufferUpdateAfterBind = VK_TRUE;
  features.descriptorBindingStorageTexelBufferUpdateAfterBind = VK_TRUE;
  features.descriptorBindingUpdateUnusedWhilePending = VK_TRUE;
  features.descriptorBindingPartiallyBound = VK_TRUE;
  features.descriptorBindingVariableDescriptorCount = VK_TRUE;
  features.runtimeDescriptorArray = VK_TRUE;
  features.samplerFilterMinmax = VK_TRUE;
  features.scalarBlockLayout = VK_TRUE;
  features.imagelessFramebuffer = VK_TRUE;
  features.uniformBufferStandardLayout = VK_TRUE;
  features.shaderSubgroupExtendedTypes = VK_TRUE;
  features.separateDepthStencilLayouts = VK_TRUE;
  features.hostQueryReset = VK_TRUE;
  features.timelineSemaphore = VK_TRUE;
  features.bufferDeviceAddress = VK_TRUE;
  features.vulkanMemoryModel = VK_TRUE;
  features.vulkanMemoryModelDeviceScope = VK_TRUE;
  features.vulkanMemoryModelAvailabilityVisibilityChains = VK_TRUE;
  features.shaderOutputViewportIndex = VK_TRUE;
  features.shaderOutputLayer = VK_TRUE;
  features.subgroupBroadcastDynamicId = VK_TRUE;

  // Vulkan 1.3
  features.robustImageAccess = VK_TRUE;
  features.inlineUniformBlock = VK_TRUE;
  features.descriptorBindingInlineUniformBlockUpdateAfterBind = VK_TRUE;
  features.pipelineCreationCacheControl = VK_TRUE;
  features.privateData = VK_TRUE;
  features.shaderDemoteToHelperInvocation = VK_TRUE;
  features.shaderTerminateInvocation = VK_TRUE;
  features.subgroupSizeControl = VK_TRUE;
  features.computeFullSubgroups = VK_TRUE;
  features.synchronization2 = VK_TRUE;
  features.shaderZeroInitializeWorkgroupMemory = VK_TRUE;
  features.dynamicRendering = VK_TRUE;
  features.shaderIntegerDotProduct = VK_TRUE;
  features.maintenance4 = VK_TRUE;

  // Extensions of the stages before the rasteriser, and of its own state
  features.depthClipControl = VK_TRUE;
  features.depthClipEnable = VK_TRUE;
  features.indexTypeUint8 = VK_TRUE;
  features.rectangularLines = VK_TRUE;
  features.bresenhamLines = VK_TRUE;
  features.smoothLines = VK_TRUE;
  features.stippledRectangularLines = VK_TRUE;
  features.stippledBresenhamLines = VK_TRUE;
  features.stippledSmoothLines = VK_TRUE;
  features.provokingVertexLast = VK_TRUE;
  features.transformFeedbackPreservesProvokingVertex = VK_TRUE;
  features.transformFeedback = VK_TRUE;
  features.geometryStreams = VK_TRUE;
  features.primitivesGeneratedQuery = VK_TRUE;
  features.primitivesGeneratedQueryWithRasterizerDiscard = VK_TRUE;
  features.primitivesGeneratedQueryWithNonZeroStreams = VK_TRUE;
  features.primitiveTopologyListRestart = VK_TRUE;
  features.primitiveTopologyPatchListRestart = VK_TRUE;
  features.extendedDynamicState2PatchControlPoints = VK_TRUE;
  features.taskShader = VK_TRUE;
  features.meshShader = VK_TRUE;
  features.multiviewMeshShader = VK_TRUE;
  features.meshShaderQueries = VK_TRUE;
  features.vertexAttributeInstanceRateDivisor = VK_TRUE;
  features.vertexAttributeInstanceRateZeroDivisor = VK_TRUE;

  // Other extensions
  features.formatA4R4G4B4 = VK_TRUE;
  features.formatA4B4G4R4 = VK_TRUE;
  features.workgroupMemoryExplicitLayout = VK_TRUE;
  features.workgroupMemoryExplicitLayoutScalarBlockLayout = VK_TRUE;
  features.workgroupMemoryExplicitLayout8BitAccess = VK_TRUE;
  features.workgroupMemoryExplicitLayout16BitAccess = VK_TRUE;
  features.extendedDynamicState = VK_TRUE;
  features.extendedDynamicState2 = VK_TRUE;
  features.extendedDynamicState2LogicOp = VK_TRUE;
  features.texelBufferAlignment = VK_TRUE;
  features.robustBufferAccess2 = VK_TRUE;
  features.robustImageAccess2 = VK_TRUE;
  features.nullDescriptor = VK_TRUE;
  // Y'CbCr
  features.ycbcr2plane444Formats = VK_TRUE;
  features.ycbcrImageArrays = VK_TRUE;
  // Descriptors, samplers and views
  features.mutableDescriptorType = VK_TRUE;
  features.attachmentFeedbackLoopLayout = VK_TRUE;
  features.customBorderColors = VK_TRUE;
  features.customBorderColorWithoutFormat = VK_TRUE;
  features.borderColorSwizzle = VK_TRUE;
  features.borderColorSwizzleFromImage = VK_TRUE;
  features.nonSeamlessCubeMap = VK_TRUE;
  features.image2DViewOf3D = VK_TRUE;
  features.sampler2DViewOf3D = VK_TRUE;
  // Commands and pipelines
  features.conditionalRendering = VK_TRUE;
  features.inheritedConditionalRendering = VK_TRUE;
  features.multiDraw = VK_TRUE;
  features.pipelineRobustness = VK_TRUE;
  // Atomics on floats
  features.shaderBufferFloat32Atomics = VK_TRUE;
  features.shaderBufferFloat32AtomicAdd = VK_TRUE;
  features.shaderBufferFloat32AtomicMinMax = VK_TRUE;
  features.shaderBufferFloat64Atomics = VK_TRUE;
  features.shaderBufferFloat64AtomicAdd = VK_TRUE;
  features.shaderBufferFloat64AtomicMinMax = VK_TRUE;
  features.shaderSharedFloat32Atomics = VK_TRUE;
  features.shaderSharedFloat32AtomicAdd = VK_TRUE;
  features.shaderSharedFloat32AtomicMinMax = VK_TRUE;
  features.shaderSharedFloat64Atomics = VK_TRUE;
  features.shaderSharedFloat64AtomicAdd = VK_TRUE;
  features.shaderSharedFloat64AtomicMinMax = VK_TRUE;
  features.shaderImageFloat32Atomics = VK_TRUE;
  features.shaderImageFloat32AtomicAdd = VK_TRUE;
  features.shaderImageFloat32AtomicMinMax = VK_TRUE;
  // Dynamic state and libraries
  features.colorWriteEnable = VK_TRUE;
  features.vertexInputDynamicState = VK_TRUE;
  features.graphicsPipelineLibrary = VK_TRUE;
  features.extendedDynamicState3TessellationDomainOrigin = VK_TRUE;
  features.extendedDynamicState3DepthClampEnable = VK_TRUE;
  features.extendedDynamicState3PolygonMode = VK_TRUE;
  features.extendedDynamicState3RasterizationSamples = VK_TRUE;
  features.extendedDynamicState3SampleMask = VK_TRUE;
  features.extendedDynamicState3AlphaToCoverageEnable = VK_TRUE;
  features.extendedDynamicState3AlphaToOneEnable = VK_TRUE;
  features.extendedDynamicState3LogicOpEnable = VK_TRUE;
  features.extendedDynamicState3ColorBlendEnable = VK_TRUE;
  features.extendedDynamicState3ColorBlendEquation = VK_TRUE;
  features.extendedDynamicState3ColorWriteMask = VK_TRUE;
  features.extendedDynamicState3RasterizationStream = VK_TRUE;
  features.extendedDynamicState3DepthClipEnable = VK_TRUE;
  features.extendedDynamicState3ProvokingVertexMode = VK_TRUE;
  features.extendedDynamicState3LineRasterizationMode = VK_TRUE;
  features.extendedDynamicState3LineStippleEnable = VK_TRUE;
  features.extendedDynamicState3DepthClipNegativeOneToOne = VK_TRUE;
  // Priorities only say what to move to a slower heap, and there is none
  features.memoryPriority = VK_TRUE;
  features.pageableDeviceLocalMemory = VK_TRUE;
  // VK_KHR_pipeline_executable_properties
  features.pipelineExecutableInfo = VK_TRUE;

  // VK_KHR_acceleration_structure
  features.accelerationStructure = VK_TRUE;
  features.accelerationStructureIndirectBuild = VK_TRUE;
  features.accelerationStructureHostCommands = VK_TRUE;
  features.descriptorBindingAccelerationStructureUpdateAfterBind = VK_TRUE;

  // Ray queries and ray pipelines
  features.rayQuery = VK_TRUE;
  features.rayTracingPipeline = VK_TRUE;
  features.rayTracingPipelineTraceRaysIndirect = VK_TRUE;
  features.rayTracingPipelineTraceRaysIndirect2 = VK_TRUE;
  features.rayTraversalPrimitiveCulling = VK_TRUE;
  features.rayTracingMaintenance1 = VK_TRUE;

  // VK_KHR_shader_clock
  features.shaderSubgroupClock = VK_TRUE;
  features.shaderDeviceClock = VK_TRUE;

  return features;
}

}  // namespace tachylite::icd
