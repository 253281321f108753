// Forms that no packaged MLIR release reads or computes. The expected values follow from the
// pseudocode of the TOSA specification of their time.

func.func @resize_by_stride() {
  %ints = util.unfoldable_constant dense<[[[[0], [10], [-20]]]]> : tensor<1x1x3x1xi8>
  %0 = "tosa.resize"(%ints) {mode = "BILINEAR", output_size = [1, 6], shift = 2 : i32, stride = [4, 2], offset = [0, -1], stride_fp = [0.0 : f32, 0.0 : f32], offset_fp = [0.0 : f32, 0.0 : f32]} : (tensor<1x1x3x1xi8>) -> tensor<1x1x6x1xi32>
  check.expect_eq_const(%0, dense<[[[[0], [40], [120], [40], [-200], [-320]]]]> : tensor<1x1x6x1xi32>) : tensor<1x1x6x1xi32>
  %floats = util.unfoldable_constant dense<[[[[0.0], [10.0], [-20.0]]]]> : tensor<1x1x3x1xf32>
  %1 = "tosa.resize"(%floats) {mode = "BILINEAR", output_size = [1, 6], shift = 0 : i32, stride = [0, 0], offset = [0, 0], stride_fp = [1.0 : f32, 0.5 : f32], offset_fp = [0.0 : f32, -0.25 : f32]} : (tensor<1x1x3x1xf32>) -> tensor<1x1x6x1xf32>
  check.expect_eq_const(%1, dense<[[[[0.0], [2.5], [7.5], [2.5], [-12.5], [-20.0]]]]> : tensor<1x1x6x1xf32>) : tensor<1x1x6x1xf32>
  %2 = "tosa.resize"(%floats) {mode = "NEAREST_NEIGHBOR", output_size = [1, 6], shift = 0 : i32, stride = [0, 0], offset = [0, 0], stride_fp = [1.0 : f32, 0.5 : f32], offset_fp = [0.0 : f32, 0.0 : f32]} : (tensor<1x1x3x1xf32>) -> tensor<1x1x6x1xf32>
  check.expect_eq_const(%2, dense<[[[[0.0], [10.0], [10.0], [-20.0], [-20.0], [-20.0]]]]> : tensor<1x1x6x1xf32>) : tensor<1x1x6x1xf32>
  return
}

// Uncropped, the first two results would be [1, 10, 102, 20, 200] and [1, 0, 10, 2, 100, 20, 0, 200].
func.func @transpose_conv_that_crops() {
  %x = util.unfoldable_constant dense<[[[[1.0], [2.0]]]]> : tensor<1x1x2x1xf32>
  %w = "tosa.const"() {value = dense<[[[[1.0], [10.0], [100.0]]]]> : tensor<1x1x3x1xf32>} : () -> tensor<1x1x3x1xf32>
  %b = "tosa.const"() {value = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = "tosa.transpose_conv2d"(%x, %w, %b) {out_pad = [0, 0, 1, 1], out_shape = [1, 1, 3, 1], stride = [1, 2]} : (tensor<1x1x2x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>) -> tensor<1x1x3x1xf32>
  check.expect_eq_const(%0, dense<[[[[10.0], [102.0], [20.0]]]]> : tensor<1x1x3x1xf32>) : tensor<1x1x3x1xf32>
  %1 = "tosa.transpose_conv2d"(%x, %w, %b) {dilation = [1, 2], out_pad = [0, 1], out_shape = [1, 1, 6, 1], stride = [1, 3]} : (tensor<1x1x2x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>) -> tensor<1x1x6x1xf32>
  check.expect_eq_const(%1, dense<[[[[0.0], [10.0], [2.0], [100.0], [20.0], [0.0]]]]> : tensor<1x1x6x1xf32>) : tensor<1x1x6x1xf32>
  return
}

func.func @unsigned_and_saturating() {
  %bytes = util.unfoldable_constant dense<[0, 127, 128, 255]> : tensor<4xui8>
  %0 = "tosa.rescale"(%bytes) {double_round = false, input_zp = 131 : i32, multiplier = [1073741824 : i32], output_zp = 1 : i32, per_channel = false, scale32 = true, shift = [30 : i32]} : (tensor<4xui8>) -> tensor<4xi8>
  check.expect_eq_const(%0, dense<[-128, -3, -2, 125]> : tensor<4xi8>) : tensor<4xi8>
  %1 = "tosa.rescale"(%0) {double_round = false, input_zp = -3 : i32, multiplier = [1073741824 : i32], output_zp = 200 : i32, per_channel = false, scale32 = true, shift = [30 : i32]} : (tensor<4xi8>) -> tensor<4xui8>
  check.expect_eq_const(%1, dense<[75, 200, 201, 255]> : tensor<4xui8>) : tensor<4xui8>
  %2 = "tosa.rescale"(%0) {double_round = true, input_zp = 0 : i32, multiplier = [2147483647 : i32], output_zp = 7 : i32, per_channel = false, scale32 = true, shift = [70 : i32]} : (tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const(%2, dense<7> : tensor<4xi8>) : tensor<4xi8>
  %3 = "tosa.reluN"(%0) {max_fp = 0.0 : f32, max_int = 6 : i64} : (tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const(%3, dense<[0, 0, 0, 6]> : tensor<4xi8>) : tensor<4xi8>
  %4 = "tosa.clamp"(%0) {max_fp = 0.0 : f32, max_int = 2147483647 : i64, min_fp = 0.0 : f32, min_int = -2 : i64} : (tensor<4xi8>) -> tensor<4xi8>
  check.expect_eq_const(%4, dense<[-2, -2, -2, 125]> : tensor<4xi8>) : tensor<4xi8>
  return
}

// The specification asks for powers of two and sizes above zero; the definitions extend past both.
func.func @unusual_sizes() {
  %x = util.unfoldable_constant dense<[[[1.0, 2.0, 3.0]]]> : tensor<1x1x3xf32>
  %real, %imaginary = "tosa.rfft2d"(%x) : (tensor<1x1x3xf32>) -> (tensor<1x1x2xf32>, tensor<1x1x2xf32>)
  check.expect_almost_eq_const(%real, dense<[[[6.0, -1.5]]]> : tensor<1x1x2xf32>) : tensor<1x1x2xf32>
  check.expect_almost_eq_const(%imaginary, dense<[[[0.0, 0.8660254]]]> : tensor<1x1x2xf32>) : tensor<1x1x2xf32>
  %a = util.unfoldable_constant dense<> : tensor<1x2x0xf32>
  %b = util.unfoldable_constant dense<> : tensor<1x0x2xf32>
  %0 = "tosa.matmul"(%a, %b) : (tensor<1x2x0xf32>, tensor<1x0x2xf32>) -> tensor<1x2x2xf32>
  check.expect_eq_const(%0, dense<0.0> : tensor<1x2x2xf32>) : tensor<1x2x2xf32>
  %1 = "tosa.matmul"(%b, %0) : (tensor<1x0x2xf32>, tensor<1x2x2xf32>) -> tensor<1x0x2xf32>
  check.expect_eq_const(%1, dense<> : tensor<1x0x2xf32>) : tensor<1x0x2xf32>
  return
}
