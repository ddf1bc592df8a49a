// Data, parts, loans and host views for C.
#include "frontends/c/objects.hpp"

#include <fmt/format.h>

namespace quiesce::c {
namespace {

template <class T> class typed_hold final : public any_hold {
public:
  explicit typed_hold(host_view<matrix_view<T>> granted) : held_(std::move(granted)) {
    using element = std::remove_const_t<T>;
    view = {const_cast<element*>(held_.data()), held_.rows(), held_.columns(), held_.ld(),
            type_of<element>};
  }

private:
  host_view<matrix_view<T>> held_;
};

template <class T> class typed_data final : public any_data {
public:
  explicit typed_data(data<T, 2> elements, loan<T, 2> lent = {})
      : elements_(std::move(elements)), loan_(std::move(lent)),
        reductions_(reductions_of(elements_)) {
    add(untyped(read(elements_)));
    add(untyped(write(elements_)));
    add(untyped(update(elements_)));
    add(untyped(commute(elements_)));
    std::apply([this](const auto&... each) { (this->add(untyped(each)), ...); }, reductions_);
  }

  std::unique_ptr<any_data> part(std::size_t row, std::size_t column, std::size_t rows,
                                 std::size_t columns, location where) const override {
    return wrap(elements_.part(row, column, rows, columns, where));
  }
  std::unique_ptr<any_hold> acquire(runtime& owner, qs_mode mode, location where) const override {
    switch (mode) {
    case QS_READ:
      return std::make_unique<typed_hold<const T>>(owner.acquire(read(elements_), where));
    case QS_WRITE: return std::make_unique<typed_hold<T>>(owner.acquire(write(elements_), where));
    case QS_UPDATE: return std::make_unique<typed_hold<T>>(owner.acquire(update(elements_), where));
    default: throw usage_error("qs_acquire takes QS_READ, QS_WRITE or QS_UPDATE");
    }
  }
  void name(std::string_view text) const override { elements_.name(text); }
  void release(location where) override {
    if (loan_) loan_.release(where);
  }

private:
  static auto reductions_of(const data<T, 2>& x) {
    if constexpr (type_of<T> == QS_BYTE) {
      return std::tuple();
    } else if constexpr (std::is_arithmetic_v<T>) {
      return std::tuple(reduce(x), reduce(x, std::multiplies()), reduce(x, minimum),
                        reduce(x, maximum));
    } else {
      return std::tuple(reduce(x), reduce(x, T(1), std::multiplies()));
    }
  }

  data<T, 2> elements_;
  loan<T, 2> loan_;
  decltype(reductions_of(elements_)) reductions_;
};

template <class Visit> std::unique_ptr<any_data> with_type(qs_type type, const Visit& visit) {
  switch (type) {
  case QS_BYTE: return visit(std::uint8_t{});
  case QS_INT32: return visit(std::int32_t{});
  case QS_INT64: return visit(std::int64_t{});
  default: return with_floating_type(type, visit);
  }
}

/// `Void` is `void` or `const void`.
template <class Void>
std::unique_ptr<any_data> borrow_memory(runtime& rt, qs_type type, Void* first, std::size_t rows,
                                        std::size_t columns, std::size_t ld, int keeper,
                                        location where) {
  return with_type(type, [&]<class T>(T) -> std::unique_ptr<any_data> {
    using element = std::conditional_t<std::is_const_v<Void>, const T, T>;
    const matrix_view<element> memory(static_cast<element*>(first), rows, columns, ld);
    loan<T, 2> lent =
        keeper == QS_NO_OWNER ? rt.borrow(memory, where) : rt.borrow(memory, owner(keeper), where);
    data<T, 2> elements = lent;
    return std::make_unique<typed_data<T>>(std::move(elements), std::move(lent));
  });
}

} // namespace

void any_data::refuse(qs_mode mode) {
  if (mode < QS_READ || mode > QS_MAX)
    throw usage_error(fmt::format("{} is no qs_mode", static_cast<int>(mode)));
  throw usage_error("bytes cannot be reduced, and complex numbers have no least or greatest");
}

void refuse_type(qs_type type) {
  if (type < QS_BYTE || type > QS_COMPLEX_DOUBLE)
    throw usage_error(fmt::format("{} is no qs_type", static_cast<int>(type)));
  throw usage_error("a matrix has real or complex elements, and no integers or bytes");
}

template <class T> std::unique_ptr<any_data> wrap(data<T, 2> elements) {
  return std::make_unique<typed_data<T>>(std::move(elements));
}
template std::unique_ptr<any_data> wrap(data<float, 2>);
template std::unique_ptr<any_data> wrap(data<double, 2>);
template std::unique_ptr<any_data> wrap(data<std::complex<float>, 2>);
template std::unique_ptr<any_data> wrap(data<std::complex<double>, 2>);

} // namespace quiesce::c

using namespace quiesce::c;

qs_status qs_data_create_at(QS_WHERE, qs_runtime* runtime, qs_type type, size_t rows,
                            size_t columns, int owner, qs_data** made) {
  const quiesce::location where = place_of(file, line);
  const auto make = [&]<class T>(T) {
    quiesce::runtime& rt = object_of(runtime);
    return wrap(owner == QS_NO_OWNER ? rt.make<T>(rows, columns, where)
                                     : rt.make<T>(rows, columns, quiesce::owner(owner), where));
  };
  return created(made, [&] { return with_type(type, make); });
}

qs_status qs_data_borrow_at(QS_WHERE, qs_runtime* runtime, qs_type type, void* first, size_t rows,
                            size_t columns, size_t ld, int owner, qs_data** made) {
  return created(made, [&] {
    return borrow_memory(object_of(runtime), type, first, rows, columns, ld, owner,
                         place_of(file, line));
  });
}

qs_status qs_data_borrow_const_at(QS_WHERE, qs_runtime* runtime, qs_type type, const void* first,
                                  size_t rows, size_t columns, size_t ld, int owner,
                                  qs_data** made) {
  return created(made, [&] {
    return borrow_memory(object_of(runtime), type, first, rows, columns, ld, owner,
                         place_of(file, line));
  });
}

qs_status qs_data_part_at(QS_WHERE, const qs_data* whole, size_t row, size_t column, size_t rows,
                          size_t columns, qs_data** made) {
  return created(made, [&] {
    return object_of(whole).part(row, column, rows, columns, place_of(file, line));
  });
}

qs_status qs_data_name(qs_data* data, const char* name) {
  return guarded([&] { object_of(data).name(&required(name, "the name")); });
}

qs_status qs_data_destroy_at(QS_WHERE, qs_data* data) {
  return guarded([&] { release_and_destroy(data, place_of(file, line)); });
}

qs_status qs_acquire_at(QS_WHERE, qs_runtime* runtime, qs_mode mode, qs_data* data, qs_view* view,
                        qs_hold** hold) {
  return created(hold, [&] {
    required(view, "the place for the view");
    auto held = object_of(data).acquire(object_of(runtime), mode, place_of(file, line));
    *view = held->view;
    return held;
  });
}

qs_status qs_release(qs_hold* hold) {
  return guarded([&] { destroy(hold); });
}
