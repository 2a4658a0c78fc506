#include "base/bits.h"
#include "icd/device.h"
#include "icd/entry_points.h"

namespace tachylite::icd {

/// The values are kept in the objects, and so go with them. No later slot has the same id.
class PrivateDataSlot : public Object {
 public:
  explicit PrivateDataSlot(uint64_t id) : id_(id) {}

  /// Null if the object has no value in this slot.
  uint64_t* find(Object& object) const {
    if (!object.private_data()) return nullptr;
    for (auto& [id, value] : *object.private_data()) {
      if (id == id_) return &value;
    }
    return nullptr;
  }

  void set(Object& object, uint64_t value) const {
    if (!object.private_data()) object.private_data() = std::make_unique<Object::PrivateData>();
    uint64_t* stored = find(object);
    if (stored == nullptr) stored = &object.private_data()->emplace_back(id_, 0).second;
    *stored = value;
  }

 private:
  uint64_t id_;
};

VkResult api::CreatePrivateDataSlot(Device& device, const VkPrivateDataSlotCreateInfo*,
                                    const VkAllocationCallbacks* callbacks, VkPrivateDataSlot* out) {
  return create_object(device, callbacks, out, device.next_private_data_id());
}

void api::DestroyPrivateDataSlot(Device& device, PrivateDataSlot* slot, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, slot);
}

VkResult api::SetPrivateData(Device& device, VkObjectType, uint64_t handle, PrivateDataSlot* slot, uint64_t value) {
  const std::lock_guard lock(device.private_data_mutex());
  slot->set(*pointer_to<Object>(handle), value);
  return VK_SUCCESS;
}

void api::GetPrivateData(Device& device, VkObjectType, uint64_t handle, PrivateDataSlot* slot, uint64_t* out) {
  const std::lock_guard lock(device.private_data_mutex());
  const uint64_t* value = slot->find(*pointer_to<Object>(handle));
  *out = value != nullptr ? *value : 0;
}

}  // namespace tachylite::icd
