// Spellings and wrappers. The values are worked out from the definitions.

!weights = tensor<2x2x!quant.uniform<i8<-127:127>:f32:0, {5.000000e-01,2.000000e+00}>>
!unsigned = tensor<3x!quant.uniform<u8:f32, 0.5:128>>

func.func private @expand(%q: !weights) -> tensor<*xf32> {
  %0 = "tfl.dequantize"(%q) : (!weights) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

func.func @weights_behind_calls() {
  %q = "tfl.pseudo_qconst"() <{qtype = !weights, value = dense<[[1, -127], [3, 127]]> : tensor<2x2xi8>}> : () -> !weights
  %i = "tf.Identity"(%q) : (!weights) -> !weights
  %0 = "tf.PartitionedCall"(%i) <{config = "", config_proto = "", executor_type = "", f = @expand}> : (!weights) -> tensor<2x2xf32>
  %1 = "tf.StatefulPartitionedCall"(%q) {f = @expand} : (!weights) -> tensor<2x2xf32>
  %2 = func.call @expand(%i) : (!weights) -> tensor<*xf32>
  %3 = "tf.Identity"(%2) : (tensor<*xf32>) -> tensor<2x2xf32>
  check.expect_eq_const(%0, dense<[[0.5, -63.5], [6.0, 254.0]]> : tensor<2x2xf32>) : tensor<2x2xf32>
  check.expect_eq_const(%1, dense<[[0.5, -63.5], [6.0, 254.0]]> : tensor<2x2xf32>) : tensor<2x2xf32>
  check.expect_eq_const(%3, dense<[[0.5, -63.5], [6.0, 254.0]]> : tensor<2x2xf32>) : tensor<2x2xf32>
  return
}

func.func @constants() {
  %q = "tfl.pseudo_qconst"() {qtype = !unsigned, value = dense<[-1, -128, 0]> : tensor<3xi8>} : () -> !unsigned
  %0 = "quantfork.dcast"(%q) : (!unsigned) -> tensor<3xf32>
  check.expect_eq_const(%0, dense<[63.5, 0.0, -64.0]> : tensor<3xf32>) : tensor<3xf32>
  %h = "tfl.pseudo_const"() {value = dense<[1.5, -2.0]> : tensor<2xf16>} : () -> tensor<2xf16>
  %1 = "tfl.dequantize"(%h) : (tensor<2xf16>) -> tensor<2xf32>
  check.expect_eq_const(%1, dense<[1.5, -2.0]> : tensor<2xf32>) : tensor<2xf32>
  return
}

func.func @wrapped() {
  %x = util.unfoldable_constant dense<[-1.0, 0.4, 1.5, 9.0]> : tensor<4xf32>
  %min = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %stored = arith.constant dense<3.0> : tensor<f32>
  %max = "tf.Identity"(%stored) : (tensor<f32>) -> tensor<f32>
  %0 = "tfl.custom_tf"(%x, %min, %max) ({
  ^bb0(%a: tensor<4xf32>, %b: tensor<f32>, %c: tensor<f32>):
    %y = "tf.FakeQuantWithMinMaxVars"(%a, %b, %c) {num_bits = 2, narrow_range = false} : (tensor<4xf32>, tensor<f32>, tensor<f32>) -> tensor<4xf32>
    "tfl.yield"(%y) : (tensor<4xf32>) -> ()
  }) : (tensor<4xf32>, tensor<f32>, tensor<f32>) -> tensor<4xf32>
  %1 = "tfl.custom_tf"(%x) ({
    %y = "quant.const_fake_quant"(%x) {min = 0.0 : f32, max = 3.0 : f32, num_bits = 2, is_signed = true} : (tensor<4xf32>) -> tensor<4xf32>
    "tfl.yield"(%y) : (tensor<4xf32>) -> ()
  }) : (tensor<4xf32>) -> tensor<4xf32>
  check.expect_eq_const(%0, dense<[0.0, 0.0, 2.0, 3.0]> : tensor<4xf32>) : tensor<4xf32>
  check.expect_eq_const(%1, dense<[0.0, 0.0, 2.0, 3.0]> : tensor<4xf32>) : tensor<4xf32>
  return
}

func.func @fake_per_axis() {
  %x = util.unfoldable_constant dense<[[1.2, 9.0], [1.2, 9.0]]> : tensor<2x2xf32>
  %0 = "quantfork.const_fake_quant_per_axis"(%x) {min = [0.0 : f32, 0.0 : f32], max = [3.0 : f32, 6.0 : f32], axis = 0, num_bits = 2} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  check.expect_eq_const(%0, dense<[[1.0, 3.0], [2.0, 6.0]]> : tensor<2x2xf32>) : tensor<2x2xf32>
  return
}

func.func @ties_and_ranges() {
  %x = util.unfoldable_constant dense<[0.5, -0.5, 2.5, -2.5, 1000.0, -1000.0]> : tensor<6xf32>
  %q = quantfork.qcast %x : tensor<6xf32> to tensor<6x!quant.uniform<i8<-127:127>:f32, 1.0:1>>
  %0 = "quant.scast"(%q) : (tensor<6x!quant.uniform<i8<-127:127>:f32, 1.0:1>>) -> tensor<6xi8>
  check.expect_eq_const(%0, dense<[2, 0, 4, -2, 127, -127]> : tensor<6xi8>) : tensor<6xi8>
  %p = "quant.qcast"(%x) : (tensor<6xf32>) -> tensor<6x!quant.uniform<i2:f32, 1.0>>
  %1 = quant.dcast %p : tensor<6x!quant.uniform<i2:f32, 1.0>> to tensor<6xf32>
  check.expect_eq_const(%1, dense<[1.0, -1.0, 1.0, -2.0, 1.0, -2.0]> : tensor<6xf32>) : tensor<6xf32>
  %u = quant.qcast %x : tensor<6xf32> to tensor<6x!quant.uniform<u4:f32, 1.0:8>>
  %s = quant.scast %u : tensor<6x!quant.uniform<u4:f32, 1.0:8>> to tensor<6xi4>
  %2 = arith.extsi %s : tensor<6xi4> to tensor<6xi8>
  check.expect_eq_const(%2, dense<[-7, 7, -5, 5, -1, 0]> : tensor<6xi8>) : tensor<6xi8>
  return
}

func.func @widest() {
  %x = util.unfoldable_constant dense<[1.0e10, -1.0, 3.0e9]> : tensor<3xf32>
  %q = quant.qcast %x : tensor<3xf32> to tensor<3x!quant.uniform<u32:f32, 1.0>>
  %0 = quant.dcast %q : tensor<3x!quant.uniform<u32:f32, 1.0>> to tensor<3xf32>
  check.expect_eq_const(%0, dense<[4294967296.0, 0.0, 3.0e9]> : tensor<3xf32>) : tensor<3xf32>
  return
}

func.func @scalar() {
  %x = util.unfoldable_constant 2.6 : f64
  %q = quant.qcast %x : f64 to !quant.uniform<i16:f64, 0.25:-3>
  %y = quant.dcast %q : !quant.uniform<i16:f64, 0.25:-3> to f64
  %0 = tensor.from_elements %y : tensor<1xf64>
  check.expect_eq_const(%0, dense<2.5> : tensor<1xf64>) : tensor<1xf64>
  return
}

// A ratio of 2^20, at which a shifted level leaves 32 bits.
func.func @rescaling_saturates() {
  %x = util.unfoldable_constant dense<[0, 1, -1, 4096, -32768]> : tensor<5xi16>
  %q = quant.scast %x : tensor<5xi16> to tensor<5x!quant.uniform<i16:f32, 1024.0>>
  %r = "tfl.quantize"(%q) : (tensor<5x!quant.uniform<i16:f32, 1024.0>>) -> tensor<5x!quant.uniform<i16:f32, 0.0009765625:-32768>>
  %0 = quant.scast %r : tensor<5x!quant.uniform<i16:f32, 0.0009765625:-32768>> to tensor<5xi16>
  check.expect_eq_const(%0, dense<[-32768, 32767, -32768, 32767, -32768]> : tensor<5xi16>) : tensor<5xi16>
  return
}
