#include "frontends/python/interpreter.hpp"

#include "base/threads/thread_id.hpp"

#include <set>

namespace quiesce::python {
namespace {

struct pending_release {
  std::function<void()> release;
  pending_release* next;
};

/// A stack without a lock, which a fork could leave taken.
constinit std::atomic<pending_release*> pending_releases{nullptr};

class gil_released {
public:
  gil_released() noexcept : state_(PyEval_SaveThread()) {}
  gil_released(const gil_released&) = delete;
  ~gil_released() { retake(); }

  /// Runs the signal handlers, and throws what one raises.
  void check_signals() {
    retake();
    std::exception_ptr raised;
    if (PyErr_CheckSignals() != 0) raised = std::make_exception_ptr(nb::python_error());
    state_ = PyEval_SaveThread();
    if (raised) std::rethrow_exception(raised);
  }

private:
  void retake() noexcept {
    never_unwound([this] { PyEval_RestoreThread(state_); });
  }

  PyThreadState* state_;
};

/// Whether a task that ran on this thread would have nearly all of the recursion limit to itself.
bool has_frames_to_spare() {
  nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  for (int left = Py_GetRecursionLimit() / 20; frame.is_valid() && left > 0; --left) {
    frame = nb::steal(reinterpret_cast<PyObject*>(
        PyFrame_GetBack(reinterpret_cast<PyFrameObject*>(frame.ptr()))));
  }
  return !frame.is_valid();
}

void wait_without_gil(const std::function<void()>& wait) {
  // Python handles signals on the main thread only.
  const bool handles_signals = detail::kernel_thread_id() == getpid();
  const bool may_run_tasks = !handles_signals && has_frames_to_spare();
  gil_released released;
  // A wait that can be interrupted leaves the tasks that it needs to other threads.
  std::optional<interruption> checks;
  if (!may_run_tasks) {
    checks.emplace([&] {
      if (handles_signals) released.check_signals();
    });
  }
  wait();
}

/// What is known of one place in the bytecode. Finding its line is a search.
struct call_site {
  /// Counted, so that no other code object takes its address.
  PyCodeObject* code = nullptr;
  int instruction = 0;
  location where;
  bool is_ours = false;
};

/// Tasks and traces keep the pointer, so the text is never freed.
const char* intern_file(PyObject* name) {
  static auto* const files = new std::set<std::string>;
  const nb::object bytes = nb::steal(PyUnicode_AsEncodedString(name, "utf-8", "backslashreplace"));
  if (!bytes.is_valid()) throw nb::python_error();
  return files->emplace(PyBytes_AS_STRING(bytes.ptr())).first->c_str();
}

bool is_in_package(PyFrameObject* frame) {
  const nb::object globals = nb::steal(PyFrame_GetGlobals(frame));
  PyObject* const name = PyDict_GetItemString(globals.ptr(), "__name__");
  const char* const text = name && PyUnicode_Check(name) ? PyUnicode_AsUTF8(name) : nullptr;
  return text && std::string_view(text).starts_with("quiesce.");
}

call_site site_of(PyFrameObject* frame) {
  static std::array<call_site, 1021> recent;
  PyCodeObject* const code = PyFrame_GetCode(frame);
  nb::object counted = nb::steal(reinterpret_cast<PyObject*>(code));
  const int instruction = PyFrame_GetLasti(frame);
  call_site& known =
      recent[(reinterpret_cast<std::uintptr_t>(code) + unsigned(instruction)) % recent.size()];
  if (known.code == code && known.instruction == instruction) return known;
  const call_site found{
      code,
      instruction,
      {intern_file(code->co_filename), static_cast<unsigned>(PyFrame_GetLineNumber(frame))},
      is_in_package(frame)};
  counted.release();
  if (PyCodeObject* const old = std::exchange(known, found).code)
    release_later([old] { Py_DECREF(old); });
  return found;
}

} // namespace

void install_wait_hook() noexcept { arrays::wait_hook = wait_without_gil; }

void release_later(std::function<void()> release) noexcept {
  auto* const added = new pending_release{std::move(release), pending_releases.load()};
  while (!pending_releases.compare_exchange_weak(added->next, added)) {
  }
}

void run_releases() noexcept {
  if (!pending_releases.load(std::memory_order_relaxed))
    return; // The next call finds what we miss.
  const nb::error_scope set_aside;
  for (pending_release* next = pending_releases.exchange(nullptr); next;) {
    const std::unique_ptr<pending_release> each(next);
    next = each->next;
    never_unwound(std::ref(each->release));
  }
}

std::shared_ptr<PyObject> hold(nb::object object) {
  return {object.release().ptr(),
          [](PyObject* held) { release_later([held] { Py_XDECREF(held); }); }};
}

location calling_line() {
  // This may be in the middle of an operation, where no array may go and no finaliser may run.
  // Making an object for a frame could start a collection.
  struct without_collection {
    ~without_collection() {
      if (was_enabled) PyGC_Enable();
    }
    bool was_enabled = PyGC_Disable() != 0;
  } const guard;
  nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  call_site site{.where = {"<python>", 0}};
  while (frame.is_valid()) {
    auto* const raw = reinterpret_cast<PyFrameObject*>(frame.ptr());
    site = site_of(raw);
    if (!site.is_ours) break;
    frame = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetBack(raw)));
  }
  return site.where;
}

} // namespace quiesce::python
