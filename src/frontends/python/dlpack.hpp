// The records of DLPack 1, as its specification lays them out. The distributions' header is older.
#pragma once

#include <cstdint>

namespace quiesce::python::dlpack {

enum class device_type : std::int32_t { cpu = 1, cuda = 2, cuda_host = 3, cuda_managed = 13 };

struct tensor {
  void* data;
  device_type device;
  std::int32_t device_id;
  std::int32_t rank;
  std::uint8_t type_code;
  std::uint8_t bits;
  std::uint16_t lanes;
  std::int64_t* shape;
  /// In elements. Null stands for row-major.
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

/// What versions before 1 put in a capsule.
struct unversioned {
  static constexpr const char* name = "dltensor";
  static constexpr const char* used_name = "used_dltensor";

  tensor contents;
  void* context;
  void (*deleter)(unversioned*);
};

struct versioned {
  static constexpr const char* name = "dltensor_versioned";
  static constexpr const char* used_name = "used_dltensor_versioned";
  static constexpr std::uint64_t read_only = 1;
  static constexpr std::uint64_t is_copied = 2;

  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(versioned*);
  std::uint64_t flags;
  tensor contents;
};

} // namespace quiesce::python::dlpack
