func.func @forward(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %sum = arith.addf %a, %b : tensor<2x2xf32>
  return %sum : tensor<2x2xf32>
}
