#include "tools/spirv_kernels/host_module.hpp"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace quiesce::spirv_kernels {

GlobalVariable* host_module::add(Constant* value, const std::string& name) {
  // NOLINTNEXTLINE(cppcoreguidelines-owning-memory): the module owns it.
  auto* const made = new GlobalVariable(module_, value->getType(), true,
                                        GlobalValue::PrivateLinkage, value, "quiesce.spirv");
  made->setAlignment(Align(8));
  if (name.empty()) return made;
  made->setName(name);
  made->setLinkage(GlobalValue::ExternalLinkage);
  made->setVisibility(GlobalValue::HiddenVisibility);
  return made;
}

Constant* host_module::add_text(StringRef text) {
  if (text.empty()) return ConstantPointerNull::get(PointerType::get(module_.getContext(), 0));
  return add(ConstantDataArray::getString(module_.getContext(), text));
}

Constant* host_module::add_list(ArrayRef<kernel> kernels, ArrayRef<std::string> failures,
                                const std::string& name) {
  IRBuilder<> with(module_.getContext());
  std::vector<Constant*> texts;
  for (const std::string& each : failures) texts.push_back(add_text(each));
  Constant* const reasons =
      add(ConstantArray::get(ArrayType::get(with.getPtrTy(), texts.size()), texts));
  const auto entry_for = [&](const kernel& each) {
    return ConstantStruct::getAnon(
        {add_text(each.name), add_text(each.words), with.getInt64(each.words.size()),
         add_text(each.obstacle), reasons, with.getInt32(each.code.needs),
         with.getInt32(each.code.buffers), with.getInt32(each.code.item_bytes),
         with.getInt32(each.code.object_bytes), with.getInt32(each.code.lanes)});
  };
  std::vector<Constant*> entries;
  for (const kernel& each : kernels) entries.push_back(entry_for(each));
  entries.push_back(entry_for({}));
  return add(ConstantArray::get(ArrayType::get(entries.back()->getType(), entries.size()), entries),
             name);
}

void host_module::add_unit(Constant* own, const std::string& linked) {
  IRBuilder<> with(module_.getContext());
  Constant* others = ConstantPointerNull::get(with.getPtrTy());
  if (!linked.empty()) {
    GlobalVariable* const declared = module_.getOrInsertGlobal(linked, with.getInt8Ty());
    declared->setVisibility(GlobalValue::HiddenVisibility);
    others = declared;
  }
  add(ConstantStruct::getAnon({own, others}), "quiesce_spirv_unit");
  FunctionCallee announce =
      module_.getOrInsertFunction("_ZN4sycl6detail19announce_spirv_codeEv", with.getVoidTy());
  // Before the constructors of the program's globals, which may make queues.
  appendToGlobalCtors(module_, cast<Function>(announce.getCallee()), 101);
}

void host_module::add_for_link(StringRef bytes) {
  appendToCompilerUsed(module_,
                       add(ConstantDataArray::getString(module_.getContext(), bytes, false)));
}

std::string host_module::bitcode() const { return bitcode_of(module_); }

std::string bitcode_of(const Module& module) {
  std::string bytes;
  raw_string_ostream out(bytes);
  WriteBitcodeToFile(module, out);
  return bytes;
}

} // namespace quiesce::spirv_kernels
