#include <algorithm>
#include <set>

#include "tests/vulkan/canvas.h"
#include "tests/vulkan/x_server.h"

// Xlib's macros break GoogleTest's headers, so these come last.
#include <X11/Xlib-xcb.h>
#include <vulkan/vulkan_xcb.h>
#include <vulkan/vulkan_xlib.h>

namespace tachylite::test {
namespace {

constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkFormat kBgra = VK_FORMAT_B8G8R8A8_UNORM;

class SwapchainTest : public DeviceTest {
 protected:
  SwapchainTest()
      : DeviceTest({.extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME, VK_KHR_SWAPCHAIN_MUTABLE_FORMAT_EXTENSION_NAME},
                    .instance_extensions = {VK_KHR_SURFACE_EXTENSION_NAME, VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME,
                                            VK_KHR_XCB_SURFACE_EXTENSION_NAME, VK_KHR_XLIB_SURFACE_EXTENSION_NAME,
                                            VK_KHR_GET_SURFACE_CAPABILITIES_2_EXTENSION_NAME}}) {}

  void TearDown() override {
    vkDeviceWaitIdle(device_);
    swapchain_ = {};
    vkDestroySurfaceKHR(device_.instance(), surface_, nullptr);
    DeviceTest::TearDown();
  }

  /// volk knows no window system's functions unless it is built for them.
  template <class Function>
  Function instance_function(const char* name) const {
    return reinterpret_cast<Function>(vkGetInstanceProcAddr(device_.instance(), name));
  }

  VkSurfaceCapabilitiesKHR capabilities() const {
    const VkPhysicalDeviceSurfaceInfo2KHR info{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SURFACE_INFO_2_KHR, nullptr, surface_};
    VkSurfaceCapabilities2KHR result{VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_2_KHR};
    check(vkGetPhysicalDeviceSurfaceCapabilities2KHR(device_.physical(), &info, &result), "surface capabilities");
    return result.surfaceCapabilities;
  }

  /// Replaces the swapchain.
  void make_swapchain(VkExtent2D extent, VkFormat format = kBgra, const VkImageFormatListCreateInfo* views = nullptr) {
    VkBool32 supported = VK_FALSE;
    vkGetPhysicalDeviceSurfaceSupportKHR(device_.physical(), device_.queue().family, surface_, &supported);
    ASSERT_TRUE(supported);
    extent_ = extent;
    swapchain_ = device_.create(vkCreateSwapchainKHR, vkDestroySwapchainKHR,
                                {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                 .pNext = views,
                                 .flags = views ? VkFlags{VK_SWAPCHAIN_CREATE_MUTABLE_FORMAT_BIT_KHR} : 0,
                                 .surface = surface_,
                                 .minImageCount = capabilities().minImageCount + 1,
                                 .imageFormat = format,
                                 .imageExtent = extent,
                                 .imageArrayLayers = 1,
                                 .imageUsage = kUsage,
                                 .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                 .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                 .presentMode = VK_PRESENT_MODE_FIFO_KHR,
                                 .oldSwapchain = swapchain_});
    images_ = enumerate<VkImage>(vkGetSwapchainImagesKHR, VkDevice{device_}, VkSwapchainKHR{swapchain_});
  }

  VkResult try_acquire(uint32_t& index, uint64_t timeout = kPatienceNanoseconds) const {
    const auto fence = make_fence();
    const VkResult result = vkAcquireNextImageKHR(device_, swapchain_, timeout, VK_NULL_HANDLE, fence, &index);
    if (result >= VK_SUCCESS && result != VK_TIMEOUT && result != VK_NOT_READY) {
      check(vkWaitForFences(device_, 1, fence.address(), VK_TRUE, kPatienceNanoseconds), "vkWaitForFences");
    }
    return result;
  }

  uint32_t acquire() const {
    uint32_t index = 0;
    check(try_acquire(index), "vkAcquireNextImageKHR");
    return index;
  }

  VkBufferImageCopy whole_image() const {
    return {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
            .imageExtent = {extent_.width, extent_.height, 1}};
  }

  void record_fill(Commands& commands, VkImage image, const Buffer& texels) const {
    const VkBufferImageCopy region = whole_image();
    transition(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, kGeneral);
    vkCmdCopyBufferToImage(commands, texels, image, kGeneral, 1, &region);
    transition(commands, image, kGeneral, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
  }

  void fill(VkImage image, const Words& texels) const {
    const Buffer buffer(device_, texels);
    run([&](Commands& commands) { record_fill(commands, image, buffer); });
  }

  Words read(VkImage image) const {
    const Buffer buffer(device_, Words(extent_.width * extent_.height));
    const VkBufferImageCopy region = whole_image();
    run([&](Commands& commands) {
      transition(commands, image, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, kGeneral);
      vkCmdCopyImageToBuffer(commands, image, kGeneral, buffer, 1, &region);
    });
    return buffer.read<uint32_t>();
  }

  VkResult present(uint32_t index, VkSemaphore wait = VK_NULL_HANDLE) const {
    VkResult own = VK_RESULT_MAX_ENUM;
    const VkPresentInfoKHR info{
        VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, nullptr, wait ? 1u : 0u, &wait, 1, swapchain_.address(), &index, &own};
    const VkResult result = vkQueuePresentKHR(device_.queue().handle, &info);
    EXPECT_EQ(own, result);
    return result;
  }

  static constexpr VkImageUsageFlags kUsage =
      VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  VkSurfaceKHR surface_ = VK_NULL_HANDLE;
  Owned<VkSwapchainKHR> swapchain_;
  VkExtent2D extent_{};
  std::vector<VkImage> images_;
};

class Headless : public SwapchainTest {
 protected:
  Headless() {
    const VkHeadlessSurfaceCreateInfoEXT info{VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    check(vkCreateHeadlessSurfaceEXT(device_.instance(), &info, nullptr, &surface_), "vkCreateHeadlessSurfaceEXT");
  }
};

TEST_F(Headless, ImagesComeRoundAgainAsTheyWerePresented) {
  EXPECT_EQ(capabilities().currentExtent.width, UINT32_MAX);
  make_swapchain({5, 3});
  Words last_frame(images_.size());
  for (uint32_t frame = 1; frame <= 12; ++frame) {
    const uint32_t index = acquire();
    if (last_frame.at(index) != 0) {
      EXPECT_EQ(read(images_[index]), Words(15, last_frame[index]));
    }
    last_frame[index] = frame;
    fill(images_[index], Words(15, frame));
    ASSERT_EQ(present(index), VK_SUCCESS);
  }
}

TEST_F(Headless, AcquiringGivesEachImageOnceAndThenTimesOut) {
  make_swapchain({1, 1});
  std::set<uint32_t> held;
  for (size_t i = 0; i < images_.size(); ++i) held.insert(acquire());
  EXPECT_EQ(held.size(), images_.size());
  uint32_t index = 0;
  EXPECT_EQ(try_acquire(index, 0), VK_NOT_READY);
  EXPECT_EQ(try_acquire(index, 1000), VK_TIMEOUT);
  fill(images_[1], {0});
  ASSERT_EQ(present(1), VK_SUCCESS);
  EXPECT_EQ(acquire(), 1);
}

TEST_F(Headless, MutableFormatIsRenderedToAsSrgb) {
  const VkFormat formats[] = {kBgra, VK_FORMAT_B8G8R8A8_SRGB};
  const VkImageFormatListCreateInfo views{VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO, nullptr, 2, formats};
  make_swapchain({2, 1}, kBgra, &views);
  VkImage image = images_[acquire()];
  const auto view = device_.create(vkCreateImageView, vkDestroyImageView,
                                   {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                    nullptr,
                                    0,
                                    image,
                                    VK_IMAGE_VIEW_TYPE_2D,
                                    formats[1],
                                    {},
                                    {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}});
  run([&](Commands& commands) {
    const VkRenderingAttachmentInfo color{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                          .imageView = view,
                                          .imageLayout = kGeneral,
                                          .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                          .clearValue = {{{0.2158605f, 0, 0, 1}}}};
    const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, {{}, extent_}, 1, 0, 1, &color};
    transition(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, kGeneral);
    vkCmdBeginRendering(commands, &info);
    vkCmdEndRendering(commands);
    transition(commands, image, kGeneral, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
  });
  EXPECT_EQ(read(image), Words(2, 0xff800000));
}

TEST_F(Headless, ImageBoundToTheSwapchainSharesItsMemory) {
  VkDeviceGroupPresentCapabilitiesKHR group{VK_STRUCTURE_TYPE_DEVICE_GROUP_PRESENT_CAPABILITIES_KHR};
  ASSERT_EQ(vkGetDeviceGroupPresentCapabilitiesKHR(device_, &group), VK_SUCCESS);
  EXPECT_EQ(group.presentMask[0], 1);
  make_swapchain({5, 3});
  const VkImageSwapchainCreateInfoKHR of_swapchain{VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR, nullptr,
                                                   swapchain_};
  const auto alias =
      device_.create(vkCreateImage, vkDestroyImage,
                     {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, &of_swapchain, 0, VK_IMAGE_TYPE_2D, kBgra,
                      VkExtent3D{5, 3, 1}, 1, 1, VK_SAMPLE_COUNT_1_BIT, VK_IMAGE_TILING_OPTIMAL, kUsage});
  acquire();
  const uint32_t index = acquire();
  const VkBindImageMemorySwapchainInfoKHR memory{VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR, nullptr,
                                                 swapchain_, index};
  const VkBindImageMemoryInfo bind{VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, &memory, alias};
  ASSERT_EQ(vkBindImageMemory2(device_, 1, &bind), VK_SUCCESS);
  fill(alias, sequence(15));
  EXPECT_EQ(read(images_[index]), sequence(15));
}

class X11 : public SwapchainTest {
 protected:
  /// Odd, and too large for one request without shared memory.
  static constexpr VkExtent2D kSize{401, 333};

  explicit X11(const std::vector<const char*>& server_options = {})
      : server_(server_options), display_(XOpenDisplay(server_.display()), XCloseDisplay) {
    if (!display_) throw std::runtime_error("cannot open the display");
    connection_ = XGetXCBConnection(display_.get());
    window_ = XCreateSimpleWindow(display_.get(), DefaultRootWindow(display_.get()), 0, 0, kSize.width, kSize.height, 0,
                                  0, 0);
    XMapWindow(display_.get(), window_);
    XSync(display_.get(), False);
  }

  void make_xcb_surface() {
    const VkXcbSurfaceCreateInfoKHR info{VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR, nullptr, 0, connection_,
                                         window_};
    const auto create = instance_function<PFN_vkCreateXcbSurfaceKHR>("vkCreateXcbSurfaceKHR");
    check(create(device_.instance(), &info, nullptr, &surface_), "vkCreateXcbSurfaceKHR");
  }

  /// As 0xRRGGBB.
  Words window_pixels() const {
    check(vkDeviceWaitIdle(device_), "vkDeviceWaitIdle");
    const auto request =
        xcb_get_image(connection_, XCB_IMAGE_FORMAT_Z_PIXMAP, window_, 0, 0, extent_.width, extent_.height, 0xffffff);
    const std::unique_ptr<xcb_get_image_reply_t, void (*)(void*)> reply(
        xcb_get_image_reply(connection_, request, nullptr), std::free);
    const auto* pixels = reinterpret_cast<const uint32_t*>(xcb_get_image_data(reply.get()));
    return {pixels, pixels + reply->length};
  }

  /// Shows noise in a swapchain of the window's size, and compares the window with it.
  void expect_frames_to_reach_the_window(VkFormat format = kBgra) {
    make_swapchain(capabilities().currentExtent, format);
    Words pixels = random_words(extent_.width * extent_.height, 1 << 24);
    for (int frame = 0; frame < 4; ++frame) {
      std::ranges::rotate(pixels, pixels.begin() + 7);
      Words texels = pixels;
      for (uint32_t& texel : texels) texel = format == kBgra ? texel : __builtin_bswap32(texel) >> 8;
      const uint32_t index = acquire();
      fill(images_[index], texels);
      ASSERT_EQ(present(index), VK_SUCCESS);
      ASSERT_EQ(window_pixels(), pixels);
    }
  }

  XServer server_;
  std::unique_ptr<Display, int (*)(Display*)> display_;
  xcb_connection_t* connection_ = nullptr;
  xcb_window_t window_ = 0;
};

TEST_F(X11, XcbWindowShowsEitherChannelOrder) {
  const auto supports = instance_function<PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR>(
      "vkGetPhysicalDeviceXcbPresentationSupportKHR");
  EXPECT_TRUE(supports(device_.physical(), 0, connection_, XVisualIDFromVisual(DefaultVisual(display_.get(), 0))));
  make_xcb_surface();
  expect_frames_to_reach_the_window();
  expect_frames_to_reach_the_window(kBytes);
}

TEST_F(X11, XlibWindow) {
  const VkXlibSurfaceCreateInfoKHR info{VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR, nullptr, 0, display_.get(),
                                        window_};
  const auto create = instance_function<PFN_vkCreateXlibSurfaceKHR>("vkCreateXlibSurfaceKHR");
  ASSERT_EQ(create(device_.instance(), &info, nullptr, &surface_), VK_SUCCESS);
  expect_frames_to_reach_the_window();
}

TEST_F(X11, ResizingPutsTheSwapchainOutOfDate) {
  make_xcb_surface();
  make_swapchain(kSize);
  const uint32_t held = acquire();
  fill(images_[held], Words(kSize.width * kSize.height));
  XResizeWindow(display_.get(), window_, 50, 70);
  XSync(display_.get(), False);
  uint32_t index = 0;
  EXPECT_EQ(try_acquire(index), VK_ERROR_OUT_OF_DATE_KHR);
  EXPECT_EQ(present(held), VK_ERROR_OUT_OF_DATE_KHR);
  expect_frames_to_reach_the_window();
  EXPECT_EQ(extent_.width, 50);
}

TEST_F(X11, ClosingTheWindowLosesTheSurfaceAndNothingElse) {
  make_xcb_surface();
  make_swapchain(kSize);
  const uint32_t held = acquire();
  fill(images_[held], Words(kSize.width * kSize.height));
  XDestroyWindow(display_.get(), window_);
  XSync(display_.get(), False);
  present(held);
  EXPECT_EQ(vkDeviceWaitIdle(device_), VK_SUCCESS);
  uint32_t index = 0;
  EXPECT_EQ(try_acquire(index), VK_ERROR_SURFACE_LOST_KHR);
  // An X error left for the application would end the process here.
  XSync(display_.get(), False);
}

TEST_F(X11, PresentingWaitsForASemaphoreOfAnotherQueue) {
  make_xcb_surface();
  make_swapchain(kSize);
  const uint32_t index = acquire();
  const Words pixels(kSize.width * kSize.height, 0x123456);
  const Buffer texels(device_, pixels), delay(device_, 64 << 20);
  const Queue& other = device_.queues().back();
  Commands commands(device_, other);
  for (int i = 0; i < 4; ++i) {
    vkCmdFillBuffer(commands, delay, 0, VK_WHOLE_SIZE, i);
    commands.barrier();
  }
  record_fill(commands, images_[index], texels);
  const auto filled = make_semaphore();
  VkCommandBuffer buffer = commands.finish();
  const VkSubmitInfo submit{
      VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 0, nullptr, nullptr, 1, &buffer, 1, filled.address()};
  ASSERT_EQ(vkQueueSubmit(other.handle, 1, &submit, VK_NULL_HANDLE), VK_SUCCESS);
  EXPECT_EQ(present(index, filled), VK_SUCCESS);
  EXPECT_EQ(window_pixels(), pixels);
}

class X11WithoutSharedMemory : public X11 {
 protected:
  X11WithoutSharedMemory() : X11({"-extension", "MIT-SHM"}) {}
};

TEST_F(X11WithoutSharedMemory, WindowShowsTheImage) {
  make_xcb_surface();
  expect_frames_to_reach_the_window();
}

}  // namespace
}  // namespace tachylite::test
