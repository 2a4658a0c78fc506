#include "runtime/inspect/names.h"

#include <fmt/core.h>

#include <mutex>

namespace tachylite::runtime::inspect {
namespace {

constexpr size_t kMaxFreed = 4096;

template <typename Key>
std::string text_or_empty(const std::unordered_map<Key, std::string>& texts, Key key) {
  const auto found = texts.find(key);
  return found != texts.end() ? found->second : std::string();
}

}  // namespace

std::string Names::Resource::describe() const {
  const char* kind = is_image ? "image" : "buffer";
  return name.empty() ? fmt::format("the {} at {:#x}", kind, address) : fmt::format("{} \"{}\"", kind, name);
}

void Names::set_name(uint64_t object, std::string name) {
  const std::lock_guard lock(mutex_);
  names_[object] = std::move(name);
}

std::string Names::name_of(uint64_t object) const {
  const std::shared_lock lock(mutex_);
  return text_or_empty(names_, object);
}

void Names::bind(uint64_t object, uint64_t address, uint64_t size_bytes, bool is_image) {
  const std::lock_guard lock(mutex_);
  if (bindings_by_object_.contains(object)) return;
  bindings_by_object_[object] = bindings_.insert({address, {object, size_bytes, is_image}});
}

Names::Resource Names::resource_at(Bindings::const_iterator binding) const {
  const auto& [object, size_bytes, is_image] = binding->second;
  return {binding->first, size_bytes, is_image, false, text_or_empty(names_, object)};
}

Names::Bindings::iterator Names::retire(Bindings::iterator binding) {
  ++generation_;
  freed_.emplace_front(resource_at(binding)).is_freed = true;
  if (freed_.size() > kMaxFreed) freed_.pop_back();
  bindings_by_object_.erase(binding->second.object);
  return bindings_.erase(binding);
}

void Names::forget(uint64_t object) {
  const std::lock_guard lock(mutex_);
  if (const auto bound = bindings_by_object_.find(object); bound != bindings_by_object_.end()) retire(bound->second);
  names_.erase(object);
}

void Names::free(uint64_t address, uint64_t size_bytes) {
  const std::lock_guard lock(mutex_);
  auto binding = bindings_.lower_bound(address);
  while (binding != bindings_.end() && binding->first - address < size_bytes) binding = retire(binding);
}

std::optional<Names::Resource> Names::find(uint64_t address, uint64_t size_bytes, bool is_image) const {
  const std::shared_lock lock(mutex_);
  // Resources may overlap, so the nearest is only the likeliest.
  for (auto binding = bindings_.upper_bound(address); binding != bindings_.begin();) {
    --binding;
    const Resource range{binding->first, binding->second.size_bytes};
    if (binding->second.is_image == is_image && range.holds(address, size_bytes)) return resource_at(binding);
  }
  for (const Resource& freed : freed_) {
    if (freed.is_image == is_image && freed.holds(address, size_bytes)) return freed;
  }
  return std::nullopt;
}

std::optional<Names::Resource> Names::buffer_below(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  for (auto binding = bindings_.upper_bound(address); binding != bindings_.begin();) {
    if (!(--binding)->second.is_image) return resource_at(binding);
  }
  return std::nullopt;
}

void Names::set_shader_name(uint32_t entry, std::string name) {
  const std::lock_guard lock(mutex_);
  if (!shader_names_.contains(entry)) shader_names_[entry] = std::move(name);
}

void Names::set_pipeline_name(uint32_t entry, std::string name) {
  const std::lock_guard lock(mutex_);
  pipeline_names_[entry] = std::move(name);
}

std::string Names::pipeline_name(uint32_t entry) const {
  const std::shared_lock lock(mutex_);
  return text_or_empty(pipeline_names_, entry);
}

std::string Names::describe_shader(uint32_t entry) const {
  const std::string pipeline = pipeline_name(entry);
  const std::shared_lock lock(mutex_);
  return text_or_empty(shader_names_, entry) + (pipeline.empty() ? "" : fmt::format(" \"{}\"", pipeline));
}

}  // namespace tachylite::runtime::inspect
