// IREE's extensions, which MLIR's runner does not have. The values follow from their definitions.

func.func @sort_carries_a_second_tensor() {
  %keys = util.unfoldable_constant dense<[2.0, 9.0, 2.0, -1.0, 5.0]> : tensor<5xf32>
  %tags = util.unfoldable_constant dense<[0, 1, 2, 3, 4]> : tensor<5xi8>
  %0:2 = iree_linalg_ext.sort dimension(0) outs(%keys, %tags : tensor<5xf32>, tensor<5xi8>) {
  ^bb0(%a: f32, %b: f32, %s: i8, %t: i8):
    %c = arith.cmpf oge, %a, %b : f32
    iree_linalg_ext.yield %c : i1
  } -> tensor<5xf32>, tensor<5xi8>
  check.expect_eq_const(%0#1, dense<[1, 4, 0, 2, 3]> : tensor<5xi8>) : tensor<5xi8>
  return
}

func.func @topk_competes_with_its_output() {
  %x = util.unfoldable_constant dense<[4, 8, 1, 8]> : tensor<4xi32>
  %best = util.unfoldable_constant dense<[6, 2, 0]> : tensor<3xi32>
  %places = util.unfoldable_constant dense<[70, 71, 72]> : tensor<3xi32>
  %0:2 = iree_linalg_ext.topk dimension(0) ins(%x : tensor<4xi32>) outs(%best, %places : tensor<3xi32>, tensor<3xi32>) {
  ^bb0(%a: i32, %b: i32):
    %c = arith.cmpi sgt, %a, %b : i32
    iree_linalg_ext.yield %c : i1
  } -> tensor<3xi32>, tensor<3xi32>
  check.expect_eq_const(%0#1, dense<[1, 3, 70]> : tensor<3xi32>) : tensor<3xi32>
  return
}

func.func @scan_reverse_scatter_gather() {
  %x = flow.tensor.dynamic_constant dense<[1, 2, 3, 4]> : tensor<4xi32> -> tensor<?xi32>
  %start = util.unfoldable_constant dense<20> : tensor<i32>
  %0:2 = iree_linalg_ext.scan dimension(0) inclusive(false) ins(%x : tensor<?xi32>) outs(%x, %start : tensor<?xi32>, tensor<i32>) {
  ^bb0(%a: i32, %b: i32):
    %c = arith.subi %a, %b : i32
    iree_linalg_ext.yield %c : i32
  } -> tensor<?xi32>, tensor<i32>
  check.expect_eq_const(%0#1, dense<14> : tensor<i32>) : tensor<i32>
  %1 = iree_linalg_ext.reverse dimensions(dense<0> : tensor<1xi64>) ins(%0#0 : tensor<?xi32>) outs(%x : tensor<?xi32>) : tensor<?xi32>
  %at = util.unfoldable_constant dense<[[3], [0], [3], [1]]> : tensor<4x1xi32>
  %2 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false) ins(%x, %at : tensor<?xi32>, tensor<4x1xi32>) outs(%1 : tensor<?xi32>) {
  ^bb0(%update: i32, %old: i32):
    %c = arith.subi %old, %update : i32
    iree_linalg_ext.yield %c : i32
  } -> tensor<?xi32>
  %3 = iree_linalg_ext.gather dimension_map = [0] ins(%2, %at : tensor<?xi32>, tensor<4x1xi32>) outs(%x : tensor<?xi32>) -> tensor<?xi32>
  %4 = tensor.cast %3 : tensor<?xi32> to tensor<4xi32>
  check.expect_eq_const(%4, dense<[16, 12, 16, 13]> : tensor<4xi32>) : tensor<4xi32>
  return
}

// The scores are 0 and ln 3, so the weights are 1/4 and 3/4. The values are stored transposed.
#q = affine_map<(m, k, s, n) -> (m, k)>
#k = affine_map<(m, k, s, n) -> (s, k)>
#v = affine_map<(m, k, s, n) -> (n, s)>
#scale = affine_map<(m, k, s, n) -> ()>
#mask = affine_map<(m, k, s, n) -> (m, s)>
#out = affine_map<(m, k, s, n) -> (m, n)>
#row = affine_map<(m, k, s, n) -> (m)>

func.func @attention() {
  %q = util.unfoldable_constant dense<2.0> : tensor<3x1xf32>
  %k = util.unfoldable_constant dense<[[0.0], [1.0986123]]> : tensor<2x1xf32>
  %v = util.unfoldable_constant dense<[[4.0, 8.0]]> : tensor<1x2xf32>
  %mask = util.unfoldable_constant dense<[[true, true], [true, false], [false, false]]> : tensor<3x2xi1>
  %half = arith.constant 0.5 : f32
  %0 = iree_linalg_ext.attention {indexing_maps = [#q, #k, #v, #scale, #mask, #out]} ins(%q, %k, %v, %half, %mask : tensor<3x1xf32>, tensor<2x1xf32>, tensor<1x2xf32>, f32, tensor<3x2xi1>) outs(%q : tensor<3x1xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<3x1xf32>
  check.expect_almost_eq_const(%0, dense<[[7.0], [4.0], [0.0]]> : tensor<3x1xf32>) : tensor<3x1xf32>

  // Earlier keys left a sum of 2 at a weight of 1, and a greatest score of 0.
  %peak = arith.constant dense<0.0> : tensor<3xf32>
  %sum = arith.constant dense<1.0> : tensor<3xf32>
  %1:3 = iree_linalg_ext.online_attention {indexing_maps = [#q, #k, #v, #scale, #mask, #out, #row, #row]} ins(%q, %k, %v, %half, %mask : tensor<3x1xf32>, tensor<2x1xf32>, tensor<1x2xf32>, f32, tensor<3x2xi1>) outs(%q, %peak, %sum : tensor<3x1xf32>, tensor<3xf32>, tensor<3xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<3x1xf32>, tensor<3xf32>, tensor<3xf32>
  check.expect_almost_eq_const(%1#0, dense<[[10.0], [6.0], [2.0]]> : tensor<3x1xf32>) : tensor<3x1xf32>
  check.expect_almost_eq_const(%1#1, dense<[1.5849625, 0.0, 0.0]> : tensor<3xf32>) : tensor<3xf32>
  check.expect_almost_eq_const(%1#2, dense<[1.6666667, 2.0, 1.0]> : tensor<3xf32>) : tensor<3xf32>
  return
}
