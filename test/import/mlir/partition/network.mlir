// TOSA 1.0: zero points and shapes are operands, and a kernel lies within a loop.
!matrix = tensor<1x4x4xf32>
func.func @main(%image: tensor<1x2x4x4xf32>, %weights: tensor<1x1x1x2xf32>, %limit: tensor<i32>)
    -> (!matrix, !matrix) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %one = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %shape = tosa.const_shape {values = dense<[1, 4, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %last = tosa.transpose %image {perms = array<i32: 0, 2, 3, 1>}
      : (tensor<1x2x4x4xf32>) -> tensor<1x4x4x2xf32>
  %conv = tosa.conv2d %last, %weights, %zero, %zero, %zero {acc_type = f32,
      dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x4x4x2xf32>, tensor<1x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<1x4x4x1xf32> loc("conv")
  %flat = tosa.reshape %conv, %shape : (tensor<1x4x4x1xf32>, !tosa.shape<3>) -> !matrix
  %unit = tosa.clamp %flat {min_val = 0.0 : f32, max_val = 1.0 : f32} : (!matrix) -> !matrix
  %loop:2 = tosa.while_loop (%i = %one, %m = %unit) : (tensor<i32>, !matrix) -> (tensor<i32>, !matrix) {
    %more = tosa.greater %limit, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>, %m: !matrix):
    %square = tosa.matmul %m, %m, %zero, %zero
        : (!matrix, !matrix, tensor<1xf32>, tensor<1xf32>) -> !matrix
    %scaled = tosa.mul %square, %flat, %shift : (!matrix, !matrix, tensor<1xi8>) -> !matrix
    %next = tosa.add %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %next, %scaled : tensor<i32>, !matrix
  }
  return %loop#1, %flat : !matrix, !matrix
}
