!z = !torch.vtensor<[?,3],complex<f32>>
func.func @main(%z: !z) -> !z {
  %0 = torch.aten.exp %z : !z -> !z
  return %0 : !z
}
