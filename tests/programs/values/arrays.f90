! Arrays with lower bounds, by column, and behind descriptors.
subroutine sized(n, m, given)
  integer :: n, m, given(n, 0:m)
  print *, given(2, 1) ! sized
end subroutine

program arrays
  type :: bag
    integer :: count
    integer, allocatable :: items(:)
  end type
  call fill()
contains
  subroutine shaped(slice)
    integer :: slice(:)
    print *, slice ! shaped
  end subroutine

  subroutine fill()
    integer :: shift(-2:2), grid(2, 3), i, j
    integer, allocatable :: grown(:), unset(:)
    type(bag) :: held
    shift = [(100 + i, i = -2, 2)]
    grid = reshape([((10 * i + j, i = 1, 2), j = 1, 3)], [2, 3])
    allocate(grown(5:7))
    grown = [50, 60, 70]
    held = bag(2, [8, 9])
    i = -1
    print *, shift, grid, grown, held%items, allocated(unset) ! filled
    call shaped(grid(2, :))
    call sized(2, 2, grid)
  end subroutine
end program
