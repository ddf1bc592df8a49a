// Reads dense and sparse variables through matio.
#include "tools/io/matlab.hpp"

#include "base/loader/shared_library.hpp"
#include "tools/io/choice.hpp"
#include "tools/io/error.hpp"
#include "tools/io/host_memory.hpp"
#include "tools/io/matlab_damage.hpp"
#include "tools/io/scalar.hpp"
#include "tools/io/seekable_file.hpp"

#include <matio.h>

#include <algorithm>

namespace quiesce::io {
namespace {

/// matio goes on after it has found a file damaged, and only logs that.
thread_local std::string first_complaint;

/// The message is const in newer versions of matio.
template <class Char> void note_complaint(int /*level*/, Char* message) {
  if (first_complaint.empty()) first_complaint = message;
}

/// Loaded on first use: with HDF5 it brings some forty libraries, which would slow every start.
struct matio_api {
  matio_api() { Mat_LogInitFunc("quiesce", note_complaint); }

  detail::shared_library library{QUIESCE_MATIO_LIBRARY};
  QUIESCE_IMPORT(library, Mat_Close);
  QUIESCE_IMPORT(library, Mat_GetVersion);
  QUIESCE_IMPORT(library, Mat_LogInitFunc);
  QUIESCE_IMPORT(library, Mat_Open);
  QUIESCE_IMPORT(library, Mat_SizeOfClass);
  QUIESCE_IMPORT(library, Mat_VarFree);
  QUIESCE_IMPORT(library, Mat_VarGetNumberOfFields);
  QUIESCE_IMPORT(library, Mat_VarGetStructFieldByIndex);
  QUIESCE_IMPORT(library, Mat_VarGetStructFieldnames);
  QUIESCE_IMPORT(library, Mat_VarRead);
  QUIESCE_IMPORT(library, Mat_VarReadNextInfo);
};

const matio_api& matio(const std::string& file) try {
  static const matio_api api;
  return api;
} catch (const device_error& failure) {
  throw error("{}: MATLAB files need the library matio: {}", file, failure.what());
}

using variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

bool has_numbers(const matvar_t& array) {
  return array.class_type >= MAT_C_SPARSE && array.class_type <= MAT_C_UINT64;
}

template <class Stored> double stored_at(const void* first, std::size_t i) {
  return static_cast<double>(static_cast<const Stored*>(first)[i]);
}

/// Null for what is not a number.
auto decoder_of(matio_types type) -> double (*)(const void*, std::size_t) {
  switch (type) {
  case MAT_T_DOUBLE: return stored_at<double>;
  case MAT_T_SINGLE: return stored_at<float>;
  case MAT_T_INT8: return stored_at<std::int8_t>;
  case MAT_T_INT16: return stored_at<std::int16_t>;
  case MAT_T_INT32: return stored_at<std::int32_t>;
  case MAT_T_INT64: return stored_at<std::int64_t>;
  case MAT_T_UINT8: return stored_at<std::uint8_t>;
  case MAT_T_UINT16: return stored_at<std::uint16_t>;
  case MAT_T_UINT32: return stored_at<std::uint32_t>;
  case MAT_T_UINT64: return stored_at<std::uint64_t>;
  default: return nullptr;
  }
}

class matlab_reader final : public reader {
public:
  matlab_reader(input file, const std::optional<std::string>& wanted)
      : reader(std::move(file)), api_(matio(name())), whole_(file_),
        handle_(api_.Mat_Open(whole_.path().c_str(), MAT_ACC_RDONLY), api_.Mat_Close) {
    first_complaint.clear();
    if (!handle_) refuse_damage();
    std::vector<variable> headers;
    arrays found;
    std::vector<std::size_t> variable_of;
    while (matvar_t* const next = api_.Mat_VarReadNextInfo(handle_.get())) {
      if (next->name != nullptr) collect(next, next->name, found);
      variable_of.resize(found.names.size(), headers.size());
      headers.emplace_back(next, api_.Mat_VarFree);
    }
    // The variable that the user wants may be behind the damage.
    const bool has_wanted = wanted && std::ranges::count(found.names, *wanted) > 0;
    if (headers.empty() || (!has_wanted && !first_complaint.empty())) refuse_damage();
    const std::size_t position = choose_member(name(), found.names, wanted);
    chosen_ = found.names[position];
    variable_ = variable_of[position];
    const matvar_t* header = found.contents[position];
    // This header has the shape of the list of entries.
    if (api_.Mat_GetVersion(handle_.get()) == MAT_FT_MAT4 && header->class_type == MAT_C_SPARSE) {
      header =
          headers.emplace_back(api_.Mat_VarRead(handle_.get(), chosen_.c_str()), api_.Mat_VarFree)
              .get();
      if (header == nullptr) refuse_damage();
    }
    const matvar_t& array = *header;
    if (array.rank != 2)
      throw error("{}: {} has {} dimensions; a matrix has 2", name(), chosen_, array.rank);
    shape_ = {array.dims[0], array.dims[1]};
    complex_ = array.isComplex != 0;
    if (array.class_type != MAT_C_SPARSE)
      stored_bytes_ = shape_.bytes(api_.Mat_SizeOfClass(array.class_type) * (complex_ ? 2 : 1));
  }

  void read(const io::shape& /*all*/, std::span<double> zeros) override { read_variable(zeros); }
  void read(const io::shape& /*all*/, std::span<std::complex<double>> zeros) override {
    read_variable(zeros);
  }

private:
  struct arrays {
    std::vector<std::string> names;
    std::vector<const matvar_t*> contents;
  };

  [[noreturn]] void refuse_damage() const {
    throw error("{}: the MATLAB file is empty, truncated or damaged{}{}", name(),
                first_complaint.empty() ? "" : ": ", first_complaint);
  }

  void collect(matvar_t* array, const std::string& path, arrays& found) const {
    // MATLAB keeps the state of its objects in bytes that have no name.
    if (array == nullptr || array->dims == nullptr || path.empty()) return;
    if (has_numbers(*array)) {
      found.names.push_back(path);
      found.contents.push_back(array);
    } else if (array->class_type == MAT_C_STRUCT && array->rank == 2 && array->dims[0] == 1 &&
               array->dims[1] == 1 && array->data != nullptr) {
      for (std::size_t i = 0; i < api_.Mat_VarGetNumberOfFields(array); ++i) {
        collect(api_.Mat_VarGetStructFieldByIndex(array, i, 0),
                path + "." + api_.Mat_VarGetStructFieldnames(array)[i], found);
      }
    }
  }

  template <class T> void read_variable(std::span<T> a) {
    if (a.empty()) return;
    require_memory(stored_bytes_ + static_cast<double>(a.size_bytes()), "reading " + name());
    first_complaint.clear();
    if (api_.Mat_GetVersion(handle_.get()) == MAT_FT_MAT5 &&
        !is_sound_variable(whole_.path(), variable_))
      refuse_damage();
    const std::string outermost = chosen_.substr(0, chosen_.find('.'));
    const variable whole(api_.Mat_VarRead(handle_.get(), outermost.c_str()), api_.Mat_VarFree);
    arrays found;
    collect(whole.get(), outermost, found);
    if (!whole || !first_complaint.empty()) refuse_damage();
    const matvar_t& array = *found.contents[choose_member(name(), found.names, chosen_)];
    if (array.data == nullptr || io::shape{array.dims[0], array.dims[1]} != shape_) refuse_damage();

    if (array.class_type != MAT_C_SPARSE) {
      const auto element = elements_in<T>(array, array.data);
      for (std::size_t i = 0; i < a.size(); ++i) store(a, i, element(i));
      return;
    }
    const auto& sparse = *static_cast<const mat_sparse_t*>(array.data);
    if (sparse.jc == nullptr || sparse.njc != shape_.columns + 1) refuse_damage();
    if (sparse.jc[shape_.columns] == 0) return;
    const auto element = elements_in<T>(array, sparse.data);
    for (std::size_t j = 0; j < shape_.columns; ++j) {
      for (std::size_t k = sparse.jc[j]; k < sparse.jc[j + 1]; ++k) {
        if (k >= sparse.nir || k >= sparse.ndata || sparse.ir[k] >= shape_.rows) refuse_damage();
        const std::size_t at = sparse.ir[k] + (j * shape_.rows);
        store(a, at, a[at] + element(k));
      }
    }
  }

  /// A function from a position in `data` to the element there.
  template <class T> auto elements_in(const matvar_t& array, void* data) const {
    const auto part = decoder_of(array.data_type);
    if (part == nullptr || data == nullptr || complex_ != (array.isComplex != 0)) refuse_damage();
    const mat_complex_split_t split =
        complex_ ? *static_cast<const mat_complex_split_t*>(data) : mat_complex_split_t{data, {}};
    return [part, split](std::size_t i) {
      return from_parts<T>(part(split.Re, i), split.Im != nullptr ? part(split.Im, i) : 0);
    };
  }

  template <class T> void store(std::span<T> a, std::size_t at, T value) const {
    if (!is_finite(value)) {
      throw error("{}: {}({}, {}) is {}; every value must be finite", name(), chosen_,
                  (at % shape_.rows) + 1, (at / shape_.rows) + 1,
                  std::isnan(std::abs(value)) ? "NaN" : "infinite");
    }
    a[at] = value;
  }

  const matio_api& api_;
  seekable_file whole_;
  std::unique_ptr<mat_t, decltype(&Mat_Close)> handle_;
  std::string chosen_;
  /// The position in the file of that array, or of the struct that has it.
  std::size_t variable_ = 0;
  double stored_bytes_ = 0;
};

} // namespace

std::unique_ptr<reader> open_matlab(input file, const std::optional<std::string>& wanted) {
  // HDF5 cannot open a copy that has no name.
  if (!file.size_on_disk() && file.peek(10) == "MATLAB 7.3")
    throw error("{}: a MATLAB file of version 7.3 has to be a plain file; unpack it", file.name());
  return std::make_unique<matlab_reader>(std::move(file), wanted);
}

} // namespace quiesce::io
