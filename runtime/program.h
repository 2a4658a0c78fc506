#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/shader_info.h"
#include "hw/abi/resources.h"
#include "runtime/device.h"

namespace tachylite::runtime {

/// One stage of a pipeline: a prepared shader, and the kernels made of it so far. Thread-safe.
class Program {
 public:
  /// `name` says in messages which pipeline this is. `store` is where its machine code is kept, if anywhere.
  Program(Device& device, std::shared_ptr<const ir::Shader> shader, std::string name,
          std::shared_ptr<BlobStore> store = {});
  ~Program();

  const ir::Shader& shader() const { return *shader_; }
  const ir::ShaderInfo& info() const;
  const std::string& name() const { return name_; }
  /// One function of a shader that `lower_shader_calls` has split, as a program of its own.
  Program& part(uint32_t function);
  /// Its IR, and the code that it becomes under typical state. The first call compiles it.
  const compiler::Report& report();

  /// The kernel for this fixed-function state and for the images and samplers now bound. The first time that a
  /// combination is seen, `lower_stage` turns a copy of the shader into a kernel.
  template <typename State>
  Kernel& kernel(const State& state, void (*lower_stage)(ir::Shader&, const State&),
                 const abi::ShaderResources& resources) {
    return find_kernel(bytes_of(state), resources, [&](ir::Shader& shader) { lower_stage(shader, state); });
  }

 private:
  struct Variants;

  Kernel& find_kernel(std::string_view state, const abi::ShaderResources& resources,
                      const std::function<void(ir::Shader&)>& lower_stage);

  Device& device_;
  std::shared_ptr<const ir::Shader> shader_;
  std::string name_;
  std::shared_ptr<BlobStore> store_;
  std::unique_ptr<Variants> variants_;
};

}  // namespace tachylite::runtime
