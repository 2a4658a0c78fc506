#include "icd/extensions.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/structures.h"

namespace tachylite::icd {
namespace {

VkResult enumerate_extensions(bool for_instance, const char* layer, uint32_t* count, VkExtensionProperties* out) {
  if (layer != nullptr) return VK_ERROR_LAYER_NOT_PRESENT;
  std::vector<VkExtensionProperties> extensions;
  for (const ExtensionInfo& extension : kExtensions) {
    if (extension.for_instance != for_instance) continue;
    VkExtensionProperties& properties = extensions.emplace_back();
    copy_text(properties.extensionName, extension.name);
    properties.specVersion = extension.version;
  }
  return enumerate(extensions, count, out);
}

}  // namespace

void ExtensionSet::enable(std::span<const char* const> names, bool for_instance) {
  for (const std::string_view name : names) {
    const auto* found = std::ranges::find(kExtensions, name, &ExtensionInfo::name);
    if (found == std::end(kExtensions) || found->for_instance != for_instance) {
      throw VulkanError(VK_ERROR_EXTENSION_NOT_PRESENT, fmt::format("the extension {} is not supported", name));
    }
    bits_.set(found - kExtensions);
  }
}

VkResult api::EnumerateInstanceExtensionProperties(const char* layer, uint32_t* count, VkExtensionProperties* out) {
  return enumerate_extensions(true, layer, count, out);
}

VkResult api::EnumerateDeviceExtensionProperties(PhysicalDevice&, const char* layer, uint32_t* count,
                                                 VkExtensionProperties* out) {
  return enumerate_extensions(false, layer, count, out);
}

VkResult api::EnumerateInstanceLayerProperties(uint32_t* count, VkLayerProperties*) {
  *count = 0;
  return VK_SUCCESS;
}

VkResult api::EnumerateDeviceLayerProperties(PhysicalDevice&, uint32_t* count, VkLayerProperties* out) {
  return EnumerateInstanceLayerProperties(count, out);
}

}  // namespace tachylite::icd
