#pragma once

#include <memory>
#include <vector>

#include "base/settings.h"
#include "icd/debug_utils.h"
#include "icd/extensions.h"
#include "icd/object.h"

namespace tachylite::icd {

class Instance : public Object {
 public:
  /// Reads the settings, and throws an Error for a wrong one.
  Instance(const VkInstanceCreateInfo& info, const Allocator& allocator);
  ~Instance();

  const Allocator& allocator() const { return allocator_; }
  /// The newest version that the application means to use, without a patch number.
  uint32_t api_version() const { return api_version_; }
  const ExtensionSet& extensions() const { return extensions_; }
  const Settings& settings() const { return settings_; }
  Messengers& messengers() { return messengers_; }
  const std::vector<std::unique_ptr<PhysicalDevice>>& physical_devices() const { return physical_devices_; }

 private:
  Allocator allocator_;
  uint32_t api_version_ = VK_API_VERSION_1_0;
  ExtensionSet extensions_;
  Settings settings_;
  Messengers messengers_;
  std::vector<std::unique_ptr<PhysicalDevice>> physical_devices_;
};

}  // namespace tachylite::icd
