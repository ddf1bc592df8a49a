// A module for the host that holds SPIR-V, laid out as sycl/detail/spirv/code.hpp says.
#pragma once

#include "tools/spirv_kernels/kernel.hpp"

namespace quiesce::spirv_kernels {

class host_module {
public:
  explicit host_module(LLVMContext& context) : module_("SPIR-V", context) {}

  /// Returns a list of `kernel_code`. It is the module's own, unless it is given a name.
  Constant* add_list(ArrayRef<kernel> kernels, ArrayRef<std::string> failures,
                     const std::string& name = {});
  /// Defines a source file's `unit`, and tells the library of it when the program starts. `linked`
  /// is the name of the list that the link has to define, or empty.
  void add_unit(Constant* own, const std::string& linked);
  /// Keeps bytes in the object, for the link to find.
  void add_for_link(StringRef bytes);

  std::string bitcode() const;

private:
  GlobalVariable* add(Constant* value, const std::string& name = {});
  Constant* add_text(StringRef text);

  Module module_;
};

std::string bitcode_of(const Module& module);

} // namespace quiesce::spirv_kernels
