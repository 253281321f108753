// The sum of as many of the numbers 1 to 4, reversed, as the argument says.
func.func @main(%count: tensor<i32>) -> tensor<1xf32> {
  %all = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %n = tensor.extract %count[] : tensor<i32>
  %size = arith.index_cast %n : i32 to index
  %part = tensor.extract_slice %all[0] [%size] [1] : tensor<4xf32> to tensor<?xf32>
  %reversed = tosa.reverse %part {axis = 0 : i32} : (tensor<?xf32>) -> tensor<?xf32>
  %sum = tosa.reduce_sum %reversed {axis = 0 : i32} : (tensor<?xf32>) -> tensor<1xf32>
  return %sum : tensor<1xf32>
}
