#include "samples/support/png.h"

#include <png.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <vector>

namespace tachylite::support {

void write_png(const std::string& path, uint32_t width, uint32_t height, std::span<const uint32_t> pixels) {
  const auto failure = [&](const char* cause) { return std::runtime_error("cannot write " + path + ": " + cause); };
  if (pixels.size() != size_t{width} * height) throw failure("the pixels do not match the size");
  std::vector<uint8_t> rgb(pixels.size() * 3);
  for (size_t i = 0; i < rgb.size(); ++i) rgb[i] = uint8_t(pixels[i / 3] >> (i % 3 * 8));

  // Encoded in memory, since libpng's own writer deletes whatever the path names when a write fails.
  png_image image{.version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_RGB};
  png_alloc_size_t size_bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<uint8_t> encoded(size_bytes);
  if (!png_image_write_to_memory(&image, encoded.data(), &size_bytes, 0, rgb.data(), 0, nullptr)) {
    throw failure(image.message);
  }

  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (!file) throw failure(std::strerror(errno));
  const bool written = std::fwrite(encoded.data(), 1, size_bytes, file) == size_bytes;
  if (std::fclose(file) != 0 || !written) throw failure(std::strerror(errno));
}

}  // namespace tachylite::support
