// VK_KHR_pipeline_executable_properties: each stage of a pipeline is one executable.
#include "compiler/kernel.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/pipeline.h"
#include "icd/shader_stages.h"
#include "icd/structures.h"
#include "runtime/program.h"

namespace tachylite::icd {
namespace {

const compiler::Report& report_of(const VkPipelineExecutableInfoKHR& info) {
  const auto& programs = from_handle(info.pipeline)->programs();
  if (info.executableIndex >= programs.size()) fail("the pipeline has no executable {}", info.executableIndex);
  return programs[info.executableIndex]->report();
}

}  // namespace

VkResult api::GetPipelineExecutablePropertiesKHR(Device& device, const VkPipelineInfoKHR* info, uint32_t* count,
                                                 VkPipelineExecutablePropertiesKHR* properties) {
  const auto assign = [&](VkPipelineExecutablePropertiesKHR& out, const std::shared_ptr<runtime::Program>& program) {
    const StageKind& kind = *std::ranges::find(kStageKinds, program->info().stage, &StageKind::stage);
    out.stages = kind.flag;
    out.subgroupSize = compiler::options_for(program->info(), device.runtime().shader_options()).subgroup_size;
    copy_text(out.name, fmt::format("{} shader", kind.name));
    copy_text(out.description, "Shown under typical state; each draw or dispatch specialises it for its own");
  };
  return enumerate(from_handle(info->pipeline)->programs(), count, properties, assign);
}

VkResult api::GetPipelineExecutableStatisticsKHR(Device&, const VkPipelineExecutableInfoKHR* info, uint32_t* count,
                                                 VkPipelineExecutableStatisticKHR* statistics) {
  const auto assign = [](VkPipelineExecutableStatisticKHR& out, const compiler::Report::Statistic& statistic) {
    copy_text(out.name, statistic.name);
    copy_text(out.description, statistic.description);
    out.format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR;
    out.value.u64 = statistic.value;
  };
  return enumerate(report_of(*info).statistics, count, statistics, assign);
}

VkResult api::GetPipelineExecutableInternalRepresentationsKHR(Device&, const VkPipelineExecutableInfoKHR* info,
                                                              uint32_t* count,
                                                              VkPipelineExecutableInternalRepresentationKHR* listings) {
  bool is_cut = false;
  const auto assign = [&](VkPipelineExecutableInternalRepresentationKHR& out,
                          const compiler::Report::Listing& listing) {
    copy_text(out.name, listing.name);
    copy_text(out.description, listing.description);
    out.isText = VK_TRUE;
    const size_t whole_bytes = listing.text.size() + 1;
    out.dataSize = out.pData != nullptr ? std::min(out.dataSize, whole_bytes) : whole_bytes;
    is_cut |= out.dataSize < whole_bytes;
    auto* text = static_cast<char*>(out.pData);
    if (text != nullptr && out.dataSize > 0) text[listing.text.copy(text, out.dataSize - 1)] = '\0';
  };
  const VkResult result = enumerate(report_of(*info).listings, count, listings, assign);
  return is_cut ? VK_INCOMPLETE : result;
}

}  // namespace tachylite::icd
