// libcsv knows the quoting.
#include "tools/io/cells.hpp"

#include "tools/io/words.hpp"

#include <csv.h>

#include <memory>
#include <new>

namespace quiesce::io {
namespace {

void add_cell(void* first, std::size_t length, void* cells) {
  static_cast<std::vector<std::string>*>(cells)->emplace_back(
      std::string_view(static_cast<const char*>(first), length));
}

} // namespace

void split_cells(std::string_view line, char separator, std::vector<std::string>& cells) {
  cells.clear();
  if (separator == ' ' && line.find('"') == std::string_view::npos) {
    for (auto word = take_word(line); !word.empty(); word = take_word(line))
      cells.emplace_back(word);
    return;
  }
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> end_parser(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  if (separator == '\t') csv_set_space_func(&parser, [](unsigned char c) { return int{c == ' '}; });
  if (csv_parse(&parser, line.data(), line.size(), add_cell, nullptr, &cells) != line.size())
    throw std::bad_alloc();
  csv_fini(&parser, add_cell, nullptr, &cells);
  for (std::string& cell : cells) {
    std::string_view rest = cell;
    const std::string_view word = take_word(rest);
    if (word.size() < cell.size() && take_word(rest).empty()) cell = std::string(word);
  }
  if (separator == ' ') std::erase(cells, "");
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

} // namespace quiesce::io
