"""quiesce-c++ --gpu spirv: what it builds, what it refuses, and whether its SPIR-V is valid."""

import os
import struct
from pathlib import Path

import pytest
from gpu_tools import WRAPPER, needs_the_tools, run, write

DRIVERS = os.environ["QUIESCE_TEST_SPIRV_DRIVERS"]
SPIRV = [WRAPPER, "--gpu", "spirv", "-O0"]

PROJECT = {
    "helper.cpp": """
        #include <sycl/sycl.hpp>
        SYCL_EXTERNAL int helper(int x) { return 3 * x; }""",
    "main.cpp": """
        #include <sycl/sycl.hpp>
        SYCL_EXTERNAL int helper(int x);
        namespace extra = sycl::ext::oneapi::experimental;
        template <class T> struct with_host_code {
          virtual void run(sycl::queue& queue, T* at) {
            queue.single_task([=] [[sycl::device_has(sycl::aspect::fp16)]] { *at += helper(2); });
          }
        };
        template struct with_host_code<int>;
        int main() try {
          sycl::queue queue(sycl::cpu_selector_v);
          int* value = sycl::malloc_shared<int>(1, queue);
          *value = 1;
          with_host_code<int>().run(queue, value);
          queue.wait();
          std::cout << queue.get_backend() << ' ' << *value << ';';
          queue.single_task([=] { *value = extra::clock(); }).wait();
        } catch (const sycl::exception& error) {
          std::cout << error.what();
        }""",
}


def modules_in(file):
    """Each has one function, and so ends with the first OpFunctionEnd."""
    data = Path(file).read_bytes()
    for part in data.split(struct.pack("<II", 0x07230203, 0x00010400))[1:]:
        end, code = 12, 0
        while code != 56:
            code, words = struct.unpack_from("<HH", part, end)
            end += 4 * words
        yield struct.pack("<II", 0x07230203, 0x00010400) + part[:end]


def count_valid_modules(folder, file):
    modules = list(modules_in(folder / file))
    for each in modules:
        (folder / "one.spv").write_bytes(each)
        judged = run(folder, "spirv-val", "--target-env", "spv1.4", "one.spv")
        assert judged.returncode == 0, judged.stderr
    return len(modules)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    write(folder, PROJECT)
    compiled = run(folder, *SPIRV, "-c", "main.cpp", "helper.cpp")
    assert compiled.returncode == 0, compiled.stderr
    assert "will not run on OpenCL devices: it reads a clock" in compiled.stderr
    assert run(folder, "ar", "rc", "libhelper.a", "helper.o").returncode == 0
    linked = run(folder, *SPIRV, "main.o", "-L.", "-lhelper", "-o", "app")
    assert linked.returncode == 0, linked.stderr
    return folder


def test_the_kernels_of_the_test_program_are_valid(tmp_path):
    program = os.environ["QUIESCE_TEST_SPIRV_PROGRAM"]
    if not program:
        pytest.skip("needs opencl")
    assert count_valid_modules(tmp_path, program) > 10


def test_a_kernel_that_calls_an_archive_is_made_by_the_link(project):
    assert count_valid_modules(project, "main.o") == 0
    assert count_valid_modules(project, "app") == 1
    assert (
        "link it with quiesce-c++ --gpu spirv" in run(project, WRAPPER, "main.o", "helper.o").stderr
    )
    assert "it calls helper(int), which has no SPIR-V" in run(project, *SPIRV, "main.o").stderr


def test_without_a_driver_the_program_has_the_cpu_and_says_why_it_has_no_more(project):
    none = {"OCL_ICD_VENDORS": str(project)}
    assert run(project, "./app", **none).stdout == "ext_quiesce 7;"
    asked = run(project, "./app", ONEAPI_DEVICE_SELECTOR="opencl:cpu", **none).stdout
    assert "no OpenCL device: the OpenCL loader" in asked or "without OpenCL" in asked


@pytest.mark.skipif(not DRIVERS, reason="needs spirv-driver")
def test_the_selector_chooses_between_our_cpu_and_opencls(project):
    def output(**settings):
        return run(project, "./app", OCL_ICD_VENDORS=DRIVERS, **settings).stdout

    assert output() == "ext_quiesce 7;"
    chosen = output(ONEAPI_DEVICE_SELECTOR="opencl:cpu")
    assert chosen.startswith("opencl 7;")
    assert "has no SPIR-V: it reads a clock" in chosen
    assert "QUIESCE_DEVICES" in output(ONEAPI_DEVICE_SELECTOR="opencl:*", QUIESCE_DEVICES="cpu")


@needs_the_tools
def test_one_program_has_code_for_the_cpu_for_cuda_and_in_spirv(tmp_path):
    write(tmp_path, PROJECT)
    source = '#include "main.cpp"\n#include "helper.cpp"'
    write(tmp_path, {"both.cpp": source})
    built = run(tmp_path, WRAPPER, "-O0", "-fsycl-targets=nvidia_gpu_sm_90,spir64_gen", "both.cpp")
    assert built.returncode == 0, built.stderr
    assert count_valid_modules(tmp_path, "a.out") == 1
    assert b"sm_90" in (tmp_path / "a.out").read_bytes()
    assert run(tmp_path, "./a.out").stdout == "ext_quiesce 7;"
    if DRIVERS:
        settings = {"OCL_ICD_VENDORS": DRIVERS, "ONEAPI_DEVICE_SELECTOR": "opencl:*"}
        assert run(tmp_path, "./a.out", **settings).stdout.startswith("opencl 7;")


def test_what_sycl_forbids_fails_the_build_by_name(tmp_path):
    source = """
        #include <sycl/sycl.hpp>
        int counter;
        int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
        void run(sycl::queue& queue, int* at, int (*pointer)()) {
          queue.single_task([=] { *at = counter; });
          queue.single_task([=] { *at = fibonacci(*at); });
          queue.single_task([=] { *at = pointer(); });
          queue.single_task([=] { *reinterpret_cast<int**>(at) = new int; });
          queue.single_task([=] { if (*at) throw 1; });
        }"""
    write(tmp_path, {"bad.cpp": source})
    built = run(tmp_path, *SPIRV, "-c", "bad.cpp")
    assert built.returncode != 0
    assert not (tmp_path / "bad.o").exists()
    faults = ["uses counter", "recursively", "function pointer", "uses new", "throws"]
    reports = built.stderr.split("quiesce-c++: error: the kernel (lambda at bad.cpp:")[1:]
    by_line = {int(each.split(":")[0]): each for each in reports}
    for line, fault in enumerate(faults, start=6):
        assert fault in by_line[line], built.stderr


def test_captures_that_differ_between_the_passes_fail_the_build(tmp_path):
    source = """
        #include <sycl/sycl.hpp>
        void run(sycl::queue& queue, int* a, int* b) {
          queue.single_task([=] {
        #ifdef __SYCL_DEVICE_ONLY__
            *b = 1;
        #endif
            *a = *b;
          });
        }"""
    write(tmp_path, {"bad.cpp": source})
    built = run(tmp_path, *SPIRV, "-c", "bad.cpp")
    assert built.returncode != 0
    assert "it captures a, b on the host, but b, a" in built.stderr


@pytest.mark.parametrize(
    ("target", "has_spirv"), [("spir64", False), ("spir64_gen", True), ("intel_gpu_pvc", True)]
)
def test_dpcpps_targets_for_intels_gpus_ask_for_it(tmp_path, target, has_spirv):
    shown = run(tmp_path, WRAPPER, "--show", f"-fsycl-targets={target}", "app.cpp")
    assert (shown.stderr, "-fsycl-device-only" in shown.stdout) == ("", has_spirv)
