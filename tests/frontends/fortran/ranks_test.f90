! A ScaLAPACK array on one of the program's own communicators. The matrix of min(i, j) has a
! Cholesky factor of ones.
program ranks_test
  use mpi
  use quiesce
  implicit none
  integer, parameter :: n = 19, block = 4
  real(8), allocatable, target :: share(:,:), whole(:,:)
  type(qs_runtime) :: rt
  type(qs_grid) :: grid
  type(qs_matrix) :: a
  integer :: in_world, half, rank, ranks, rows, columns, row, column, height, width, i, j, ierror

  call mpi_init(ierror)
  call mpi_comm_rank(mpi_comm_world, in_world, ierror)
  call mpi_comm_split(mpi_comm_world, mod(in_world, 2), 0, half, ierror)
  call qs_runtime_create(rt, threads=1, devices='cpu', cluster=qs_mpi_over(half))
  call qs_runtime_size(rt, rank=rank, ranks=ranks)
  if (ranks /= 2 .or. rank /= in_world / 2) error stop 'the runtime has other ranks'

  call qs_grid_create(rt, grid, rows=2)
  call qs_grid_place(grid, rows, columns, row, column)
  call qs_grid_share(grid, n, n, block, block, height, width)
  share = reshape([((min(global(i, row, rows), global(j, column, columns)), i = 1, height), &
      j = 1, width)], [height, width])
  allocate (whole(merge(n, 0, rank == 0), n))
  call qs_borrow_share(rt, grid, n, n, block, block, share, a)
  call qs_potrf(rt, 'L', a)
  call qs_gather(rt, a, whole, 0)
  call qs_wait(rt)
  do j = 1, size(whole, 1)
    if (maxval(abs(whole(j:, j) - 1)) > 1e-12) error stop 'the factor is wrong'
  end do
  call qs_destroy(a)
  call qs_destroy(grid)
  call qs_destroy(rt)
  call mpi_finalize(ierror)

contains

  pure integer function global(local, place, count)
    integer, intent(in) :: local, place, count
    global = ((local - 1) / block * count + place) * block + mod(local - 1, block) + 1
  end function

end program
