!z = !torch.vtensor<[?,3],complex<f32>>
!real = !torch.vtensor<[],f32>
util.global private mutable @factor = dense<0.5> : tensor<f32>
func.func @main(%z: !z) -> !z {
  %0 = util.global.load @factor : tensor<f32>
  %1 = torch_c.from_builtin_tensor %0 : tensor<f32> -> !real
  %2 = torch.aten.mul.Tensor %z, %1 : !z, !real -> !z
  %3 = arith.negf %0 : tensor<f32>
  util.global.store %3, @factor : tensor<f32>
  return %2 : !z
}
