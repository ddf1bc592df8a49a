#include "frontends/checkpoint/metadata.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <bit>
#include <charconv>
#include <fstream>

namespace quiesce::checkpoints {
namespace {

using nlohmann::json;

constexpr int our_version = 1;
constexpr std::size_t good_chunk = std::size_t{16} << 20;

bool is_structure(const std::string& type) noexcept { return type.starts_with('r'); }

/// A chunk's side that cuts `extent` evenly, so that little is padding.
std::size_t even_side(std::size_t extent, std::size_t most) noexcept {
  most = std::max<std::size_t>(most, 1);
  const std::size_t pieces = std::max<std::size_t>((extent + most - 1) / most, 1);
  return std::max<std::size_t>((extent + pieces - 1) / pieces, 1);
}

json read_json(const fs::path& file) {
  std::ifstream text(file);
  if (!text) {
    throw checkpoint_error(fmt::format("{} cannot be read: {}", file.string(),
                                       std::generic_category().message(errno)));
  }
  return json::parse(text);
}

[[noreturn]] void refuse_metadata(const fs::path& folder, std::string_view reason) {
  throw checkpoint_error(
      fmt::format("{} is damaged: {}", (folder / metadata_file).string(), reason));
}

json to_json(const array_format& format) {
  const std::string& type = format.entry.type;
  std::vector<std::size_t> shape = format.entry.shape;
  std::vector<std::size_t> chunk = shape;
  for (std::size_t& side : chunk) side = std::max<std::size_t>(side, 1);
  if (!chunk.empty()) chunk[0] = format.chunk_rows;
  if (chunk.size() == 2) chunk[1] = format.chunk_columns;
  json codecs = json::array();
  if (format.is_column_major)
    codecs.push_back({{"name", "transpose"}, {"configuration", {{"order", {1, 0}}}}});
  json attributes = json::object();
  // Readers differ in how they spell raw bytes, so a structure is a last dimension of bytes.
  if (is_structure(type)) {
    shape.push_back(format.element_size);
    chunk.push_back(format.element_size);
    if (format.is_column_major) codecs[0]["configuration"]["order"].push_back(2);
    attributes["last_dimension_is_bytes"] = true;
  }
  const char* const order = std::endian::native == std::endian::little ? "little" : "big";
  codecs.push_back({{"name", "bytes"}, {"configuration", {{"endian", order}}}});
  codecs.push_back({{"name", "gzip"}, {"configuration", {{"level", 0}}}});
  return {{"zarr_format", 3},
          {"node_type", "array"},
          {"shape", shape},
          {"data_type", is_structure(type) ? "uint8" : type},
          {"chunk_grid", {{"name", "regular"}, {"configuration", {{"chunk_shape", chunk}}}}},
          {"chunk_key_encoding", {{"name", "default"}, {"configuration", {{"separator", "."}}}}},
          {"fill_value", type == "bool"                ? json(false)
                         : type.starts_with("complex") ? json({0, 0})
                                                       : json(0)},
          {"codecs", codecs},
          {"attributes", attributes}};
}

} // namespace

area intersect(const area& a, const area& b) noexcept {
  const std::size_t row = std::max(a.row, b.row);
  const std::size_t column = std::max(a.column, b.column);
  return {row, column, std::max(row, std::min(a.row + a.rows, b.row + b.rows)) - row,
          std::max(column, std::min(a.column + a.columns, b.column + b.columns)) - column};
}

std::size_t element_size_of(const std::string& type) {
  if (type == "bool") return 1;
  const std::size_t digits = std::min(type.find_first_of("123456789"), type.size());
  const std::string_view kind = std::string_view(type).substr(0, digits);
  std::uint32_t bits = 0;
  const char* const end =
      std::from_chars(type.data() + digits, type.data() + type.size(), bits).ptr;
  const bool is_number = kind == "int" || kind == "uint" || kind == "float" || kind == "complex";
  if ((!is_number && kind != "r") || end != type.data() + type.size() || bits == 0 || bits % 8 != 0)
    throw usage_error(fmt::format("\"{}\" is not a type of element that can be saved", type));
  return bits / 8;
}

array_format::array_format(checkpoint_entry what, bool by_columns, std::size_t most_bytes)
    : entry(std::move(what)), is_column_major(by_columns && entry.shape.size() == 2),
      element_size(element_size_of(entry.type)) {
  std::ptrdiff_t bytes = 1;
  bool overflows = __builtin_mul_overflow(bytes, element_size, &bytes);
  for (std::size_t d = 0; d < entry.shape.size(); ++d) {
    (d == 0 ? rows : columns) *= entry.shape[d];
    overflows |= __builtin_mul_overflow(bytes, std::max<std::size_t>(entry.shape[d], 1), &bytes);
  }
  if (overflows) throw usage_error("the array is larger than any memory");
  const std::size_t elements = std::min(good_chunk, most_bytes) / element_size;
  if (is_column_major) {
    chunk_rows = even_side(rows, elements);
    chunk_columns = even_side(columns, elements / chunk_rows);
  } else {
    chunk_columns = even_side(columns, entry.shape.size() == 2 ? elements : columns);
    chunk_rows = even_side(rows, elements / chunk_columns);
  }
}

area array_format::area_of(std::size_t chunk) const noexcept {
  return intersect({chunk % chunks_down() * chunk_rows, chunk / chunks_down() * chunk_columns,
                    chunk_rows, chunk_columns},
                   {0, 0, rows, columns});
}

std::vector<std::size_t> array_format::chunks_in(const area& some) const {
  std::vector<std::size_t> found;
  if (some.empty()) return found;
  for (std::size_t j = some.column / chunk_columns; j * chunk_columns < some.column + some.columns;
       ++j) {
    for (std::size_t i = some.row / chunk_rows; i * chunk_rows < some.row + some.rows; ++i)
      found.push_back(i + (j * chunks_down()));
  }
  return found;
}

std::string array_format::file_of(std::size_t chunk) const {
  std::vector<std::size_t> index{chunk % chunks_down(), chunk / chunks_down()};
  index.resize(entry.shape.size() + (is_structure(entry.type) ? 1 : 0));
  return index.empty() ? "c" : fmt::format("c.{}", fmt::join(index, "."));
}

std::string array_metadata(const array_format& format) { return to_json(format).dump(2) + "\n"; }

array_format read_array(const fs::path& folder) try {
  json given = read_json(folder / metadata_file);
  checkpoint_entry entry{given.at("data_type"), given.at("shape")};
  if (given.at("attributes").contains("last_dimension_is_bytes") && !entry.shape.empty()) {
    entry.type = fmt::format("r{}", 8 * entry.shape.back());
    entry.shape.pop_back();
  }
  array_format format(entry, given.at("codecs").at(0).at("name") == "transpose");
  const json& chunk = given.at("chunk_grid").at("configuration").at("chunk_shape");
  if (!entry.shape.empty()) format.chunk_rows = chunk.at(0);
  if (entry.shape.size() == 2) format.chunk_columns = chunk.at(1);
  const auto fits = [](std::size_t side, std::size_t extent) {
    return side > 0 && side <= std::max<std::size_t>(extent, 1);
  };
  if (!fits(format.chunk_rows, format.rows) || !fits(format.chunk_columns, format.columns))
    refuse_metadata(folder, "its chunks do not fit its shape");
  // Other tools may add attributes, and fields of their own.
  const json expected = to_json(format);
  for (const auto& [key, value] : expected.items()) {
    if (key != "attributes" && given[key] != value)
      refuse_metadata(folder,
                      fmt::format("its {} is not what a checkpoint has on this machine", key));
  }
  // Before anybody allocates by a damaged shape.
  if (const std::size_t chunks = format.chunk_count();
      chunks > 0 && !fs::exists(folder / format.file_of(chunks - 1))) {
    throw checkpoint_error(fmt::format("{} is damaged: its shape needs a file {}, which is missing",
                                       folder.string(), format.file_of(chunks - 1)));
  }
  return format;
} catch (const json::exception& problem) {
  refuse_metadata(folder, problem.what());
} catch (const usage_error& problem) {
  refuse_metadata(folder, problem.what());
}

std::string group_metadata(const checksums& arrays) {
  json sums = json::object();
  for (const auto& [name, sum] : arrays) sums[name] = fmt::format("{:016x}", sum);
  const json ours{{"version", our_version}, {"checksums", sums}};
  try {
    return json{{"zarr_format", 3}, {"node_type", "group"}, {"attributes", {{"quiesce", ours}}}}
               .dump(2) +
           "\n";
  } catch (const json::type_error&) {
    throw usage_error("the name of an item of a checkpoint is not UTF-8");
  }
}

checksums read_group(const fs::path& folder) try {
  const json given = read_json(folder / metadata_file);
  if (!given.contains("/attributes/quiesce"_json_pointer))
    throw checkpoint_error(fmt::format("{} is not a checkpoint of Quiesce's", folder.string()));
  const json& ours = given.at("attributes").at("quiesce");
  if (ours.at("version") != our_version) {
    throw checkpoint_error(
        fmt::format("{} is a checkpoint of version {}, and this release reads {}", folder.string(),
                    ours.at("version").dump(), our_version));
  }
  checksums arrays;
  for (const auto& [name, sum] : ours.at("checksums").items()) {
    const std::string digits = sum;
    if (name.empty() || name == ".." || name.find('/') != std::string::npos)
      refuse_metadata(folder, "it names an array outside the folder");
    std::from_chars(digits.data(), digits.data() + digits.size(), arrays[name], 16);
  }
  return arrays;
} catch (const json::exception& problem) {
  refuse_metadata(folder, problem.what());
}

} // namespace quiesce::checkpoints
