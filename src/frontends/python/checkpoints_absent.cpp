// Takes the place of the checkpoints in a build without them, to say so.
#include "frontends/python/bindings.hpp"

namespace quiesce::python {

void bind_checkpoints(nb::module_& module) {
  for (const char* const name : {"save", "restore"}) {
    module.def(name, [](const nb::args&) {
      throw usage_error("this build has no checkpoints; install nlohmann-json3-dev and zlib1g-dev, "
                        "and build again");
    });
  }
}

} // namespace quiesce::python
