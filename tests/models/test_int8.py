import copy

import pytest
import torch

from cfdata.models.int8 import round_linears


@pytest.mark.skipif(torch.backends.quantized.engine not in ("x86", "fbgemm"), reason="needs torch's int8 kernels")
def test_a_small_row_is_not_drowned_by_a_large_one():
    torch.manual_seed(0)
    plain = torch.nn.Sequential(torch.nn.Linear(256, 300, bias=False)).requires_grad_(False)
    rounded = copy.deepcopy(plain)
    round_linears(rounded)
    rows = torch.randn(3, 256) * torch.tensor([[1e-3], [1.0], [1e3]])
    errors = (rounded(rows) - plain(rows)).norm(dim=1) / plain(rows).norm(dim=1)
    assert errors.min() > 0 and errors.max() < 0.03
    assert not rounded(torch.zeros(1, 256)).any()
