"""Writes SYCL programs of random kernels with barriers. None has a race.

`python random_kernels.py SEED COUNT` prints one. It prints a checksum for each kernel and group.
"""

import random
import sys

PRELUDE = """#include <sycl/sycl.hpp>
#include <cstdio>
using sycl::group_barrier;
template <class Item> [[gnu::noinline]] unsigned swapped(Item it, unsigned* all, unsigned v) {
  all[it.get_local_linear_id()] = v;
  group_barrier(it.get_group());
  v = all[it.get_local_range().size() - 1 - it.get_local_linear_id()];
  group_barrier(it.get_group());
  return v;
}
template <int N, bool Reduces, class Body> void run(int number, Body body) {
  static constexpr size_t sizes[3][6][3] = {
    {{1}, {7}, {33}, {64}, {100}, {1024}},
    {{1, 1}, {3, 5}, {2, 33}, {16, 16}, {37, 1}, {5, 64}},
    {{1, 1, 1}, {2, 3, 5}, {3, 1, 17}, {4, 4, 16}, {5, 7, 1}, {2, 2, 40}}};
  sycl::queue queue;
  for (const auto& size : sizes[N - 1]) {
    sycl::range<N> items, all;
    for (int i = 0; i < N; ++i) items[i] = size[i], all[i] = size[i] * (i == N - 1 ? 3 : 2);
    const size_t count = 4 * all.size();
    unsigned* const in = sycl::malloc_shared<unsigned>(2 * count + 1, queue);
    unsigned* const out = in + count;
    for (unsigned i = 0; i <= 2 * count; ++i) in[i] = (i + number) * 2654435761U >> 7;
    queue.submit([&](sycl::handler& h) {
      sycl::local_accessor<unsigned> local(items.size(), h);
      if constexpr (Reduces) {
        h.parallel_for(sycl::nd_range(all, items), sycl::reduction(out + count, sycl::plus<>()),
          [=](sycl::nd_item<N> it, auto& sum) { body(it, &local[0], in, out, sum); });
      } else {
        h.parallel_for(sycl::nd_range(all, items),
          [=](sycl::nd_item<N> it) { unsigned sum = 0; body(it, &local[0], in, out, sum); });
      }
    }).wait_and_throw();
    unsigned long check = 0;
    for (size_t i = 0; i <= count; ++i) check = check * 1000003 + out[i];
    std::printf("kernel %d in groups of %zu: %lx\\n", number, items.size(), check);
    sycl::free(in, queue);
  }
}
"""

START = """[](auto it, unsigned* local, const unsigned* in, unsigned* out, auto& sum) {
const auto group = it.get_group();
const auto lanes = it.get_sub_group();
const unsigned id = it.get_local_linear_id(), size = it.get_local_range().size();
const INDEX x = it.get_local_id(LAST), y = it.get_local_id(0), own = 4 * it.get_global_linear_id();
const unsigned length = it.get_local_range(LAST);
unsigned a = in[own], b = id, c = 1, u = it.get_group_linear_id(), w = in[u], kept[5] = {1, 2};
local[id] = a;
group_barrier(group);
"""

ATOMIC = (
    "sycl::atomic_ref<unsigned, sycl::memory_order::relaxed, sycl::memory_scope::work_group>"
    "(local[{} % size])"
)
WAIT = "group_barrier(group);"


class Kernel:
    """`a`, `b` and `c` differ among the items. `u` and `w` do not."""

    def __init__(self, chance, has_steps):
        self.has_steps = has_steps
        self.chance = chance
        self.pick = chance.choice
        self.loops = 0
        self.may_return = chance.random() < 0.3
        self.may_diverge = chance.random() < 0.3
        self.has_functions = chance.random() < 0.5

    def formula(self, leaves, depth=2):
        if depth == 0 or self.chance.random() < 0.3:
            return self.pick([*leaves, f"{self.chance.randrange(40)}U"])
        left, right = self.formula(leaves, depth - 1), self.formula(leaves, depth - 1)
        forms = ["({} + {})", "({} * 31 - {})", "({} ^ {})", "({} >> {} % 8)", "({} / ({} | 1))"]
        return self.pick(forms).format(left, right)

    def uniform(self):
        return self.formula(["u", "w", "size"])

    def value(self):
        ids = ["id", "unsigned(x)", "unsigned(y)"]
        return self.formula(["a", "b", "c", "u", "in[own + 1]", "out[own + 2]", *ids])

    def test(self):
        forms = [f"{self.value()} % 3 == 0", f"x < {self.uniform()} % 50", "x == 0", "x >= 5"]
        return self.pick([*forms, f"int(x) < int({self.uniform()} % 9) - 2", "id % 2", "y > 1"])

    def block(self, statement, depth):
        count = self.chance.randint(1, 3)
        return "{\n" + "\n".join(statement(depth - 1) for _ in range(count)) + "\n}"

    def loop(self, first, limit, step, body):
        self.loops += 1
        i = f"i{self.loops}"
        return f"for (unsigned {i} = {first}; {i} < {limit}; {i} += {step}) {{ c += {i}; {body} }}"

    def alone(self, depth):
        """A statement in which no item waits."""
        to, value = self.pick("abc"), self.value()
        choices = [
            lambda: f"{to} += {value};",
            lambda: f"{to} = {value};",
            lambda: f"out[own + {self.chance.randrange(4)}] += {value};",
            lambda: f"out[own + {self.value()} % 4] ^= out[own + 1] + {value};",
            lambda: f"sum += {value};",
            lambda: f"{to} += unsigned(float({value} % 999) * 0.3F + 0.1F);",
        ]
        if self.loops % 2:
            choices.append(lambda: f"kept[{value} % 5] += {to}; {to} ^= kept[{self.value()} % 5];")
        if self.may_return:
            choices.append(lambda: f"if ({value} % 7 == 3 || x > 90) {{ out[own] = a; return; }}")
        if depth > 0:

            def inner():
                return self.block(self.alone, depth)

            choices += [
                lambda: f"if ({self.test()}) {inner()}",
                lambda: f"if ({self.test()}) {inner()} else {inner()}",
                lambda: self.loop(0, self.pick(["3", "u % 5", "id % 4", "40"]), 1, inner()),
                lambda: self.loop("x", "70", "length", inner()),
            ]
        return self.pick(choices)()

    def in_sub_group(self, _depth):
        to, value = self.pick("abc"), self.value()
        return f"{to} += " + self.pick(
            [
                f"sycl::reduce_over_group(lanes, {value}, sycl::plus<>());",
                f"sycl::inclusive_scan_over_group(lanes, {value}, sycl::bit_xor<>());",
                f"sycl::shift_group_left(lanes, {value}, 3);",
                f"sycl::permute_group_by_xor(lanes, {value}, 5);",
                f"sycl::select_from_group(lanes, {value}, {self.value()} % 32);",
                f"sycl::any_of_group(lanes, {self.test()});",
            ]
        )

    def together(self, depth):
        """A statement for the whole group. It ends with nobody using the local memory."""
        to, value, same = self.pick("abc"), self.value(), self.pick("uw")
        read = f"{to} += local[{self.value()} % size];"
        choices = [
            lambda: self.alone(2),
            lambda: self.alone(2),
            lambda: f"{same} += {self.uniform()};",
            lambda: f"local[id] = {value}; {WAIT} {read} {self.alone(1)} {WAIT}",
            lambda: f"{same} ^= local[{self.uniform()} % size]; {WAIT}",
            lambda: f"if (id == 0) local[0] = {value}; {WAIT} {same} = local[0]; {WAIT}",
            lambda: f"if (x < length / 2) local[id] += local[id + length / 2]; {WAIT}",
            lambda: f"{ATOMIC.format(self.value())} += {value}; {WAIT}",
            lambda: f"{to} += swapped(it, local, {value});",
        ]
        if self.has_functions:
            choices += [
                lambda: self.in_sub_group(0),
                lambda: f"{same} += sycl::reduce_over_group(group, {value}, sycl::maximum<>());",
                lambda: f"{to} += sycl::exclusive_scan_over_group(group, {value}, sycl::plus<>());",
                lambda: f"{to} += sycl::group_broadcast(group, {value}, size / 2);",
                lambda: f"if ((id / 32 + u) % 2) {self.block(self.in_sub_group, 0)}",
            ]
        if self.has_steps:
            # These look as if they counted on lockstep, but each item keeps to its own cell.
            cell = self.pick(["((volatile unsigned*)local)[id]", "local[(id + size) % size]"])
            step = f"{{ local[id] += {value}; {self.alone(1)} {to} ^= {cell}; {cell} = {to} + 1; }}"
            choices += 2 * [
                lambda: f"{step} {WAIT}",
                lambda: f"if ({self.test()}) {step} {WAIT}",
                lambda: self.loop(0, self.pick(["u % 5", "id % 4"]), 1, step) + WAIT,
            ]
        if self.may_diverge:
            half = f"{{ local[id] += {value}; {WAIT} {read} }}"
            choices.append(lambda: f"if ({self.test()}) {half} else {{ c *= 3; {WAIT} }} {WAIT}")
        if depth > 0:

            def inner():
                return self.block(self.together, depth)

            def leave():
                return f"if ({self.uniform()} % 4 == 0) {self.pick(['break', 'continue'])};"

            choices += [
                lambda: f"if ({self.uniform()} % 2) {inner()}",
                lambda: f"if ({self.uniform()} % 3) {inner()} else {inner()}",
                lambda: self.loop(0, self.pick(["2", "size % 5", "w % 4"]), 1, inner()),
                lambda: self.loop(0, "3", 1, inner() + leave() + inner()),
                lambda: f"if ({self.uniform()} % 9 == 0) {{ out[own] += b; return; }}",
            ]
        return self.pick(choices)()

    def text(self, number):
        dimensions = self.pick([1, 1, 2, 3])
        start = START.replace("LAST", str(dimensions - 1))
        start = start.replace("INDEX", self.pick(["int", "unsigned", "size_t"]))
        body = "\n".join(self.together(2) for _ in range(self.chance.randint(2, 6)))
        end = "out[own + 3] += a + 3 * b + 5 * c + 7 * u + 11 * w + kept[a % 5] + local[id];"
        reduces = int(self.chance.random() < 0.15)
        return f"run<{dimensions}, {reduces}>({number}, {start}{body}\n{end}\n}});\n"


def program(seeds):
    kernels = [Kernel(random.Random(each), each % 4 == 1).text(each) for each in seeds]
    return PRELUDE + "int main() {\n" + "".join(kernels) + "}\n"


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    print(program(range(first, first + count)))
