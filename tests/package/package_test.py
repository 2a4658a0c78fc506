"""Makes the packages, and uses them elsewhere without installing them. BUILD_FOLDER names the build folder."""

import ctypes
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD_FOLDER"]).resolve()
LIBRARY = BUILD / "lib/libvulkan_tachylite.so"


def output_of(*command, folder=None, **environment):
    """Runs with none of this process's variables for the loader or the driver."""
    environment = {"PATH": os.environ["PATH"], "TACHYLITE_CACHE": "off"} | environment
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def list_devices(api_version):
    """Prints the devices' names, in the loader's order."""
    loader = ctypes.CDLL("libvulkan.so.1")
    application = (ctypes.c_uint32 * 12)()
    application[11] = api_version
    info = (ctypes.c_uint64 * 8)(1, 0, 0, ctypes.addressof(application))
    instance, count, devices = ctypes.c_void_p(), ctypes.c_uint32(8), (ctypes.c_void_p * 8)()
    assert loader.vkCreateInstance(info, None, ctypes.byref(instance)) == 0
    assert loader.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), devices) == 0
    for device in devices[:count.value]:
        properties = ctypes.create_string_buffer(1024)
        loader.vkGetPhysicalDeviceProperties(ctypes.c_void_p(device), properties)
        print(properties.raw[20:].split(b"\0")[0].decode())


class Library(unittest.TestCase):
    def test_only_the_loaders_entry_points_are_exported(self):
        self.assertEqual(output_of("nm", "--dynamic", "--defined-only", "--just-symbols", LIBRARY).split(), [
            "vk_icdGetInstanceProcAddr", "vk_icdGetPhysicalDeviceProcAddr", "vk_icdNegotiateLoaderICDInterfaceVersion"])

    def test_only_the_c_library_is_needed(self):
        needed = set(re.findall(r"\(NEEDED\).*\[(.+?)\.so", output_of("readelf", "--dynamic", LIBRARY)))
        self.assertIn("libc", needed)
        self.assertLessEqual(needed, {"libc", "libm", "ld-linux-x86-64"})

    def test_address_sanitizer_finds_no_leak(self):
        for tier in ("jit", "auto"):
            with self.subTest(tier):
                self.assertEqual(len(output_of(
                    BUILD / "tests/hash-pictures", "numbers", "floats", "hits", TACHYLITE_TIER=tier,
                    LD_PRELOAD="libasan.so.8", VK_DRIVER_FILES=BUILD / "tachylite_icd.json").splitlines()), 3)


class Packages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        # The same contents as the real ones, in a compression that takes a fifth of the time.
        output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", cls.folder, "-G", "DEB;TZST",
                  "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=zstd")
        [cls.deb], [archive] = cls.folder.glob("*.deb"), cls.folder.glob("*.tar.zst")
        output_of("dpkg-deb", "--extract", cls.deb, cls.folder / "root")
        output_of("cmake", "-E", "tar", "xf", archive, folder=cls.folder)
        cls.usr = cls.folder / "root/usr"
        cls.moved = (cls.folder / archive.name.removesuffix(".tar.zst")).rename(cls.folder / "another place")

    def devices(self, *before, api_version=1 << 22, **environment):
        """The loader looks in /usr/share unless XDG_DATA_DIRS is set, and here it sees no other driver or layer."""
        environment = {"XDG_DATA_DIRS": "/nowhere", "XDG_CONFIG_DIRS": "/nowhere", "BUILD_FOLDER": BUILD} | environment
        names = output_of(*before, sys.executable, __file__, "--list", str(api_version), **environment).splitlines()
        return [name for name in names if name.startswith(("Tachylite", "Mock"))]

    def test_the_deb_needs_little_and_stands_in_for_no_other_driver(self):
        fields = dict(re.findall(r"(?m)^([\w-]+): (.*)", output_of("dpkg-deb", "--field", self.deb)))
        self.assertLessEqual({item.split()[0] for item in fields["Depends"].split(",")},
                             {"libc6", "libgcc-s1", "libstdc++6", "libpng16-16", "zlib1g", "libvulkan1"})
        self.assertFalse(fields.keys() & {"Provides", "Conflicts", "Replaces"})
        self.assertEqual(output_of(self.usr / "bin/tachylite", "--version"), f"tachylite {fields['Version']}\n")

    def test_the_loader_finds_the_driver_and_lists_a_gpu_first(self):
        self.assertEqual(self.devices(XDG_DATA_DIRS=self.usr / "share"), ["Tachylite CPU"])
        manifest = self.folder / "gpu/vulkan/icd.d/gpu.json"
        manifest.parent.mkdir(parents=True)
        manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": {
            "library_path": str(BUILD / "tests/libmock_gpu.so"), "api_version": "1.0.0"}}))
        for folders in (f"{self.usr}/share:{self.folder}/gpu", f"{self.folder}/gpu:{self.usr}/share"):
            for api_version in (1 << 22, 1 << 22 | 3 << 12):
                self.assertEqual(self.devices(XDG_DATA_DIRS=folders, api_version=api_version),
                                 ["Mock GPU", "Tachylite CPU"])

    def test_the_archive_needs_one_variable_or_the_command(self):
        self.assertEqual(self.devices(VK_DRIVER_FILES=self.moved / "share/vulkan/icd.d/tachylite_icd.json"),
                         ["Tachylite CPU"])
        self.assertEqual(self.devices(self.moved / "bin/tachylite", "run", "--"), ["Tachylite CPU"])
        self.assertIn(str(self.moved), output_of(self.moved / "bin/tachylite", "info"))

    def test_the_path_tracer_writes_to_the_current_folder(self):
        output = output_of(self.moved / "bin/tachylite-demo", "--size", "16x9", "--frames", "1", folder=self.folder)
        self.assertIn("Tachylite CPU", output)
        self.assertTrue((self.folder / "demo.png").read_bytes().startswith(b"\x89PNG"))

    def test_each_library_has_its_notice(self):
        documents = self.usr / "share/doc/tachylite"
        packages = re.findall(r"`(\S+)` \|", (documents / "NOTICES.md").read_text())
        self.assertIn("llvm-19-dev", packages)
        for package in packages:
            self.assertIn("copyright", (documents / "notices" / package).read_text().lower(), package)

    def test_the_manual_has_each_option_and_setting(self):
        done = subprocess.run(["groff", "-man", "-Tascii", "-P-cbou", "-ww", "-rHY=0", "-rLL=1000n",
                               self.usr / "share/man/man1/tachylite.1"], capture_output=True, text=True)
        self.assertEqual(done.stderr, "")
        tool = self.usr / "bin/tachylite"
        told = output_of(tool, "info") + "".join(output_of(tool, verb, "--help") for verb in ("run", "compile", "sim"))
        for name in re.findall(r"TACHYLITE_\w+|--\w[\w-]+", told):
            self.assertIn(name, done.stdout)

    def test_bash_completes_commands_options_and_values(self):
        script = 'source "$0"; COMP_WORDS=(tachylite "$@"); COMP_CWORD=$#; _tachylite; echo "${COMPREPLY[@]}"'
        for words, expected in ((["ca"], "capture"), (["run", "--ch"], "--check"), (["run", "--target", "ho"], "host"),
                                (["compile", "a.comp", "--emit", "a"], "asm"), (["compile", "a"], ""),
                                (["run", "--", "vkcube", "--ch"], "")):
            self.assertEqual(output_of("bash", "-c", script, self.usr / "share/bash-completion/completions/tachylite",
                                       *words).strip(), expected)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--list"]:
        list_devices(int(sys.argv[2]))
    else:
        unittest.main()
