// What torch-mlir's lowering to Linalg writes. The expected values are worked out by hand.

#same = affine_map<(i, j) -> (i, j)>
#kept = affine_map<(i, j) -> (i, 0)>

// An assertion counts only where it is reached.
func.func @assertions_in_a_body() {
  %c3 = arith.constant 3 : index
  %no_row = arith.constant 9 : i32
  %table = util.unfoldable_constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %rows = util.unfoldable_constant dense<[2, 9, 0]> : tensor<3xi32>
  %picked = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%rows : tensor<3xi32>) outs(%table : tensor<3x2xi32>) {
  ^bb0(%row: i32, %old: i32):
    %is_absent = arith.cmpi eq, %row, %no_row : i32
    %element = scf.if %is_absent -> i32 {
      scf.yield %old : i32
    } else {
      %i = arith.index_cast %row : i32 to index
      %j = linalg.index 1 : index
      %fits = arith.cmpi slt, %i, %c3 : index
      cf.assert %fits, "index must be smaller than dim size"
      %read = tensor.extract %table[%i, %j] : tensor<3x2xi32>
      scf.yield %read : i32
    }
    linalg.yield %element : i32
  } -> tensor<3x2xi32>
  check.expect_eq_const(%picked, dense<[[5, 6], [3, 4], [1, 2]]> : tensor<3x2xi32>) : tensor<3x2xi32>
  return
}

func.func @reductions_that_keep_their_dimensions() {
  %x = util.unfoldable_constant dense<[[1, 7, 3], [6, 5, 4]]> : tensor<2x3xi32>
  %start = util.unfoldable_constant dense<[[100], [200]]> : tensor<2x1xi32>
  %zeros = arith.constant dense<0> : tensor<2xi32>
  %folded:2 = linalg.generic {indexing_maps = [#same, #kept, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<2x3xi32>) outs(%start, %zeros : tensor<2x1xi32>, tensor<2xi32>) {
  ^bb0(%p: i32, %sum: i32, %top: i32):
    %new_sum = arith.addi %sum, %p : i32
    %new_top = arith.maxsi %top, %p : i32
    linalg.yield %new_sum, %new_top : i32, i32
  } -> tensor<2x1xi32>, tensor<2xi32>
  check.expect_eq_const(%folded#0, dense<[[111], [215]]> : tensor<2x1xi32>) : tensor<2x1xi32>
  check.expect_eq_const(%folded#1, dense<[7, 6]> : tensor<2xi32>) : tensor<2xi32>

  %row = arith.constant dense<1> : tensor<1x2xi32>
  %added = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (0, i)>], iterator_types = ["parallel"]}
      ins(%folded#1 : tensor<2xi32>) outs(%row : tensor<1x2xi32>) {
  ^bb0(%p: i32, %old: i32):
    %new = arith.addi %old, %p : i32
    linalg.yield %new : i32
  } -> tensor<1x2xi32>
  check.expect_eq_const(%added, dense<[[8, 7]]> : tensor<1x2xi32>) : tensor<1x2xi32>

  // Where the dimension is longer, its other elements stay.
  %partly = linalg.generic {indexing_maps = [#same, #kept], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<2x3xi32>) outs(%x : tensor<2x3xi32>) {
  ^bb0(%p: i32, %sum: i32):
    %new = arith.addi %sum, %p : i32
    linalg.yield %new : i32
  } -> tensor<2x3xi32>
  check.expect_eq_const(%partly, dense<[[12, 7, 3], [21, 5, 4]]> : tensor<2x3xi32>) : tensor<2x3xi32>
  return
}
