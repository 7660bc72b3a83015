"""A second device without a GPU.

Tensors sent to "cuda" stay in main memory, and are marked. As on a real GPU, an operation that mixes marked and
unmarked tensors fails, and so does reading a marked one from NumPy. The arithmetic is torch's own.
"""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

CUDA, CPU = torch.device("cuda"), torch.device("cpu")


def _holder(tensor):
    """Views and a parameter's data share their storage, and so their device."""
    return tensor.untyped_storage() if tensor.layout == torch.strided else tensor


def _marked(tensor):
    return getattr(_holder(tensor), "on_second_device", False)


class SecondDevice(TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        name, given = function.__name__, tree_leaves((arguments, options))
        if name == "__get__":
            name = function.__self__.__name__
        tensors = [value for value in given if isinstance(value, torch.Tensor)]
        marked, sent = any(map(_marked, tensors)), any(isinstance(v, torch.device) and v == CUDA for v in given)
        if name == "device" and tensors:
            return CUDA if marked else CPU
        assert not (marked and name == "numpy"), "NumPy cannot read a tensor on the device"
        if marked and name not in ("__set__", "_has_compatible_shallow_copy_type", "copy_", "sparse_csr_tensor"):
            assert all(_marked(tensor) or tensor.dim() == 0 for tensor in tensors), f"{name} mixes devices"
        if name in ("device", "_parse_to"):
            return function(*arguments, **options or {})
        arguments, options = tree_map(lambda v: CPU if isinstance(v, torch.device) else v, (arguments, options or {}))
        result = function(*arguments, **options)
        if name == "cpu":
            return result.clone()
        for tensor in tree_leaves(result) if marked or sent else ():
            if isinstance(tensor, torch.Tensor):
                _holder(tensor).on_second_device = True
        return result
