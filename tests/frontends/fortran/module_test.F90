! The module, on Fortran's own arrays. With an argument, it makes a mistake that has to stop it.
#define HERE at=qs_at(__FILE__, __LINE__)
#define CHECK(condition) call check(condition, __LINE__)
module bodies
  use, intrinsic :: iso_c_binding
  use quiesce
  implicit none

  type :: affine
    real(c_double) :: factor
    integer :: terms(20)
  end type
  type :: stepping
    type(qs_runtime) :: rt
    type(qs_data) :: x
  end type

contains

  recursive integer(c_int) function transform(data, value) bind(c)
    type(qs_view), intent(in) :: data(*)
    type(c_ptr), value :: value
    type(affine), pointer :: how
    real(c_double), pointer :: x(:,:)
    call c_f_pointer(value, how)
    call qs_map(data(1), x)
    x = how%factor * x + sum(how%terms)
    transform = 0
  end function

  recursive integer(c_int) function add_up(data, value) bind(c)
    type(qs_view), intent(in) :: data(*)
    type(c_ptr), value :: value
    integer(c_int64_t), pointer :: terms(:)
    complex(c_float_complex), pointer :: total(:)
    call qs_map(data(1), terms)
    call qs_map(data(2), total)
    total = total + cmplx(0, real(sum(terms)))
    add_up = merge(1, 0, c_associated(value))
  end function

  recursive integer(c_int) function fail(data, value) bind(c)
    type(qs_view), intent(in) :: data(*)
    type(c_ptr), value :: value
    fail = qs_fail(merge('no mesh', 'a value', data(1)%rows == 0 .and. .not. c_associated(value)))
  end function

  recursive integer(c_int) function record_step(argument) bind(c)
    type(c_ptr), value :: argument
    type(stepping), pointer :: on
    call c_f_pointer(argument, on)
    call qs_submit(on%rt, transform, [qs_access(qs_update, on%x)], affine(2, 0), status=record_step)
  end function

  subroutine check(holds, line)
    logical, intent(in) :: holds
    integer, intent(in) :: line
    if (holds) return
    print '(a, i0, 2a)', 'the check in line ', line, ' has failed. The last message: ', qs_message()
    error stop 2
  end subroutine

end module

program module_test
  use bodies
  implicit none
  type(qs_runtime) :: rt
  type(qs_event) :: never_made
  integer :: status, seed_size

  call random_seed(size=seed_size)
  call random_seed(put=spread(7, 1, seed_size))
  call qs_runtime_create(rt, threads=2, devices='cpu')
  if (command_argument_count() > 0) call qs_wait(never_made, HERE)
  call a_section_is_changed_in_place()
  call what_would_need_a_copy_is_refused()
  call parts_are_reduced()
  call a_failure_has_its_status_message_and_line()
  call a_graph_runs_after_a_promise()
  call routines_take_any_kind_of_factor()
  call a_system_is_solved()
  call qs_destroy(rt)
  call qs_wait(rt, status=status)
  CHECK(status == qs_usage_error)

contains

  subroutine a_section_is_changed_in_place()
    real(c_double), allocatable, target :: a(:,:)
    real(c_double), allocatable :: expected(:,:)
    type(qs_data) :: x, corner
    allocate (a(-2:6, 0:9))
    call random_number(a)
    allocate (expected, source=a)
    call qs_borrow(rt, a(0:4, 1:9:2), x)
    call qs_part(x, 2, 3, 2, 1, corner)
    call qs_submit(rt, transform, [qs_access(qs_update, x)], affine(2, 1), name='whole', priority=1)
    call qs_submit(rt, transform, [qs_access(qs_update, corner)], affine(-1, 0), device='cpu')
    call qs_destroy(corner)
    call qs_destroy(x)
    expected(0:4, 1:9:2) = 2 * expected(0:4, 1:9:2) + 20
    expected(1:2, 5) = -expected(1:2, 5)
    CHECK(maxval(abs(a - expected)) < 1e-13)
  end subroutine

  subroutine what_would_need_a_copy_is_refused()
    real, target :: a(6, 6)
    type(affine), target :: records(3)
    real, pointer :: none(:) => null()
    type(qs_data) :: x
    call qs_borrow(rt, a(::2, :), x, status=status)
    CHECK(status == qs_usage_error .and. index(qs_message(), 'follow each other') > 0)
    call qs_borrow(rt, a(:, 6:1:-1), x, status=status)
    CHECK(status == qs_usage_error)
    call qs_borrow(rt, a(2, :), x, status=status)
    CHECK(status == qs_usage_error)
    call qs_borrow(rt, records%factor, x, status=status)
    CHECK(status == qs_usage_error)
    call qs_borrow(rt, none, x, status=status)
    CHECK(status == qs_usage_error .and. index(qs_message(), 'allocated') > 0)
  end subroutine

  subroutine parts_are_reduced()
    integer(c_int64_t), target :: numbers(100)
    complex(c_float_complex), pointer :: found(:)
    type(qs_data) :: whole, part, total
    type(qs_group) :: group
    type(qs_view) :: view
    type(qs_hold) :: hold
    integer :: i
    numbers = [(i, i = 1, 100)]
    call qs_borrow(rt, numbers, whole)
    call qs_data_create(rt, qs_complex_float, 1, 1, total)
    call qs_acquire(rt, qs_write, total, view, hold)
    call qs_map(view, found)
    found = 7
    call qs_release(hold)
    call qs_group_create(rt, group)
    do i = 1, 100, 10
      call qs_part(whole, i, 1, 10, 1, part)
      call qs_submit(rt, add_up, [qs_access(qs_read, part), qs_access(qs_sum, total)], group=group)
      call qs_destroy(part)
    end do
    call qs_wait(group)
    call qs_acquire(rt, qs_read, total, view, hold)
    call qs_map(view, found)
    CHECK(abs(found(1) - (7, 5050)) < 1e-3)
    call qs_release(hold)
    call qs_destroy(group)
    call qs_destroy(total)
    call qs_destroy(whole)
  end subroutine

  subroutine a_failure_has_its_status_message_and_line()
    integer, target :: empty(0)
    character(40) :: expected
    type(qs_data) :: x
    type(qs_event) :: done
    call qs_borrow(rt, empty, x)
    write (expected, '(a, i0, a)') 'F90:', __LINE__ + 1, ' has failed: no mesh'
    call qs_submit(rt, fail, [qs_access(qs_read, x)], done=done, HERE)
    call qs_wait(done, status=status)
    CHECK(status == qs_task_failed .and. index(qs_message(), trim(expected)) > 0)
    call qs_destroy(done)
    call qs_destroy(x)
  end subroutine

  subroutine a_graph_runs_after_a_promise()
    real(c_double), target :: value(1)
    type(stepping), target :: on
    type(qs_graph) :: graph
    type(qs_promise) :: gate
    type(qs_event) :: opened, done
    value = 1
    on%rt = rt
    call qs_borrow(rt, value, on%x)
    call qs_record(rt, record_step, c_loc(on), graph)
    call qs_promise_create(rt, gate, opened)
    call qs_submit(rt, transform, [qs_access(qs_update, on%x)], affine(1, 1), after=[opened])
    call qs_graph_submit(graph)
    call qs_graph_submit(graph, done)
    call qs_wait(done, 0.0_c_double, status)
    CHECK(status == qs_pending)
    call qs_promise_complete(gate)
    call qs_destroy(on%x)
    CHECK(abs(value(1) - 84) < 1e-13)
  end subroutine

  subroutine routines_take_any_kind_of_factor()
    complex, target :: a(5, 7), c(5, 5)
    complex :: expected(5, 5)
    real :: parts(5, 7, 2)
    type(qs_matrix) :: left, product
    real(c_double) :: norm
    call random_number(parts)
    a = cmplx(parts(:, :, 1), parts(:, :, 2))
    expected = 3 * (0.5 + (0, 2) * matmul(a, conjg(transpose(a))))
    call qs_borrow(rt, a, left, tile=2)
    call qs_borrow(rt, c, product, tile=2)
    call qs_fill(rt, 0.5, product)
    call qs_gemm(rt, 'N', 'C', (0d0, 6d0), left, left, 3, product)
    call qs_norm(rt, 'M', product, norm)
    call qs_destroy(left)
    call qs_destroy(product)
    CHECK(maxval(abs(c - expected)) < 1e-4 .and. abs(norm - maxval(abs(expected))) < 1e-4)
  end subroutine

  subroutine a_system_is_solved()
    real(c_double), target :: a(9, 9), b(9), s(9)
    real(c_double) :: x(9), norm
    integer :: ipiv(9), first_pivot
    type(qs_matrix) :: factors, solution, values, unmade
    call random_number(a)
    call random_number(x)
    b = matmul(a, x)
    norm = norm2(a)
    first_pivot = maxloc(a(:, 1), 1)
    call qs_borrow(rt, a, factors, tile=4)
    call qs_borrow(rt, b, solution, tile=4)
    call qs_borrow(rt, s, values)
    call qs_gesvd(rt, factors, values, u=unmade, status=status)
    CHECK(status == qs_usage_error)
    call qs_gesvd(rt, factors, values)
    call qs_gesv(rt, factors, solution)
    call qs_matrix_pivots(rt, factors, ipiv)
    call qs_destroy(factors)
    call qs_destroy(solution)
    call qs_destroy(values)
    CHECK(maxval(abs(b - x)) < 1e-8 .and. ipiv(1) == first_pivot .and. abs(norm2(s) - norm) < 1e-12)
  end subroutine

end program
