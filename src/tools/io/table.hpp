// CSV, and other tables of numbers with a row on each line.
#pragma once

#include "tools/io/reader.hpp"

namespace quiesce::io {

/// A table does not announce its size, so this reads all of it.
std::unique_ptr<reader> open_table(input text, const reading& how);

/// `elements` gives row after row.
void write_csv(const byte_sink& out, const shape& size, bool complex, const part_source& elements);

} // namespace quiesce::io
