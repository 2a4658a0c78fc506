"""Compiles compute shaders with ACO, on RADV's null device. It needs no GPU, and runs nothing."""

import ctypes
import os
import struct
from dataclasses import dataclass
from typing import Any

UNIFORM_BUFFER, STORAGE_BUFFER = 6, 7
COMPUTE_STAGE = 0x20
CAPTURE_STATISTICS_AND_TEXT = 0x40 | 0x80
PUSH_BYTES = 128

# Each structure's sType, and its members after pNext as the struct module spells them.
APPLICATION = 0, "PIPII"
INSTANCE = 1, "IPIPIP"
QUEUE = 2, "IIIP"
DEVICE = 3, "IIPIPIPP"
MODULE = 16, "INP"
# It has a stage's structure in it.
PIPELINE = 29, "I4xIPIIQPPQQi"
PIPELINE_LAYOUT = 30, "IIPIP"
SET_LAYOUT = 32, "IIP"
STAGE_TYPE = 18
REQUIRED_SUBGROUP_SIZE = 1000225001, "I"
EXECUTABLE_FEATURES = 1000269000, "I"
EXECUTABLE = 1000269003, "QI"
STATISTIC = 1000269004, "256s256sIQ"
REPRESENTATION = 1000269005, "256s256sINP"

Structure = tuple[int, str]


@dataclass
class Compiled:
    statistics: dict[str, int]
    assembly: str


def text_of(field: bytes) -> str:
    return field.split(b"\0")[0].decode()


class NullDevice:
    """A Navi 21."""

    def __init__(self, manifest: str) -> None:
        os.environ.update(VK_DRIVER_FILES=manifest, RADV_FORCE_FAMILY="navi21", RADV_DEBUG="nocache",
                          NODEVICE_SELECT="1", MESA_SHADER_CACHE_DISABLE="true")
        self.kept: list[ctypes.Array[ctypes.c_char]] = []
        self.loader = ctypes.CDLL("libvulkan.so.1")
        self.loader.vkGetDeviceProcAddr.restype = ctypes.c_void_p
        application = self.structure(APPLICATION, 0, 0, 0, 0, 1 << 22 | 3 << 12)
        instance = self.create(self.loader.vkCreateInstance, self.structure(INSTANCE, 0, application, 0, 0, 0, 0))
        physical = self.pack("P", 0)
        self.call(self.loader.vkEnumeratePhysicalDevices, instance, self.pack("I", 1), physical)
        queue = self.structure(QUEUE, 0, 0, 1, self.pack("f", 1.0))
        extensions = self.pack("P", self.keep(b"VK_KHR_pipeline_executable_properties"))
        device = self.structure(DEVICE, 0, 1, queue, 0, 0, 1, extensions, 0,
                                following=self.structure(EXECUTABLE_FEATURES, 1))
        self.device = self.create(self.loader.vkCreateDevice, self.read("P", physical)[0], device)

    def keep(self, data: bytes) -> int:
        self.kept.append(ctypes.create_string_buffer(data))
        return ctypes.addressof(self.kept[-1])

    def pack(self, layout: str, *values: float) -> int:
        return self.keep(struct.pack(layout, *values))

    def structure(self, kind: Structure, *members: int, following: int = 0) -> int:
        return self.pack("IP" + kind[1], kind[0], following, *members)

    @staticmethod
    def read(layout: str, address: int) -> tuple[Any, ...]:
        return struct.unpack(layout, ctypes.string_at(address, struct.calcsize(layout)))

    @staticmethod
    def call(function: Any, *arguments: int) -> None:
        if (result := function(*map(ctypes.c_void_p, arguments))) < 0:
            raise RuntimeError(f"RADV answered {result} to {getattr(function, '__name__', 'a query')}")

    def create(self, function: Any, *arguments: int) -> int:
        made = self.pack("Q", 0)
        self.call(function, *arguments, 0, made)
        return int(self.read("Q", made)[0])

    def query(self, name: bytes, executable: int, kind: Structure, *members: Any) -> list[tuple[Any, ...]]:
        """Gives the members of each structure, all of which start as `members`."""
        address = self.loader.vkGetDeviceProcAddr(ctypes.c_void_p(self.device), name)
        function = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 4)(address)
        count = self.pack("I", 0)
        self.call(function, self.device, executable, count, 0)
        layout = "IP" + kind[1]
        total = self.read("I", count)[0]
        answers = self.keep(struct.pack(layout, kind[0], 0, *members) * total)
        self.call(function, self.device, executable, count, answers)
        return [self.read(layout, answers + index * struct.calcsize(layout))[2:] for index in range(total)]

    def compile(self, spirv: bytes, bindings: dict[int, int], wave_size: int) -> Compiled:
        """`bindings` has the descriptor type of each binding of set 0."""
        rows = b"".join(struct.pack("IIIIP", number, kind, 1, COMPUTE_STAGE, 0) for number, kind in bindings.items())
        set_layout = self.create(self.loader.vkCreateDescriptorSetLayout, self.device,
                                 self.structure(SET_LAYOUT, 0, len(bindings), self.keep(rows)))
        layout = self.create(self.loader.vkCreatePipelineLayout, self.device,
                             self.structure(PIPELINE_LAYOUT, 0, 1, self.pack("Q", set_layout), 1,
                                            self.pack("III", COMPUTE_STAGE, 0, PUSH_BYTES)))
        module = self.create(self.loader.vkCreateShaderModule, self.device,
                             self.structure(MODULE, 0, len(spirv), self.keep(spirv)))
        pipeline = self.create(self.loader.vkCreateComputePipelines, self.device, 0, 1,
                               self.structure(PIPELINE, CAPTURE_STATISTICS_AND_TEXT, STAGE_TYPE,
                                              self.structure(REQUIRED_SUBGROUP_SIZE, wave_size), 0, COMPUTE_STAGE,
                                              module, self.keep(b"main"), 0, layout, 0, 0))
        executable = self.structure(EXECUTABLE, pipeline, 0)
        statistics = self.query(b"vkGetPipelineExecutableStatisticsKHR", executable, STATISTIC, b"", b"", 0, 0)
        # The texts all land in one buffer, and the assembly is the last.
        room = 1 << 22
        text = self.keep(bytes(room))
        self.query(b"vkGetPipelineExecutableInternalRepresentationsKHR", executable, REPRESENTATION,
                   b"", b"", 0, room, text)
        compiled = Compiled({text_of(row[0]): row[3] for row in statistics}, ctypes.string_at(text).decode())
        self.kept.clear()
        return compiled
