// Reads the trace's JSON as a stream of events, so that the text is never in memory whole.
#include "tools/cli/report/trace.hpp"
#include "tools/cli/report/trace_builder.hpp"
#include "tools/io/encoding.hpp"
#include "tools/io/error.hpp"
#include "tools/io/gzip.hpp"

#include <nlohmann/json.hpp>

namespace quiesce::cli::reporting {
namespace {

using json = nlohmann::json;

constexpr double newest_format = 1;

/// Takes the parser's calls, and picks out the events. It passes over members that it does not
/// know.
class sax_handler {
public:
  sax_handler(const byte_cursor& bytes, trace_builder& run) noexcept : bytes_(bytes), run_(run) {}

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
                      bytes_.position());
    }
    throw io::error(
        "{}: not a trace: the JSON {}", bytes_.position(),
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
    if (depth_ == 0) throw io::error("{}: not a trace: it is not a JSON object", bytes_.position());
    if (is_between_events()) throw io::error("{}: an event is not an object", bytes_.position());
    text_ = nullptr;
    number_ = nullptr;
    return true;
  }
  void check_origin() const {
    if (producer_ != "quiesce") throw io::error("{}: {}", bytes_.position(), foreign);
    if (format_ < 1)
      throw io::error("{}: the trace needs a number for \"format\"", bytes_.position());
    if (format_ <= newest_format) return;
    throw io::error("{}: the trace has format {}, and this version reads up to {}",
                    bytes_.position(), format_, newest_format);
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
  sax_handler handler(bytes, builder);
  json::sax_parse(byte_cursor::iterator{&bytes}, byte_cursor::iterator{}, &handler);
  handler.check_whole(name);
  trace run = builder.finish();
  run.file = std::move(name);
  return run;
}

} // namespace quiesce::cli::reporting
