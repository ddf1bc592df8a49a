// Makes a kernel one function, in which its ids and private variables are values.
#pragma once

#include "tools/item_loops/markers.hpp"

#include <llvm/IR/PassManager.h>

namespace quiesce::item_loops {

/// Whether direct calls lead from the function to a wait, to local memory or to a volatile access.
bool may_share(const Function& function);

/// It keeps flat copies of the functions that it has met, for the next kernel, until it goes.
class flattener {
public:
  explicit flattener(llvm::FunctionAnalysisManager& analyses) : analyses_(analyses) {}
  flattener(const flattener&) = delete;
  ~flattener();

  /// Inlines all calls but those that recur or whose callee is in another file.
  void flatten(Function& function);

private:
  Function* flat_copy_of(Function& callee);

  llvm::FunctionAnalysisManager& analyses_;
  /// Null while it is being made.
  llvm::DenseMap<Function*, Function*> copies_;
};

/// Folds constants, and unrolls short loops so that private arrays become values.
void simplify(Function& function, llvm::FunctionAnalysisManager& analyses);
/// After a marker has become a constant. It leaves all variables in memory.
void fold_constants(Function& function, llvm::FunctionAnalysisManager& analyses);

} // namespace quiesce::item_loops
