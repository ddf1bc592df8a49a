// Throws for the public headers and the back ends, which keeps that code out of line.
#include <quiesce/detail/submission.hpp>
#include <quiesce/error.hpp>

namespace quiesce::detail {

void refuse(const char* reason) { throw usage_error(reason); }

} // namespace quiesce::detail
