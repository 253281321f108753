!image = !torch.vtensor<[1,1,12,12],f32>
func.func @main(%x: !image) -> !image {
  %y = torch.aten.relu %x : !image -> !image
  return %y : !image
}
