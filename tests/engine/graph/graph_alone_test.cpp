// The graph, with nothing above it: no worker, no device and no wait.
#include "engine/graph/view_state.hpp"
#include "support/bare_graph.hpp"

#include <gmock/gmock.h>

namespace quiesce::detail {
namespace {

using namespace quiesce::testing;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<node*> drain(ready_list& ready) {
  std::vector<node*> all;
  while (node* const each = ready.pop()) all.push_back(each);
  return all;
}

TEST(GraphAlone, ReadersGoTogetherBetweenWriters) {
  const auto owner = make_context();
  const auto x = make_bytes(owner, 8);
  ready_list ready;
  std::vector<handle<node>> tasks;
  for (const mode how : {mode::write, mode::read, mode::read, mode::update})
    link(*tasks.emplace_back(make_task(*owner, {{x, how}})), false, ready);

  EXPECT_THAT(drain(ready), ElementsAre(tasks[0].get()));
  end(*tasks[0], status::done, false, ready);
  EXPECT_THAT(drain(ready), ElementsAre(tasks[1].get(), tasks[2].get()));
  end(*tasks[2], status::done, false, ready);
  EXPECT_THAT(drain(ready), IsEmpty());
  end(*tasks[1], status::done, false, ready);
  EXPECT_THAT(drain(ready), ElementsAre(tasks[3].get()));
  end(*tasks[3], status::done, false, ready);
  EXPECT_TRUE(is_idle(*x));
}

TEST(GraphAlone, AFailurePoisonsReadersAndAnOverwriteHeals) {
  const auto owner = make_context();
  const auto x = make_bytes(owner, 8);
  const auto run = [&](mode how, bool fails) {
    ready_list ready;
    const handle<node> task = make_task(*owner, {{x, how}});
    link(*task, false, ready);
    const bool inherits = inherited_failure(*task) != nullptr;
    if (fails) blame(*task, std::make_exception_ptr(std::runtime_error("bad")));
    end(*task, fails ? status::failed : status::done, false, ready);
    return inherits;
  };
  EXPECT_FALSE(run(mode::write, true));
  EXPECT_TRUE(run(mode::read, false));
  EXPECT_FALSE(run(mode::write, false));
  EXPECT_FALSE(run(mode::read, false));
}

TEST(GraphAlone, OnlyAWatchedNodeWakesAnybody) {
  static std::vector<const node*> woken;
  woken.clear();
  const wake_callback wake = [](const node* target) noexcept { woken.push_back(target); };
  const auto owner = make_context();
  const handle<node> watched = make_task(*owner, {});
  const handle<node> other = make_task(*owner, {});
  EXPECT_EQ(watch(*watched, wake).get(), owner.get());
  ready_list ready;
  end(*other, status::done, false, ready);
  end(*watched, status::done, false, ready);
  EXPECT_THAT(woken, ElementsAre(watched.get()));
  EXPECT_FALSE(watch(*watched, wake));
}

struct counting_context : context {
  using context::context;
  void forget_remote_copies(const datum& /*whole*/) noexcept override { ++forgotten; }
  int forgotten = 0;
};

TEST(GraphAlone, ADatumEndsAfterItsLastHandleAndItsLastUse) {
  const auto owner = make_context<counting_context>();
  const int& forgotten = static_cast<counting_context&>(*owner).forgotten;
  auto x = make_bytes(owner, 8);
  x->fetched = true;
  ready_list ready;
  const handle<node> task = make_task(*owner, {{x, mode::write}});
  link(*task, false, ready);
  x = {};
  EXPECT_EQ(forgotten, 0);
  end(*task, status::done, false, ready);
  EXPECT_EQ(forgotten, 1);
}

} // namespace
} // namespace quiesce::detail
