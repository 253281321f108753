# Gives Kernelwright::kernelwright, Kernelwright::runtime, Kernelwright::kwc and
# kernelwright_add_model.
include("${CMAKE_CURRENT_LIST_DIR}/KernelwrightTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/KernelwrightAddModel.cmake")
