// Globals, whose values are written without a type of their own.

memref.global "private" constant @table : memref<2x2xi32> = dense<[[1, 2], [3, 4]]> {alignment = 64 : i64}
memref.global @unused : memref<2xf32> = uninitialized
util.global private @offset = dense<10> : tensor<2x2xi32>

func.func @globals() {
  %table = memref.get_global @table : memref<2x2xi32>
  %0 = bufferization.to_tensor %table : memref<2x2xi32>
  %1 = util.global.load @offset : tensor<2x2xi32>
  %2 = arith.addi %0, %1 : tensor<2x2xi32>
  check.expect_eq_const(%2, dense<[[11, 12], [13, 14]]> : tensor<2x2xi32>) : tensor<2x2xi32>
  return
}
