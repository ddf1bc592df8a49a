// Streams through libarchive.
#include "tools/io/archive.hpp"

#include "tools/io/choice.hpp"
#include "tools/io/error.hpp"
#include "tools/io/seekable_file.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <exception>
#include <new>

namespace quiesce::io {
namespace {

constexpr std::size_t archive_block = std::size_t{1} << 16U;

class unpacker {
public:
  /// For one compressed stream.
  explicit unpacker(input file) : name_(file.name()), stream_(std::move(file)) {
    if (!archive_) throw std::bad_alloc();
    archive_read_support_filter_bzip2(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    archive_read_support_filter_zstd(archive_.get());
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
    check(archive_read_open(archive_.get(), this, nullptr, feed, nullptr));
  }
  /// For an archive.
  unpacker(std::string name, const seekable_file& file) : name_(std::move(name)) {
    if (!archive_) throw std::bad_alloc();
    archive_read_support_format_zip_seekable(archive_.get());
    archive_read_support_format_tar(archive_.get());
    check(archive_read_open_filename(archive_.get(), file.path().c_str(), archive_block));
  }
  unpacker(const unpacker&) = delete;
  unpacker& operator=(const unpacker&) = delete;

  /// Null at the end.
  archive_entry* next_entry() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    // A warning is about a name that the locale cannot spell.
    if (status != ARCHIVE_WARN) check(status);
    return status == ARCHIVE_EOF ? nullptr : entry;
  }

  std::size_t read(std::span<char> out) {
    const la_ssize_t count = archive_read_data(archive_.get(), out.data(), out.size());
    check(count);
    return static_cast<std::size_t>(count);
  }

private:
  static la_ssize_t feed(archive* /*reading*/, void* state, const void** first) noexcept {
    unpacker& self = *static_cast<unpacker*>(state);
    try {
      const std::string_view bytes = self.stream_->take(archive_block);
      *first = bytes.data();
      return std::ssize(bytes);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  void check(la_ssize_t status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status >= 0) return;
    const char* const reason = archive_error_string(archive_.get());
    throw error("{}: cannot unpack it: {}", name_, reason != nullptr ? reason : "it is damaged");
  }

  std::string name_;
  std::optional<input> stream_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

std::string without_npy(std::string name) {
  if (name.ends_with(".npy")) name.resize(name.size() - 4);
  return name;
}

/// Moves to the next file that a user has put there, and returns its name.
std::optional<std::string> next_member(unpacker& contents) {
  while (archive_entry* const entry = contents.next_entry()) {
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    const char* const path = archive_entry_pathname(entry);
    std::string name = path != nullptr ? path : "?";
    // macOS adds hidden files of attributes.
    if (name.compare(name.rfind('/') + 1, 1, ".") == 0) continue;
    return without_npy(std::move(name));
  }
  return {};
}

void refuse_other_contents(const std::string& file, std::span<const std::string> names) {
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
  if (has("xl/workbook.xml") || has("content.xml"))
    throw error("{}: this is a spreadsheet; save the sheet as CSV", file);
  if (has("format") && has("shape") && has("data"))
    throw error("{}: this is a sparse matrix of SciPy; save it with scipy.io.mmwrite", file);
}

input contents_of_entry(std::string name, std::shared_ptr<unpacker> source) {
  return {std::move(name),
          [source = std::move(source)](std::span<char> out) { return source->read(out); }};
}

} // namespace

input expand(input file) {
  std::string name = file.name();
  auto source = std::make_shared<unpacker>(std::move(file));
  if (source->next_entry() == nullptr) throw error("{}: the file is empty", name);
  return contents_of_entry(std::move(name), std::move(source));
}

input open_member(input file, const std::optional<std::string>& wanted) {
  const seekable_file whole(file);
  std::vector<std::string> names;
  for (unpacker listing(file.name(), whole); auto name = next_member(listing);)
    names.push_back(std::move(*name));
  refuse_other_contents(file.name(), names);
  const std::size_t chosen =
      choose_member(file.name(), names, wanted ? without_npy(*wanted) : wanted);

  auto source = std::make_shared<unpacker>(file.name(), whole);
  for (std::size_t i = 0; i <= chosen; ++i) next_member(*source);
  return contents_of_entry(file.name() + ":" + names[chosen], std::move(source));
}

} // namespace quiesce::io
