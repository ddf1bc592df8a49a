"""quiesce-c++, and what the headers do to the programs that it builds."""

import os
import re
import shlex
import shutil
import signal
import string
import subprocess

import pytest

WRAPPER = os.environ["QUIESCE_TEST_WRAPPER"]


def wrapper(*args, source=None):
    return subprocess.run(
        [WRAPPER, *map(str, args)],
        input=source,
        capture_output=True,
        text=True,
        timeout=240,
        check=False,
    )


def shown(*args):
    return shlex.split(wrapper("--show", *args).stdout)


def test_it_raises_the_language_and_drops_the_options_of_sycl_compilers():
    words = shown("-std=c++17", "-fsycl", "-Xsycl-target-backend", "--arch=x", "-O0", "a b.cpp")
    assert [each for each in words if each.startswith("-std=")] == ["-std=c++20"]
    assert not {"-fsycl", "-Xsycl-target-backend", "--arch=x"} & set(words)
    assert words.index("-O2") < words.index("-O0") < words.index("a b.cpp")
    assert "-std=c++23" in shown("-std=c++23", "a.cpp")
    assert "-x" not in shown("a.c")
    assert "-fp-model=precise" not in shown("-fp-model=precise", "a.cpp")
    assert "-lquiesce-sycl" in words
    assert "-lquiesce-sycl" not in shown("-c", "a.cpp")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_compiler_too_and_leaves_no_scratch_files(tmp_path, sent):
    compiler = tmp_path / "slow"
    compiler.write_text("#!/bin/sh\necho started\nexec tail -f /dev/null\n")
    compiler.chmod(0o755)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with subprocess.Popen(
        ["env", "--default-signal", WRAPPER, "app.o"],
        env=os.environ | {"QUIESCE_CXX": str(compiler), "TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
    ) as build:
        assert build.stdout.readline() == b"started\n"
        assert list(scratch.iterdir())
        build.send_signal(sent)
        build.communicate(timeout=60)  # The compiler holds the pipe for as long as it lives.
    assert build.returncode == -sent
    assert not list(scratch.iterdir())


def test_it_says_who_it_is_and_defines_dpcpps_macro_only_on_dpcpps_lines():
    first, second = wrapper("--version").stdout.splitlines()[:2]
    major, minor, patch = map(int, first.removeprefix("quiesce-c++ (Quiesce) ").split("."))
    assert "++" in second

    def macros(*options):
        text = wrapper(*options, "-E", "-dM", "-xc++", "-", source="").stdout
        return dict(re.findall(r"#define (\w*SYCL\w*) (.*)", text))

    language = {"SYCL_LANGUAGE_VERSION": "202012L"}
    assert macros() == language
    number = 10000 * major + 100 * minor + patch
    assert macros("-fsycl") == language | {"__SYCL_COMPILER_VERSION": str(number)}


def test_it_names_the_targets_that_get_no_code():
    assert wrapper("--show", "-fsycl-targets=spir64,spir64_x86_64", "a.cpp").stderr == ""
    for target in ["spir64_fpga", "amdgcn-amd-amdhsa", "amd_gpu_gfx90a"]:
        assert (
            f"no code for {target};" in wrapper("--show", f"-fsycl-targets={target}", "a.o").stderr
        )
    dropped = ["-fgpu-flush-denormals-to-zero", "-ftarget-register-alloc-mode=pvc:small", "-ipo"]
    assert shown(*dropped, "-fp-model", "fast", "-xHost", "a.o") == shown("-march=native", "a.o")


def test_it_reads_response_files_and_keeps_each_files_language(tmp_path):
    (tmp_path / "options").write_text("-DA='x y' -fsycl\n-xc++ \"it's.h\" -x none b.o")
    words = " ".join(shown(f"@{tmp_path / 'options'}"))
    assert "-DA=x y -x c++ it's.h -x none b.o" in words
    (tmp_path / "loop").write_text(f"@{tmp_path / 'loop'}")
    assert "include itself" in wrapper(f"@{tmp_path / 'loop'}").stderr


def test_a_kernel_may_cast_between_vectors(tmp_path):
    source = """#include <sycl/sycl.hpp>
        [[gnu::noinline]] float both(sycl::float2* a, sycl::int2* b) {
          a->x() = 1;
          b->x() = 0;
          return a->x();
        }
        int main() {
          sycl::queue q;
          auto* v = sycl::malloc_shared<sycl::float2>(1, q);
          q.single_task([=, w = reinterpret_cast<sycl::int2*>(v)] { v->y() = both(v, w); }).wait();
          return v->y() != 0;
        }"""
    assert wrapper("-xc++", "-", "-o", tmp_path / "cast", source=source).returncode == 0
    assert subprocess.call([tmp_path / "cast"], timeout=60) == 0


def test_an_older_program_of_two_files_with_its_own_names_builds_and_runs(tmp_path):
    (tmp_path / "main.cpp").write_text("""
        #include <CL/sycl.hpp>
        struct float4 { float x; };
        float rsqrt(float4 v) { return v.x; }
        SYCL_EXTERNAL float twice(float x);
        int main() {
          using namespace cl::sycl;
          using namespace std;
          const char* text = u8"result ";
          float result = 0;
          {
            buffer<float, 1> b(&result, range<1>(1));
            queue(default_selector{}).submit([&](handler& h) {
              auto out = b.get_access<access::mode::discard_write>(h);
              h.parallel_for<class k>(nd_range<1>(1, 1), [=](nd_item<1>)
                  [[sycl::reqd_work_group_size(1)]] [[intel::reqd_sub_group_size(32)]] {
                out[0] = twice(sqrt(::rsqrt(::float4{9})));
              });
            });
          }
          cout << text << result;
        }""")
    (tmp_path / "twice.cpp").write_text("float twice(float x) { return 2 * x; }")
    program = tmp_path / "program"
    built = wrapper("-std=c++17", "-Wall", "-Werror", *tmp_path.glob("*.cpp"), "-o", program)
    assert built.returncode == 0, built.stderr
    assert subprocess.check_output([program], text=True, timeout=60) == "result 6"


def test_a_build_may_choose_the_sub_group_size_and_what_cannot_be_checked_is_named(tmp_path):
    source = """#include <sycl/sycl.hpp>
        template <class T> struct traits { static constexpr int size = 4; };
        template <class T> void run(sycl::queue& q, unsigned* got) {
          q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> item)
              [[sycl::reqd_sub_group_size(16), sycl::reqd_work_group_size(16 * traits<T>::size)]] {
            *got = item.get_sub_group().get_local_linear_range();
          }).wait();
        }
        int main() { sycl::queue q; unsigned got = 0; run<int>(q, &got); return got; }"""
    program = tmp_path / "program"
    options = ["-O0", "-DQUIESCE_SYCL_SUB_GROUP_SIZE=16", "-xc++", "-", "-o", program]
    assert wrapper(*options, source=source).stderr == ""
    result = subprocess.run([program], capture_output=True, text=True, timeout=60, check=False)
    assert result.returncode == 16
    assert "reqd_work_group_size of the kernel run<int>" in result.stderr


def test_a_program_may_have_macros_of_one_letter():
    letters = [f"-D{each}=1" for each in string.ascii_uppercase]
    source = f"#include <sycl/sycl.hpp>\nstatic_assert({'+'.join(string.ascii_uppercase)} == 26);"
    assert wrapper(*letters, "-fsyntax-only", "-xc++", "-", source=source).stderr == ""


def test_the_headers_leave_only_these_macros():
    text = wrapper("-E", "-dD", "-xc++", "-", source="#include <sycl/sycl.hpp>").stdout
    ours, macros = False, set()
    for line in text.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            ours = bool(re.search(r"/include/(sycl|quiesce)/", marker[1]))
        elif ours and (change := re.match(r"#(define|undef) (\w+)", line)):
            (macros.add if change[1] == "define" else macros.discard)(change[2])
    assert {each for each in macros if not each.startswith("SYCL_")} == {
        "QUIESCE_API",
        "QUIESCE_DETAIL_ATTRIBUTE",
        "device_has",
        "reqd_sub_group_size",
        "reqd_work_group_size",
    }


def test_kernels_and_reductions_are_vectorised_at_the_default_level():
    launches = [
        "q.parallel_for(n, [=](int i) { a[i] = sycl::sqrt(b[i]) + a[i]; });",
        "q.parallel_for(sycl::nd_range<1>(n, g), [=](auto it) {"
        " int i = it.get_global_id(0); a[i] += b[i]; });",
        "q.parallel_for(n, sycl::reduction(a, sycl::plus<>()),"
        " [=](auto i, auto& s) { s += b[i]; });",
    ]
    for launch in launches:
        source = f"""#include <sycl/sycl.hpp>
            void f(sycl::queue& q, float* a, float* b, size_t n, size_t g) {{ {launch} }}"""
        built = wrapper("-fopt-info-vec", "-S", "-o", os.devnull, "-xc++", "-", source=source)
        assert re.search(r"launch/cpu\.hpp.*loop vectorized", built.stderr), launch


def test_it_does_not_reorder_the_system_s_headers_if_ours_are_among_them(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "include/sycl").mkdir(parents=True)
    (tmp_path / "include/sycl/sycl.hpp").touch()
    moved = shutil.copy(WRAPPER, tmp_path / "bin")

    def option():
        words = shlex.split(subprocess.check_output([moved, "--show", "a.cpp"], text=True))
        return words[words.index(str(tmp_path / "include")) - 1]

    assert option() == "-isystem"
    (tmp_path / "include/stdlib.h").touch()
    assert option() == "-I"
