func.func @f(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %y = tosa.tanh %x : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
