// arith and math. Each function applies one operation per row of its result.

func.func @integers_i32(%a: tensor<8xi32>, %b: tensor<8xi32>) -> (tensor<200xi32>) {
  %three = arith.constant dense<3> : tensor<8xi32>
  %s = arith.andi %b, %three : tensor<8xi32>
  %0 = arith.addi %a, %b : tensor<8xi32>
  %1 = arith.subi %a, %b : tensor<8xi32>
  %2 = arith.muli %a, %b : tensor<8xi32>
  %3 = arith.divsi %a, %b : tensor<8xi32>
  %4 = arith.divui %a, %b : tensor<8xi32>
  %5 = arith.remsi %a, %b : tensor<8xi32>
  %6 = arith.remui %a, %b : tensor<8xi32>
  %7 = arith.floordivsi %a, %b : tensor<8xi32>
  %8 = arith.ceildivsi %a, %b : tensor<8xi32>
  %9 = arith.ceildivui %a, %b : tensor<8xi32>
  %10 = arith.minsi %a, %b : tensor<8xi32>
  %11 = arith.minui %a, %b : tensor<8xi32>
  %12 = arith.maxsi %a, %b : tensor<8xi32>
  %13 = arith.maxui %a, %b : tensor<8xi32>
  %14 = arith.andi %a, %b : tensor<8xi32>
  %15 = arith.ori %a, %b : tensor<8xi32>
  %16 = arith.xori %a, %b : tensor<8xi32>
  %17 = arith.shli %a, %s : tensor<8xi32>
  %18 = arith.shrsi %a, %s : tensor<8xi32>
  %19 = arith.shrui %a, %s : tensor<8xi32>
  %20 = math.absi %a : tensor<8xi32>
  %21 = math.ctlz %a : tensor<8xi32>
  %22 = math.cttz %a : tensor<8xi32>
  %23 = math.ctpop %a : tensor<8xi32>
  %24 = math.ipowi %a, %b : tensor<8xi32>
  %all = tensor.concat dim(0) %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24 : (tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>) -> tensor<200xi32>
  return %all : tensor<200xi32>
}

func.func @integers_i8(%a: tensor<8xi8>, %b: tensor<8xi8>) -> (tensor<200xi8>) {
  %three = arith.constant dense<3> : tensor<8xi8>
  %s = arith.andi %b, %three : tensor<8xi8>
  %0 = arith.addi %a, %b : tensor<8xi8>
  %1 = arith.subi %a, %b : tensor<8xi8>
  %2 = arith.muli %a, %b : tensor<8xi8>
  %3 = arith.divsi %a, %b : tensor<8xi8>
  %4 = arith.divui %a, %b : tensor<8xi8>
  %5 = arith.remsi %a, %b : tensor<8xi8>
  %6 = arith.remui %a, %b : tensor<8xi8>
  %7 = arith.floordivsi %a, %b : tensor<8xi8>
  %8 = arith.ceildivsi %a, %b : tensor<8xi8>
  %9 = arith.ceildivui %a, %b : tensor<8xi8>
  %10 = arith.minsi %a, %b : tensor<8xi8>
  %11 = arith.minui %a, %b : tensor<8xi8>
  %12 = arith.maxsi %a, %b : tensor<8xi8>
  %13 = arith.maxui %a, %b : tensor<8xi8>
  %14 = arith.andi %a, %b : tensor<8xi8>
  %15 = arith.ori %a, %b : tensor<8xi8>
  %16 = arith.xori %a, %b : tensor<8xi8>
  %17 = arith.shli %a, %s : tensor<8xi8>
  %18 = arith.shrsi %a, %s : tensor<8xi8>
  %19 = arith.shrui %a, %s : tensor<8xi8>
  %20 = math.absi %a : tensor<8xi8>
  %21 = math.ctlz %a : tensor<8xi8>
  %22 = math.cttz %a : tensor<8xi8>
  %23 = math.ctpop %a : tensor<8xi8>
  %24 = math.ipowi %a, %b : tensor<8xi8>
  %all = tensor.concat dim(0) %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24 : (tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>, tensor<8xi8>) -> tensor<200xi8>
  return %all : tensor<200xi8>
}

func.func @booleans(%a: tensor<8xi1>, %b: tensor<8xi1>) -> (tensor<96xi1>) {
  %0 = arith.addi %a, %b : tensor<8xi1>
  %1 = arith.subi %a, %b : tensor<8xi1>
  %2 = arith.muli %a, %b : tensor<8xi1>
  %3 = arith.minsi %a, %b : tensor<8xi1>
  %4 = arith.minui %a, %b : tensor<8xi1>
  %5 = arith.maxsi %a, %b : tensor<8xi1>
  %6 = arith.maxui %a, %b : tensor<8xi1>
  %7 = arith.andi %a, %b : tensor<8xi1>
  %8 = arith.ori %a, %b : tensor<8xi1>
  %9 = arith.xori %a, %b : tensor<8xi1>
  %10 = arith.cmpi slt, %a, %b : tensor<8xi1>
  %11 = arith.cmpi ult, %a, %b : tensor<8xi1>
  %all = tensor.concat dim(0) %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11 : (tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>) -> tensor<96xi1>
  return %all : tensor<96xi1>
}

func.func @integer_comparisons(%a: tensor<8xi64>, %b: tensor<8xi64>) -> (tensor<80xi1>) {
  %0 = arith.cmpi eq, %a, %b : tensor<8xi64>
  %1 = arith.cmpi ne, %a, %b : tensor<8xi64>
  %2 = arith.cmpi slt, %a, %b : tensor<8xi64>
  %3 = arith.cmpi sle, %a, %b : tensor<8xi64>
  %4 = arith.cmpi sgt, %a, %b : tensor<8xi64>
  %5 = arith.cmpi sge, %a, %b : tensor<8xi64>
  %6 = arith.cmpi ult, %a, %b : tensor<8xi64>
  %7 = arith.cmpi ule, %a, %b : tensor<8xi64>
  %8 = arith.cmpi ugt, %a, %b : tensor<8xi64>
  %9 = arith.cmpi uge, %a, %b : tensor<8xi64>
  %all = tensor.concat dim(0) %0, %1, %2, %3, %4, %5, %6, %7, %8, %9 : (tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>, tensor<8xi1>) -> tensor<80xi1>
  return %all : tensor<80xi1>
}

func.func @float_comparisons(%a: tensor<12xf32>, %b: tensor<12xf32>) -> (tensor<216xi1>) {
  %x = math.sqrt %a : tensor<12xf32>
  %y = math.floor %b : tensor<12xf32>
  %0 = arith.cmpf false, %x, %y : tensor<12xf32>
  %1 = arith.cmpf oeq, %x, %y : tensor<12xf32>
  %2 = arith.cmpf ogt, %x, %y : tensor<12xf32>
  %3 = arith.cmpf oge, %x, %y : tensor<12xf32>
  %4 = arith.cmpf olt, %x, %y : tensor<12xf32>
  %5 = arith.cmpf ole, %x, %y : tensor<12xf32>
  %6 = arith.cmpf one, %x, %y : tensor<12xf32>
  %7 = arith.cmpf ord, %x, %y : tensor<12xf32>
  %8 = arith.cmpf ueq, %x, %y : tensor<12xf32>
  %9 = arith.cmpf ugt, %x, %y : tensor<12xf32>
  %10 = arith.cmpf uge, %x, %y : tensor<12xf32>
  %11 = arith.cmpf ult, %x, %y : tensor<12xf32>
  %12 = arith.cmpf ule, %x, %y : tensor<12xf32>
  %13 = arith.cmpf une, %x, %y : tensor<12xf32>
  %14 = arith.cmpf uno, %x, %y : tensor<12xf32>
  %15 = arith.cmpf true, %x, %y : tensor<12xf32>
  %16 = math.isnan %x : tensor<12xf32>
  %17 = math.isfinite %x : tensor<12xf32>
  %all = tensor.concat dim(0) %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17 : (tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>, tensor<12xi1>) -> tensor<216xi1>
  return %all : tensor<216xi1>
}

func.func @floats(%a: tensor<8xf32>, %b: tensor<8xf32>) -> (tensor<112xf32>) {
  %x = math.sqrt %a : tensor<8xf32>
  %y = math.floor %b : tensor<8xf32>
  %0 = arith.addf %a, %b : tensor<8xf32>
  %1 = arith.subf %a, %b : tensor<8xf32>
  %2 = arith.mulf %a, %b : tensor<8xf32>
  %3 = arith.divf %a, %b : tensor<8xf32>
  %4 = arith.remf %a, %b : tensor<8xf32>
  %5 = arith.minimumf %x, %y : tensor<8xf32>
  %6 = arith.maximumf %x, %y : tensor<8xf32>
  %7 = arith.minnumf %x, %y : tensor<8xf32>
  %8 = arith.maxnumf %x, %y : tensor<8xf32>
  %9 = arith.negf %a : tensor<8xf32>
  %10 = math.copysign %a, %b : tensor<8xf32>
  %11 = math.atan2 %a, %b : tensor<8xf32>
  %12 = math.powf %x, %y : tensor<8xf32>
  %13 = math.fma %a, %b, %a : tensor<8xf32>
  %all = tensor.concat dim(0) %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13 : (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<112xf32>
  return %all : tensor<112xf32>
}

func.func @functions(%a: tensor<8xf32>, %b: tensor<8xf32>) -> (tensor<232xf32>) {
  %0 = math.absf %a : tensor<8xf32>
  %1 = math.ceil %a : tensor<8xf32>
  %2 = math.floor %a : tensor<8xf32>
  %3 = math.round %a : tensor<8xf32>
  %4 = math.roundeven %a : tensor<8xf32>
  %5 = math.trunc %a : tensor<8xf32>
  %6 = math.rsqrt %a : tensor<8xf32>
  %7 = math.cbrt %a : tensor<8xf32>
  %8 = math.exp %a : tensor<8xf32>
  %9 = math.exp2 %a : tensor<8xf32>
  %10 = math.expm1 %a : tensor<8xf32>
  %11 = math.log %a : tensor<8xf32>
  %12 = math.log2 %a : tensor<8xf32>
  %13 = math.log10 %a : tensor<8xf32>
  %14 = math.log1p %a : tensor<8xf32>
  %15 = math.erf %a : tensor<8xf32>
  %16 = math.erfc %a : tensor<8xf32>
  %17 = math.sin %a : tensor<8xf32>
  %18 = math.cos %a : tensor<8xf32>
  %19 = math.tan %a : tensor<8xf32>
  %20 = math.asin %a : tensor<8xf32>
  %21 = math.acos %a : tensor<8xf32>
  %22 = math.atan %a : tensor<8xf32>
  %23 = math.sinh %a : tensor<8xf32>
  %24 = math.cosh %a : tensor<8xf32>
  %25 = math.tanh %a : tensor<8xf32>
  %26 = math.asinh %a : tensor<8xf32>
  %27 = math.acosh %a : tensor<8xf32>
  %28 = math.atanh %a : tensor<8xf32>
  %all = tensor.concat dim(0) %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28 : (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<232xf32>
  return %all : tensor<232xf32>
}

func.func @widths(%a: tensor<8xi64>, %b: tensor<8xi64>) -> (tensor<56xi64>) {
  %t = arith.trunci %a : tensor<8xi64> to tensor<8xi3>
  %n = arith.muli %t, %t overflow<none> : tensor<8xi3>
  %bit = arith.trunci %b : tensor<8xi64> to tensor<8xi1>
  %s:2 = arith.mulsi_extended %a, %b : tensor<8xi64>
  %u:2 = arith.mului_extended %a, %b : tensor<8xi64>
  %carry:2 = arith.addui_extended %a, %b : tensor<8xi64>, tensor<8xi1>
  %byte = arith.trunci %a : tensor<8xi64> to tensor<8xi8>
  %f = arith.uitofp %byte : tensor<8xi8> to tensor<8xf32>
  %0 = arith.extsi %n : tensor<8xi3> to tensor<8xi64>
  %1 = arith.extui %n : tensor<8xi3> to tensor<8xi64>
  %2 = arith.extsi %bit : tensor<8xi1> to tensor<8xi64>
  %3 = arith.addi %s#1, %s#0 : tensor<8xi64>
  %4 = arith.addi %u#1, %u#0 : tensor<8xi64>
  %5 = arith.extui %carry#1 : tensor<8xi1> to tensor<8xi64>
  %6 = arith.fptosi %f : tensor<8xf32> to tensor<8xi64>
  %all = tensor.concat dim(0) %0, %1, %2, %3, %4, %5, %6 : (tensor<8xi64>, tensor<8xi64>, tensor<8xi64>, tensor<8xi64>, tensor<8xi64>, tensor<8xi64>, tensor<8xi64>) -> tensor<56xi64>
  return %all : tensor<56xi64>
}

