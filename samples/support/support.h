// All that an ordinary Vulkan program of this project needs. samples/README.md has an example.
#pragma once

#include "samples/support/commands.h"
#include "samples/support/device.h"
#include "samples/support/pipelines.h"
#include "samples/support/png.h"
#include "samples/support/rays.h"
#include "samples/support/resources.h"
