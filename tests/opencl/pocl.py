"""Runs OpenCL C on PoCL, through the OpenCL loader."""

import ctypes
import os
import tempfile
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p

CL_DEVICE_TYPE_ALL = 0xFFFFFFFF
CL_MEM_COPY_HOST_PTR = 1 << 5
CL_PROGRAM_BUILD_LOG = 0x1183


def sizes(numbers):
    return (c_size_t * 3)(*numbers)


class Pocl:
    def __init__(self):
        self.cache = tempfile.TemporaryDirectory()
        # Plain loops compile faster than vectorised ones.
        os.environ.update(OCL_ICD_VENDORS="pocl.icd", POCL_CACHE_DIR=self.cache.name, POCL_DEVICES="basic",
                          POCL_WORK_GROUP_METHOD="loops")
        self.library = ctypes.CDLL("libOpenCL.so.1")
        platform, self.device = c_void_p(), c_void_p()
        self.call("clGetPlatformIDs", 1, byref(platform), None)
        self.call("clGetDeviceIDs", platform, c_uint64(CL_DEVICE_TYPE_ALL), 1, byref(self.device), None)
        self.context = self.create("clCreateContext", None, 1, byref(self.device), None, None)
        self.queue = self.create("clCreateCommandQueue", self.context, self.device, c_uint64(0))

    def call(self, name, *arguments):
        status = getattr(self.library, name)(*arguments)
        if status != 0:
            raise RuntimeError(f"{name} gave {status}")

    def create(self, name, *arguments):
        function, status = getattr(self.library, name), c_int()
        function.restype = c_void_p
        handle = function(*arguments, byref(status))
        if status.value != 0:
            raise RuntimeError(f"{name} gave {status.value}")
        return c_void_p(handle)

    def build(self, source, options):
        program = self.create("clCreateProgramWithSource", self.context, 1, byref(c_char_p(source.encode())), None)
        if self.library.clBuildProgram(program, 0, None, " ".join(options).encode(), None, None) != 0:
            log = ctypes.create_string_buffer(1 << 16)
            self.call("clGetProgramBuildInfo", program, self.device, CL_PROGRAM_BUILD_LOG, c_size_t(len(log)), log,
                      None)
            raise RuntimeError(log.value.decode())
        return program

    def run(self, program, launch):
        """Returns the contents of the launch's outputs."""
        kernel = self.create("clCreateKernel", program, launch.name.encode())
        outputs = []
        for index, argument in enumerate(launch.arguments):
            size, value = c_size_t(len(argument.data)), None if argument.kind == "local" else argument.data
            if argument.is_buffer:
                buffer = self.create("clCreateBuffer", self.context, c_uint64(CL_MEM_COPY_HOST_PTR), size, value)
                if argument.is_output:
                    outputs.append((buffer, ctypes.create_string_buffer(size.value)))
                size, value = c_size_t(ctypes.sizeof(buffer)), byref(buffer)
            self.call("clSetKernelArg", kernel, index, size, value)
        self.call("clEnqueueNDRangeKernel", self.queue, kernel, len(launch.global_size), sizes(launch.offset),
                  sizes(launch.global_size), sizes(launch.local_size), 0, None, None)
        for buffer, result in outputs:
            self.call("clEnqueueReadBuffer", self.queue, buffer, 1, c_size_t(0), c_size_t(len(result)), result, 0, None,
                      None)
        return [result.raw for _, result in outputs]
