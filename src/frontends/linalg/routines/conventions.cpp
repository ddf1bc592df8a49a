// Pivots and reflectors in the forms that LAPACK and ScaLAPACK keep them in.
#include "frontends/linalg/routines/records.hpp"

#include <fmt/format.h>

#include <set>

namespace quiesce::linalg {
namespace {

/// Where a rank keeps the value for each element of a matrix's diagonal.
class diagonal_places {
public:
  /// Pivots go with the rows, and `tau` with the columns.
  template <class T>
  diagonal_places(const matrix<T>& a, bool by_rows, convention form) noexcept
      : count_(std::min(a.rows(), a.columns())) {
    if (form == convention::lapack) return;
    const detail::whole_matrix& whole = internals::whole(a);
    offset_ = by_rows ? whole.top : whole.left;
    block_ = by_rows ? whole.tile_height : whole.tile_width;
    places_ = by_rows ? shape_of(a.grid()).down : shape_of(a.grid()).across;
    const int place = by_rows ? a.grid().row() : a.grid().column();
    place_ = place < 0 ? places_ : (static_cast<std::size_t>(place) + (offset_ / block_)) % places_;
  }

  std::size_t count() const noexcept { return count_; }
  /// That of the first element, in the array that the indices count in.
  std::size_t offset() const noexcept { return offset_; }
  bool has(std::size_t i) const noexcept { return (offset_ + i) / block_ % places_ == place_; }
  std::size_t at(std::size_t i) const noexcept {
    return dealt_before(offset_ + i, block_, place_, places_);
  }

  void check_room(const checks& check, std::string_view name, std::size_t size) const {
    if (place_ == places_ || at(count_) == at(0) || size >= at(count_)) return;
    check.refuse(fmt::format("{} has {} elements, but needs {}", name, size, at(count_)));
  }

private:
  std::size_t count_;
  std::size_t offset_ = 0;
  std::size_t block_ = 1;
  std::size_t places_ = 1;
  std::size_t place_ = 0;
};

/// All the values, as one datum. Each comes from the rank that has its element of the diagonal, or
/// else from the first. `convert(i, given)` is called in a task.
template <class Value, class T, class Convert>
data<Value> import_values(const scope& in, const matrix<T>& a, const diagonal_places& places,
                          std::span<const Value> given, convention form, Convert convert,
                          location where) {
  tile_tasks<T> tasks(in, a.grid(), where);
  const int first = a.grid().owner(0, 0);
  const data<Value> all = tasks.template make<Value>(first, places.count());
  const int own = is_distributed(a.grid()) ? in.owner().rank() : first;
  std::set<int> sources{first};
  std::vector<std::pair<std::size_t, Value>> values;
  for (std::size_t i = 0; i < places.count(); ++i) {
    const int source = form == convention::lapack
                           ? first
                           : a.grid().owner(rows_of(a).tile_of(i), columns_of(a).tile_of(i));
    sources.insert(source);
    if (source == own) values.emplace_back(i, given[places.at(i)]);
  }
  if (own == first) { // For each replay too.
    start_task(in, "import", write(all))
        .run([](std::span<Value> sum) { std::ranges::fill(sum, Value(0)); }, where);
  }
  for (const int source : sources) {
    if (source != own && first != own) continue;
    auto task = start_task(in, "import", reduce(all));
    if (is_distributed(a.grid())) task.on(rank(source));
    task.run(
        [convert, mine = source == own ? values : decltype(values){}](std::span<Value> sum) {
          for (const auto& [i, value] : mine) sum[i] += convert(i, value);
        },
        where);
  }
  return all;
}

} // namespace

template <class T>
pivots import_pivots(scope in, const matrix<T>& factors, std::span<const int> ipiv, convention form,
                     location where) {
  const checks check("import_pivots", where);
  const diagonal_places places(factors, true, form);
  places.check_room(check, "ipiv", ipiv.size());
  const auto convert = [check, offset = static_cast<std::int64_t>(places.offset()),
                        rows = static_cast<std::int64_t>(factors.rows())](std::size_t i,
                                                                          int pivot) {
    const std::int64_t row = offset + static_cast<std::int64_t>(i) + 1;
    if (pivot < row || pivot > offset + rows) {
      check.refuse(fmt::format("the pivot of row {0} is {1}, and not a row from {0} to {2}", row,
                               pivot, offset + rows));
    }
    return static_cast<int>(pivot - offset);
  };
  for (std::size_t i = 0; form == convention::lapack && i < places.count(); ++i)
    convert(i, ipiv[i]);
  pivots imported;
  detail::pivot_record::of(imported) = std::make_shared<detail::pivot_record>(detail::pivot_record{
      {"the factorised matrix", factors},
      {{{0, factors.rows()}, import_values(in, factors, places, ipiv, form, convert, where)}}});
  return imported;
}

template <class T>
reflectors<T> import_reflectors(scope in, const matrix<T>& factors,
                                std::type_identity_t<std::span<const T>> tau, convention form,
                                location where) {
  const diagonal_places places(factors, false, form);
  places.check_room({"import_reflectors", where}, "tau", tau.size());
  const auto same = [](std::size_t, T value) { return value; };
  reflectors<T> imported;
  detail::reflector_record<T>::of(imported) =
      std::make_shared<detail::reflector_record<T>>(detail::reflector_record<T>{
          .factorised = {"the factorised matrix", factors},
          .tau = import_values(in, factors, places, tau, form, same, where)});
  return imported;
}

// The room is checked last, so that a rank which lacks it does not leave the others waiting.

template <class T>
void export_pivots(runtime& owner, const matrix<T>& factors, const pivots& p, std::span<int> ipiv,
                   convention form, location where) {
  const checks check("export_pivots", where);
  detail::pivot_record::of(check, p, {"the factor", factors});
  const std::vector<std::size_t> rows = p.rows(owner, where);
  const diagonal_places places(factors, true, form);
  places.check_room(check, "ipiv", ipiv.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (places.has(i)) ipiv[places.at(i)] = static_cast<int>(places.offset() + rows[i] + 1);
  }
}

template <class T>
void export_reflectors(runtime& owner, const matrix<T>& factors, const reflectors<T>& q,
                       std::type_identity_t<std::span<T>> tau, convention form, location where) {
  const checks check("export_reflectors", where);
  detail::reflector_record<T>::of(check, q, {"the factor", factors});
  const std::vector<T> all = q.tau(owner, where);
  const diagonal_places places(factors, false, form);
  places.check_room(check, "tau", tau.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (places.has(i)) tau[places.at(i)] = all[i];
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUIESCE_INSTANTIATE(T)                                                                     \
  template pivots import_pivots<T>(scope, const matrix<T>&, std::span<const int>, convention,      \
                                   location);                                                      \
  template reflectors<T> import_reflectors<T>(scope, const matrix<T>&, std::span<const T>,         \
                                              convention, location);                               \
  template void export_pivots<T>(runtime&, const matrix<T>&, const pivots&, std::span<int>,        \
                                 convention, location);                                            \
  template void export_reflectors<T>(runtime&, const matrix<T>&, const reflectors<T>&,             \
                                     std::span<T>, convention, location);
// NOLINTEND(bugprone-macro-parentheses)
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
