"""A pretend accelerator. Its tensors hold real values on the CPU, and obey a GPU's rules.

Importing this registers a back end with torch for good, so it needs a process of its own.
"""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("pretend")
DEVICE = torch.device("pretend", 0)

aten = torch.ops.aten
COPIES = {aten.copy_, aten._to_copy, aten.to, aten._has_compatible_shallow_copy_type}
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
READING = {aten._local_scalar_dense, aten.is_nonzero, aten.nonzero, aten.equal, aten.bincount}


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        remote = cls._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=DEVICE, **layout
        )
        remote.local = values
        return remote

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        return Rules().__torch_dispatch__(operator, types, args, kwargs)

    def __repr__(self):
        return f"Remote({self.local})"

    def tolist(self):
        return self.cpu().tolist()

    def numpy(self, *, force=False):
        if not force:
            raise TypeError("a tensor on the device has no array; copy it to the CPU first")
        return self.detach().cpu().numpy()


class Generator(torch.Generator):
    """Draws on the CPU, and remembers which device it was made for."""

    remote = {}  # noqa: RUF012 (by address, since operators get a new wrapper)

    def __new__(cls, device="cpu"):
        generator = super().__new__(cls)
        cls.remote[generator._cdata] = torch.device(device).type == DEVICE.type
        return generator


class Rules(TorchDispatchMode):
    """Runs the device's operators. `waits` lists those for which a host would have to wait."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, operator.overloadpacket
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        remote = {id(each.local): each for each in tensors if isinstance(each, Remote)}
        named = next((d for d in tree_leaves((args, kwargs)) if isinstance(d, torch.device)), None)
        ends_remote = named.type == DEVICE.type if named else bool(remote)
        if not (remote or ends_remote):
            return operator(*args, **kwargs)

        is_mixed = remote and any(each.dim() and not isinstance(each, Remote) for each in tensors)
        if is_mixed and name not in COPIES and not (name in INDEXING and args[0].device == DEVICE):
            raise RuntimeError(f"{operator} mixes the device with the CPU")
        if (given := kwargs.get("generator")) and not Generator.remote.get(given._cdata):
            raise RuntimeError(f"{operator} draws on the device from the CPU's generator")
        crosses = is_mixed or (tensors and ends_remote != bool(remote))
        masks = name in INDEXING and any(i is not None and i.dtype == torch.bool for i in args[1])
        if crosses or masks or name in READING:
            self.waits.append(operator)

        result = operator(*tree_map(_local, args), **tree_map(_local, kwargs))
        if name is aten.to and crosses:
            result = result.clone()
        if not ends_remote or (name is aten.copy_ and not isinstance(args[0], Remote)):
            return result

        def place(value):
            if operator._schema.is_mutable and id(value) in remote:
                return remote[id(value)]
            return Remote(value) if isinstance(value, torch.Tensor) else value

        return tree_map(place, result)


def _local(value):
    if isinstance(value, torch.device):
        return torch.device("cpu")
    return value.local if isinstance(value, Remote) else value
