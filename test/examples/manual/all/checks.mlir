func.func @squares() {
  %x = util.unfoldable_constant dense<[3, 4]> : tensor<2xi32>
  %y = arith.muli %x, %x : tensor<2xi32>
  check.expect_eq_const(%y, dense<[9, 16]> : tensor<2xi32>) : tensor<2xi32>
  return
}
