// The calls to CUDA's driver that arrays make themselves.
#pragma once

#include "cuda/shared_library.hpp"

#include <cuda.h>

namespace quiesce::arrays::gpu {

struct driver_functions {
  cuda::shared_library library{"libcuda.so.1"};
  QUIESCE_IMPORT(library, cuCtxPopCurrent);
  QUIESCE_IMPORT(library, cuCtxPushCurrent);
  QUIESCE_IMPORT(library, cuDeviceGet);
  QUIESCE_IMPORT(library, cuDeviceGetAttribute);
  QUIESCE_IMPORT(library, cuDevicePrimaryCtxRetain);
  QUIESCE_IMPORT(library, cuEventCreate);
  QUIESCE_IMPORT(library, cuEventDestroy);
  QUIESCE_IMPORT(library, cuEventRecord);
  QUIESCE_IMPORT(library, cuGetErrorString);
  QUIESCE_IMPORT(library, cuLaunchKernel);
  QUIESCE_IMPORT(library, cuLibraryGetKernel);
  QUIESCE_IMPORT(library, cuLibraryLoadData);
  QUIESCE_IMPORT(library, cuStreamWaitEvent);

  /// Throws `device_error`.
  void check(CUresult result, const char* what) const;
};

const driver_functions& driver();

/// Such as 90, for compute capability 9.0.
int architecture_of(int ordinal);

} // namespace quiesce::arrays::gpu
