// VK_EXT_calibrated_timestamps. The device's clock is CLOCK_MONOTONIC.
#include <algorithm>
#include <array>
#include <ctime>

#include "icd/entry_points.h"
#include "icd/structures.h"

namespace tachylite::icd {
namespace {

constexpr std::array kTimeDomains = {VK_TIME_DOMAIN_DEVICE_EXT, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT,
                                     VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT};

uint64_t now_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

}  // namespace

VkResult api::GetPhysicalDeviceCalibrateableTimeDomainsEXT(PhysicalDevice&, uint32_t* count, VkTimeDomainEXT* out) {
  return enumerate(kTimeDomains, count, out);
}

VkResult api::GetCalibratedTimestampsEXT(Device&, uint32_t count, const VkCalibratedTimestampInfoEXT* infos,
                                         uint64_t* out, uint64_t* max_deviation_ns) {
  const uint64_t before = now_ns(CLOCK_MONOTONIC);
  const uint64_t raw = now_ns(CLOCK_MONOTONIC_RAW);
  const uint64_t after = now_ns(CLOCK_MONOTONIC);
  std::ranges::transform(std::span(infos, count), out, [&](const VkCalibratedTimestampInfoEXT& info) {
    return info.timeDomain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT ? raw : before;
  });
  *max_deviation_ns = after - before + 1;
  return VK_SUCCESS;
}

}  // namespace tachylite::icd
