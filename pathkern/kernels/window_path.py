from pathkern.kernels.path import PathKernel


class WindowPathKernel(PathKernel):
    pass
