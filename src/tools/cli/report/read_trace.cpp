// Reads the trace's JSON as a stream of events, so that the text is never in memory whole.
#include "tools/cli/report/trace.hpp"
#include "tools/io/encoding.hpp"
#include "tools/io/error.hpp"
#include "tools/io/gzip.hpp"

#include <nlohmann/json.hpp>

#include <cmath>
#include <unordered_map>

namespace quiesce::cli::reporting {
namespace {

using json = nlohmann::json;

constexpr double newest_format = 1;
/// In microseconds: thirty years, which leaves room to add two times in nanoseconds.
constexpr double latest_time = 1e15;

/// The file's bytes one at a time, and the line that they have reached.
class byte_cursor {
public:
  explicit byte_cursor(io::input file) : file_(std::move(file)) { refill(); }

  /// All copies move together. A default one is the end.
  struct iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;

    char operator*() const noexcept { return of->block_[of->used_]; }
    iterator& operator++() {
      if (++of->used_ == of->block_.size()) of->refill();
      return *this;
    }
    bool operator==(const iterator&) const noexcept { return of->at_end(); }

    byte_cursor* of = nullptr;
  };

  bool at_end() const noexcept { return block_.empty(); }
  /// Such as "run.json:3".
  std::string place() const {
    const auto within = std::ranges::count(block_.substr(0, used_ - (used_ > 0 ? 1 : 0)), '\n');
    return fmt::format("{}:{}", file_.name(), line_ + within);
  }

private:
  void refill() {
    line_ += std::ranges::count(block_, '\n');
    block_ = file_.take(std::size_t{1} << 16U);
    used_ = 0;
  }

  io::input file_;
  std::string_view block_;
  std::size_t used_ = 0;
  std::ptrdiff_t line_ = 1;
};

/// The members of an event that a report uses. A number that is absent is a NaN.
struct trace_event {
  std::string phase, category, name;
  double pid = NAN, tid = NAN, time = NAN, duration = NAN, id = NAN;
  /// From its arguments.
  std::string given_name, source, status;
  double bytes = NAN, count = NAN;
};

/// Builds a trace from events.
class trace_builder {
public:
  explicit trace_builder(const byte_cursor& bytes) noexcept : bytes_(bytes) {}

  void add(trace_event& event) {
    if (event.phase == "X") return add_slice(event);
    if (event.phase == "s" || event.phase == "f") return add_arrow_end(event);
    if (event.phase == "C") {
      double& peak = run_.processes[process_of(event)].peak_bytes[event.name];
      peak = std::max(peak, number(event.bytes, "bytes"));
    } else if (event.phase == "M" && event.name == "process_name") {
      run_.processes[process_of(event)].name = event.given_name;
    } else if (event.phase == "M" && event.name == "thread_name") {
      run_.lanes[lane_of(event)].name = event.given_name;
    } else if (event.phase == "M" && event.name == "threads") {
      run_.processes[process_of(event)].threads =
          static_cast<std::size_t>(number(event.count, "count", 1e6));
    } else if (event.phase != "M" && !event.phase.empty()) { // A mended trace ends with {}.
      refuse_kind("ph", event.phase);
    }
  }

  trace finish() {
    arrange(run_, arrows_);
    return std::move(run_);
  }

private:
  [[noreturn]] void refuse_kind(const char* member, const std::string& value) const {
    throw io::error("{}: \"{}\" is {}, which is no kind of event of ours", bytes_.place(), member,
                    io::excerpt(value));
  }
  double number(double value, const char* member, double most = 1e19) const {
    if (std::isnan(value))
      throw io::error("{}: the event needs a number for \"{}\"", bytes_.place(), member);
    if (value < 0 || value > most) {
      throw io::error("{}: \"{}\" is {}, and must be from 0 to {}", bytes_.place(), member, value,
                      most);
    }
    return value;
  }
  nanoseconds time(double value, const char* member) const {
    return std::llround(1e3 * number(value, member, latest_time));
  }

  index process_of(const trace_event& event) {
    const auto [known, is_new] =
        processes_.try_emplace(number(event.pid, "pid"), run_.processes.size());
    if (is_new) run_.processes.emplace_back().name = fmt::format("process {}", event.pid);
    return known->second;
  }
  index lane_of(const trace_event& event) {
    const index owner = process_of(event);
    const auto [known, is_new] =
        lanes_.try_emplace({owner, number(event.tid, "tid")}, run_.lanes.size());
    if (!is_new) return known->second;
    lane& added = run_.lanes.emplace_back();
    added.owner = owner;
    added.name = fmt::format("thread {}", event.tid);
    return known->second;
  }
  index label_of(const trace_event& event) {
    const auto [known, is_new] = labels_.try_emplace(
        fmt::format("{}:{}{}", event.name.size(), event.name, event.source), run_.labels.size());
    if (is_new) run_.labels.push_back({event.name, event.source});
    return known->second;
  }

  void add_slice(const trace_event& event) {
    if (run_.slices.size() == none - 1)
      throw io::error("{}: a trace may have {} slices at most", bytes_.place(), none - 1);
    slice& added = run_.slices.emplace_back();
    added.start = time(event.time, "ts");
    added.end = added.start + time(event.duration, "dur");
    added.lane = lane_of(event);
    added.label = label_of(event);
    if (event.category == "copy" || event.category == "message") {
      added.kind = activity::transfer;
    } else if (event.category == "wait") {
      added.kind = activity::wait;
    } else if (event.category != "task") {
      refuse_kind("cat", event.category);
    }
    added.failed = added.is_task() && !event.status.empty() && event.status != "done";
    added.bytes = std::isnan(event.bytes) ? 0 : number(event.bytes, "bytes");
  }

  void add_arrow_end(const trace_event& event) {
    const instant here{lane_of(event), time(event.time, "ts")};
    const auto [other, is_first] = open_arrows_.try_emplace(number(event.id, "id"), here);
    if (is_first) return;
    arrows_.push_back(event.phase == "f" ? arrow{other->second, here} : arrow{here, other->second});
    open_arrows_.erase(other);
  }

  const byte_cursor& bytes_;
  trace run_;
  std::map<double, index> processes_;
  std::map<std::pair<index, double>, index> lanes_;
  std::unordered_map<std::string, index> labels_;
  std::unordered_map<double, instant> open_arrows_;
  std::vector<arrow> arrows_;
};

/// Takes the parser's calls, and picks out the events. It passes over members that it does not
/// know.
class event_picker {
public:
  event_picker(const byte_cursor& bytes, trace_builder& run) noexcept : bytes_(bytes), run_(run) {}

  bool null() { return take_plain(); }
  bool boolean(bool) { return take_plain(); }
  bool binary(json::binary_t&) { return take_plain(); }
  bool number_integer(std::int64_t value) { return take(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) { return take(static_cast<double>(value)); }
  bool number_float(double value, const std::string&) { return take(value); }
  bool string(std::string& value) {
    if (text_) *text_ = value;
    return take_plain();
  }

  bool start_object(std::size_t) {
    if (is_between_events()) event_ = {};
    return descend();
  }
  bool end_object() {
    --depth_;
    if (is_between_events()) run_.add(event_);
    if (depth_ == 1 && section_ == "otherData") check_origin();
    return true;
  }
  bool start_array(std::size_t) {
    if (depth_ == 1 && section_ == "traceEvents") {
      has_events_ = in_events_ = true;
    } else {
      take_plain();
    }
    return descend();
  }
  bool end_array() {
    if (--depth_ == 1) in_events_ = false;
    return true;
  }

  bool key(std::string& name) {
    if (depth_ == 1) section_ = name;
    if (depth_ == 2 && section_ == "otherData") {
      pick(name, "producer", producer_) || pick(name, "format", format_);
    } else if (depth_ == 3 && in_events_) {
      in_arguments_ = name == "args";
      pick(name, "ph", event_.phase) || pick(name, "cat", event_.category) ||
          pick(name, "name", event_.name) || pick(name, "pid", event_.pid) ||
          pick(name, "tid", event_.tid) || pick(name, "ts", event_.time) ||
          pick(name, "dur", event_.duration) || pick(name, "id", event_.id);
    } else if (depth_ == 4 && in_events_ && in_arguments_) {
      pick(name, "name", event_.given_name) || pick(name, "source", event_.source) ||
          pick(name, "status", event_.status) || pick(name, "bytes", event_.bytes) ||
          pick(name, "count", event_.count);
    }
    return true;
  }

  bool parse_error(std::size_t, const std::string& last, const std::exception&) const {
    if (bytes_.at_end() && in_events_) {
      throw io::error("{}: the trace is cut off, as by a kill during a write; to mend it, replace "
                      "its last line with {{}}]}}",
                      bytes_.place());
    }
    throw io::error(
        "{}: not a trace: the JSON {}", bytes_.place(),
        bytes_.at_end() && depth_ > 0
            ? "ends early"
            : "is broken at " +
                  io::excerpt(last.substr(last.size() - std::min<std::size_t>(last.size(), 24))));
  }

  void check_whole(const std::string& file) const {
    if (!has_events_) throw io::error("{}: not a trace: it has no list \"traceEvents\"", file);
    if (producer_.empty()) throw io::error("{}: {}", file, foreign);
  }

private:
  static constexpr const char* foreign = "the trace is not one that QUIESCE_TRACE wrote";

  bool is_between_events() const noexcept { return in_events_ && depth_ == 2; }
  bool pick(std::string_view name, std::string_view wanted, std::string& text) noexcept {
    return (text_ = name == wanted ? &text : nullptr) != nullptr;
  }
  bool pick(std::string_view name, std::string_view wanted, double& number) noexcept {
    return (number_ = name == wanted ? &number : nullptr) != nullptr;
  }
  bool descend() noexcept {
    ++depth_;
    text_ = nullptr;
    number_ = nullptr;
    return true;
  }
  bool take(double value) {
    if (number_) *number_ = value;
    return take_plain();
  }
  /// For any value that is not an object.
  bool take_plain() {
    if (depth_ == 0) throw io::error("{}: not a trace: it is not a JSON object", bytes_.place());
    if (is_between_events()) throw io::error("{}: an event is not an object", bytes_.place());
    text_ = nullptr;
    number_ = nullptr;
    return true;
  }
  void check_origin() const {
    if (producer_ != "quiesce") throw io::error("{}: {}", bytes_.place(), foreign);
    if (format_ < 1) throw io::error("{}: the trace needs a number for \"format\"", bytes_.place());
    if (format_ <= newest_format) return;
    throw io::error("{}: the trace has format {}, and this version reads up to {}", bytes_.place(),
                    format_, newest_format);
  }

  const byte_cursor& bytes_;
  trace_builder& run_;
  std::size_t depth_ = 0;
  /// The member of the outermost object that is being read.
  std::string section_;
  bool has_events_ = false;
  bool in_events_ = false;
  bool in_arguments_ = false;
  /// Where the next value goes, if it is of that type.
  std::string* text_ = nullptr;
  double* number_ = nullptr;
  std::string producer_;
  double format_ = 0;
  trace_event event_;
};

} // namespace

trace read_trace(io::input file) {
  std::string name = file.name();
  byte_cursor bytes(io::decode_text(io::decompress(std::move(file))));
  if (bytes.at_end()) throw io::error("{}: the file is empty", name);
  trace_builder builder(bytes);
  event_picker picker(bytes, builder);
  json::sax_parse(byte_cursor::iterator{&bytes}, byte_cursor::iterator{}, &picker);
  picker.check_whole(name);
  trace run = builder.finish();
  run.file = std::move(name);
  return run;
}

} // namespace quiesce::cli::reporting
