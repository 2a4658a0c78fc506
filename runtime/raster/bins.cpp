#include "runtime/raster/bins.h"

#include <memory>

namespace tachylite::runtime::raster {

void Bins::reset(const TileGrid& grid) {
  tiles_per_layer_ = grid.tiles_per_layer();
  layers_.clear();
}

Bins::Bin* Bins::layer(uint32_t layer) {
  if (layer >= layers_.size()) layers_.resize(layer + 1);
  if (layers_[layer] == nullptr) {
    layers_[layer] = memory_.array<Bin>(tiles_per_layer_);
    std::uninitialized_fill_n(layers_[layer], tiles_per_layer_, Bin{});
  }
  return layers_[layer];
}

void Bins::start_run(Bin& bin, const Run* run) {
  if (bin.first == nullptr) bin.first = bin.next = new_block();
  bin.run = run;
  append(bin, {BinEntry::run, run});
}

const BinEntry* Bins::finish(uint32_t layer, uint32_t tile) {
  if (layer >= layers_.size() || layers_[layer] == nullptr) return nullptr;
  const Bin& bin = layers_[layer][tile];
  if (bin.first != nullptr) *bin.next = {BinEntry::end, nullptr};
  return bin.first;
}

void Bins::chain_block(Bin& bin) {
  BinEntry* block = new_block();
  *bin.next = {BinEntry::link, block};
  bin.next = block;
}

BinEntry* Bins::new_block() {
  // The scanner reads a few entries ahead.
  return reinterpret_cast<BinEntry*>(memory_.allocate(kBlockBytes, kBlockBytes, 8 * sizeof(BinEntry)));
}

}  // namespace tachylite::runtime::raster
