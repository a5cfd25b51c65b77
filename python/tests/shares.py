"""Runs the ranks of a job one after another, and joins their rows into global batches."""

import itertools

import millrace


def joined(lists):
    return list(itertools.chain.from_iterable(lists))


def global_batches(source, size, world_size=1, state=None, steps=None, column="id", **options):
    """Returns the values of `column` in each global batch, and the last rank's state after them."""
    shares = []
    for rank in range(world_size):
        with millrace.load(source, size, rank=rank, world_size=world_size, **options) as loader:
            if state:
                loader.load_state_dict(state)
            shares.append([batch[column].tolist() for batch in itertools.islice(loader, steps)])
            after = loader.state_dict()
    return [joined(step) for step in zip(*shares, strict=True)], after


def table_of(source, **options):
    """Returns every row as it is stored, in a pyarrow table."""
    import pyarrow as pa

    with millrace.load(source, 128, **options) as loader:
        return pa.Table.from_batches(list(loader.arrow()))


def rows_by_id(table):
    return sorted(table.to_pylist(), key=lambda row: row["id"])
