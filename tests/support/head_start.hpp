// Lets the other ranks get far ahead of one, with their messages at its door.
#pragma once

#include "support/waits.hpp"

#include <quiesce/quiesce.hpp>

namespace quiesce::testing {

/// Every rank makes one. On the `late` rank that blocks until all the others have called `end`.
class head_start {
public:
  head_start(runtime& rt, rank late) : ahead_(rt) {
    std::vector<event> others;
    for (int each = 0; each < rt.ranks(); ++each) {
      if (each != late.value)
        others.push_back(rt.task().on(rank(each)).after(ahead_.event()).run([] {}));
    }
    const event all_ahead = rt.task().on(late).after(others).run([] {});
    if (rt.rank() == late.value) all_ahead.wait();
  }

  /// Messages between two ranks keep their order, so the late rank hears of this only after what
  /// this rank's tasks have sent it so far.
  void end() {
    until_workers_sleep();
    ahead_.complete();
  }

private:
  promise ahead_;
};

} // namespace quiesce::testing
