// What the compute workloads share.
#pragma once

#include <optional>
#include <vector>

#include "bench/workload.h"
#include "samples/support/geometry.h"

namespace tachylite::bench {

constexpr uint32_t groups_for(uint32_t invocations, uint32_t group_size) {
  return (invocations + group_size - 1) / group_size;
}

inline std::vector<float> random_floats(size_t count, uint32_t seed) {
  support::Random random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = random.between(-1, 1);
  return values;
}

/// Push constants that several shaders have.
struct CountAndFloat {
  uint32_t count;
  float number;
};

/// One shader with one descriptor set.
class ComputeWorkload : public Workload {
 public:
  void compile(const support::Device& device) final {
    pipeline_.emplace(device, support::ComputeInfo{shader_, {set_->layout()}});
  }

 protected:
  void use(const support::Device& device, support::Spirv shader, const std::vector<support::Binding>& bindings) {
    shader_ = shader;
    set_.emplace(device, bindings, VK_SHADER_STAGE_COMPUTE_BIT);
  }

  template <class... Parameters>
  void dispatch(support::Commands& commands, VkExtent2D groups, const Parameters&... parameters) const {
    commands.bind(*pipeline_, {*set_});
    (commands.push(parameters), ...);
    vkCmdDispatch(commands, groups.width, groups.height, 1);
  }

 private:
  support::Spirv shader_;
  std::optional<support::DescriptorSet> set_;
  std::optional<support::Pipeline> pipeline_;
};

}  // namespace tachylite::bench
