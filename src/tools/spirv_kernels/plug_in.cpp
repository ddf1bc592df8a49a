// The plug-in for LLVM's opt that makes SPIR-V of SYCL kernels, and puts it in a module for the
// host.
//
// Most kernels are done when their file is compiled. Those that call other files, and the functions
// that other files may call, wait in the object as bitcode until the link.
#include "tools/spirv_kernels/code_generator.hpp"
#include "tools/spirv_kernels/entry_point.hpp"
#include "tools/spirv_kernels/faults.hpp"
#include "tools/spirv_kernels/flatten.hpp"
#include "tools/spirv_kernels/host_module.hpp"
#include "tools/spirv_kernels/link_mark.hpp"

#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/PrettyStackTrace.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

namespace quiesce::spirv_kernels {
namespace {

// NOLINTBEGIN(bugprone-throwing-static-initialization): LLVM is built without exceptions.
cl::opt<std::string> output_file("quiesce-output");
/// sycl/detail/spirv/support.hpp, compiled.
cl::opt<std::string> support_file("quiesce-support");
/// For a link: its objects and archives.
cl::list<std::string> linked_files("quiesce-input");
cl::opt<bool> is_quiet("quiesce-quiet");
// NOLINTEND(bugprone-throwing-static-initialization)

[[noreturn]] void stop(const Twine& message) {
  errs() << message;
  std::exit(1); // NOLINT(concurrency-mt-unsafe)
}

std::unique_ptr<MemoryBuffer> contents_of(const std::string& file) {
  auto read = MemoryBuffer::getFile(file);
  if (!read) stop("quiesce-c++: error: " + file + ": " + read.getError().message() + '\n');
  return std::move(*read);
}

std::unique_ptr<Module> parsed(StringRef bitcode, LLVMContext& context) {
  SMDiagnostic error;
  std::unique_ptr<Module> module =
      parseIR(*MemoryBuffer::getMemBufferCopy(bitcode), error, context);
  if (!module) stop("quiesce-c++: error: an object has damaged code for SPIR-V\n");
  return module;
}

bool is_entry(const Function& function) {
  return function.getCallingConv() == CallingConv::SPIR_KERNEL;
}

/// Its text is the message of any other linker.
std::string name_of_list(StringRef bitcode) {
  return "this object has kernels that call other files, so link it with quiesce-c++ --gpu spirv "
         "(" +
         utohexstr(xxh3_64bits(bitcode)) + ')';
}

struct compiled_file {
  std::vector<kernel> kernels;
  std::vector<std::string> failures;
  /// The entry points that call what the module lacks.
  std::vector<std::string> incomplete;
};

/// It stops if a kernel is at fault. At the link an incomplete one is.
compiled_file compile(Module& module, bool is_link) {
  Linker::linkModules(module, parsed(contents_of(support_file)->getBuffer(), module.getContext()),
                      Linker::LinkOnlyNeeded);
  compiled_file done;
  std::vector<std::pair<Function*, kernel>> entries;
  for (Function& each : module) {
    if (is_entry(each)) entries.emplace_back(&each, kernel());
  }
  for (auto& [entry, described] : entries) described = read_entry_point(*entry);
  done.failures = number_failures(module);
  flatten(module);

  std::map<std::string, std::set<std::string>> errors;
  for (auto& [entry, described] : entries) {
    const PrettyStackTraceFormat context("Making SPIR-V of the kernel %s",
                                         described.spelling.c_str());
    const std::unique_ptr<Module> own = extract(module, entry);
    faults found = find_faults(*own);
    if (is_link && found.errors.empty()) found.errors = found.missing;
    if (!found.errors.empty()) {
      errors[described.spelling].merge(found.errors);
    } else if (!found.missing.empty()) {
      done.incomplete.push_back(entry->getName().str());
    } else {
      described.obstacle = found.obstacle;
      if (described.obstacle.empty())
        generate_code(give_parameters(*own->getFunction(entry->getName()), described), described);
      if (!described.obstacle.empty() && !is_quiet) {
        errs() << "quiesce-c++: warning: the kernel " << described.spelling
               << " will not run on OpenCL devices: it " << described.obstacle << '\n';
      }
      done.kernels.push_back(std::move(described));
    }
  }
  std::string report;
  for (const auto& [spelling, lines] : errors) {
    report += "quiesce-c++: error: the kernel " + spelling + " cannot run on an OpenCL device:\n";
    for (const std::string& each : lines) report += "  it " + each + '\n';
  }
  if (!report.empty()) stop(report);
  return done;
}

void compile_unit(const Module& source, host_module& host) {
  const compiled_file done = compile(*CloneModule(source), false);
  std::vector<const GlobalValue*> for_link;
  for (const Function& each : source) {
    const bool is_shared = !each.isDeclaration() && each.getSection() == "sycl_external";
    if (is_entry(each) ? is_contained(done.incomplete, each.getName()) : is_shared)
      for_link.push_back(&each);
  }
  std::string bitcode;
  if (!for_link.empty()) {
    bitcode = bitcode_of(*extract(source, for_link));
    std::string length(8, '\0');
    support::endian::write64le(length.data(), bitcode.size());
    host.add_for_link(std::string(link_mark) + length + bitcode);
  }
  host.add_unit(host.add_list(done.kernels, done.failures),
                done.incomplete.empty() ? "" : name_of_list(bitcode));
}

std::vector<std::string> bitcode_in_inputs() {
  std::vector<std::string> all;
  for (const std::string& file : linked_files) {
    const std::unique_ptr<MemoryBuffer> contents = contents_of(file);
    for (StringRef rest = contents->getBuffer();
         (rest = rest.split(link_mark).second).size() > 8;) {
      const StringRef bitcode = rest.substr(8, support::endian::read64le(rest.data()));
      if (!is_contained(all, bitcode)) all.push_back(bitcode.str());
    }
  }
  return all;
}

/// The functions of all files. An archive may have two of one name; then the first counts.
std::unique_ptr<Module> library_of(ArrayRef<std::string> files, LLVMContext& context) {
  std::unique_ptr<Module> library;
  for (const std::string& bitcode : files) {
    std::unique_ptr<Module> part = parsed(bitcode, context);
    for (Function& each : make_early_inc_range(*part)) {
      if (is_entry(each)) each.eraseFromParent();
    }
    for (GlobalObject& each : part->global_objects()) {
      if (!each.isDeclaration() && each.hasExternalLinkage())
        each.setLinkage(GlobalValue::WeakODRLinkage);
      if (each.hasLinkOnceLinkage()) each.setLinkage(GlobalValue::WeakODRLinkage);
    }
    if (library) {
      Linker::linkModules(*library, std::move(part));
    } else {
      library = std::move(part);
    }
  }
  return library;
}

void link_units(LLVMContext& context, host_module& host) {
  const std::vector<std::string> files = bitcode_in_inputs();
  const std::unique_ptr<Module> library = library_of(files, context);
  for (const std::string& bitcode : files) {
    const std::unique_ptr<Module> unit = parsed(bitcode, context);
    if (none_of(*unit, is_entry)) continue;
    Linker::linkModules(*unit, CloneModule(*library), Linker::LinkOnlyNeeded);
    const compiled_file done = compile(*unit, true);
    host.add_list(done.kernels, done.failures, name_of_list(bitcode));
  }
}

struct spirv_pass : PassInfoMixin<spirv_pass> {
  static PreservedAnalyses run(Module& source, ModuleAnalysisManager& /*analyses*/) {
    host_module host(source.getContext());
    linked_files.empty() ? compile_unit(source, host) : link_units(source.getContext(), host);
    if (Error error = writeToOutput(output_file, [&](raw_ostream& out) {
          out << host.bitcode();
          return Error::success();
        })) {
      stop("quiesce-c++: error: " + toString(std::move(error)) + '\n');
    }
    return PreservedAnalyses::all();
  }
};

} // namespace
} // namespace quiesce::spirv_kernels

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "quiesce-spirv", QUIESCE_VERSION,
          [](llvm::PassBuilder& builder) {
            builder.registerPipelineParsingCallback(
                [](llvm::StringRef name, llvm::ModulePassManager& passes,
                   llvm::ArrayRef<llvm::PassBuilder::PipelineElement>) {
                  if (name == "quiesce-spirv") passes.addPass(quiesce::spirv_kernels::spirv_pass());
                  return name == "quiesce-spirv";
                });
          }};
}
