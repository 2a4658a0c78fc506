"""A runner for the Khronos Vulkan CTS."""
