"""Complex-valued layers (thesis 3.2.4, after Trabelsi et al. 2018).

A tensor of C complex channels is a real tensor `[..., 2 * C]`: the real parts, then the imaginary parts.
Channels come last, which is the fast layout on CPUs and on tensor cores.
"""

from amt.complex.batch_norm import ComplexBatchNorm
from amt.complex.layers import ComplexAvgPool1d, ComplexConv1d, ComplexLinear, CReLU, complex_init_

__all__ = [
    "CReLU",
    "ComplexAvgPool1d",
    "ComplexBatchNorm",
    "ComplexConv1d",
    "ComplexLinear",
    "complex_init_",
]
