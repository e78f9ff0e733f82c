"""Feeds `data` through PyTorch's DataLoader, and accounts for where its time goes."""

from __future__ import annotations

import os
import resource
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch.nn.functional as F
from dataset_splits import Dataset, Split
from job import Events, Invalid, Job, Unavailable
from pytorch_problem import Batch, Classifier
from shard_readers import Corrupt, Record, Unusable
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's
MOST_CORRUPT_IN_A_ROW = 1000
BLOCK_BYTES = 512


def fetched_bytes() -> int:
    """That the page cache did not have."""
    return BLOCK_BYTES * resource.getrusage(resource.RUSAGE_SELF).ru_inblock


def printable(text: str) -> str:
    """Of a file's name that is not UTF-8."""
    return text.encode(errors="replace").decode()


class Batches(IterableDataset):
    """What each worker process does. It sends a dictionary for each batch, with what that cost."""

    def __init__(
        self, job: Job, split: Split, model: Classifier, layout: torch.memory_format, once: bool
    ) -> None:
        self.job, self.split, self.model, self.layout, self.once = job, split, model, layout, once
        self.cropper = None
        if split.table is None:
            from image_crops import Cropper  # only these need Pillow

            self.cropper = Cropper

    def __iter__(self) -> Iterator[dict[str, Any]]:
        settings, worker = self.job.settings, get_worker_info()
        reader = settings["rank"] * worker.num_workers + worker.id
        records = self.split.stream(reader, settings["ranks"] * worker.num_workers, self.once)
        decode: Callable[[bytes], bytes] = bytes
        if self.cropper is not None:
            distorts = settings["mode"] != "forward" and not self.once
            size = self.model.width, self.model.height
            decode = self.cropper(*size, distorts, settings["seed"], reader)
        try:
            if settings["pinned"]:
                self.pin(settings["reader_cpus"][worker.id])
            while True:
                yield (sent := self.prepare(records, decode))
                if sent["effort"]["images"] < self.job.batch_size:
                    return
        except Invalid as error:  # which the DataLoader would bury in a traceback
            yield {"failure": str(error)}

    def pin(self, cpu: int) -> None:
        torch.get_num_threads()  # OpenMP starts anew after a fork, and may then bind this thread
        try:
            os.sched_setaffinity(0, {cpu})
        except OSError as error:
            raise Invalid(f"cannot put a reader on CPU {cpu}: {error.strerror}") from None

    def prepare(
        self, records: Iterator[Record], decode: Callable[[bytes], bytes]
    ) -> dict[str, Any]:
        labels: list[int] = []
        pixels = bytearray()
        losses: dict[str, dict[str, str]] = {"skipped": {}, "left_out": {}}
        stored_bytes = failures = 0
        reading = decoding = 0.0
        fetched = fetched_bytes()
        while len(labels) < self.job.batch_size:
            start = time.perf_counter()
            if (record := next(records, None)) is None:
                break
            try:
                stored, label = record.load()
                read, cpu_start = time.perf_counter(), time.thread_time()
                pixels += decode(stored)
            except Unusable as fault:
                is_corrupt = isinstance(fault, Corrupt)
                losses["skipped" if is_corrupt else "left_out"][printable(record.name)] = str(fault)
                if (failures := failures + 1) == MOST_CORRUPT_IN_A_ROW:
                    what = "corrupt images" if is_corrupt else "samples to leave out"
                    raise Invalid(
                        f"a reader met {failures} {what} in a row; the last was "
                        f"{record.name}: {fault}"
                    ) from None
                continue
            decoding += time.thread_time() - cpu_start
            reading += read - start
            stored_bytes, failures = stored_bytes + len(stored), 0
            labels.append(self.checked(label, record.name))
        cpu_start = time.thread_time()
        # The labels go as a list, since each tensor costs the trainer a call back to this process.
        batch = (self.as_images(pixels), labels) if labels else None
        effort = {
            "images": len(labels),
            "bytes": stored_bytes,
            "fetched_bytes": fetched_bytes() - fetched,
            "reading_seconds": reading,
            "decoding_seconds": decoding + time.thread_time() - cpu_start,
        }
        cpus = sorted(os.sched_getaffinity(0))
        return {"batch": batch, "effort": effort, **losses, "cpus": cpus}

    def checked(self, label: int, name: str) -> int:
        """TFRecords number ImageNet's classes from 1, so the last one takes the free 0."""
        classes = self.model.classes
        if self.split.format == "tfrecord" and label == classes:
            return 0
        if not 0 <= label < classes:
            raise Invalid(
                f"{name} has the label {label}, and the network has {classes} classes; "
                "set num_classes"
            )
        return label

    def as_images(self, pixels: bytearray) -> Tensor:
        channels, height, width, _ = self.model
        values = torch.frombuffer(pixels, dtype=torch.uint8)
        if self.split.table is None:
            values = values.view(-1, height, width, 3).permute(0, 3, 1, 2)
        else:
            values = values.view(-1, *self.split.table.shape)
        if values.shape[2:] != (height, width):
            values = F.interpolate(values.float(), (height, width), mode="bilinear", antialias=True)
        mean, deviation = torch.tensor([MEAN, DEVIATION])[:, :channels, None, None]
        images = torch.empty(len(values), channels, height, width, memory_format=self.layout)
        images.copy_(values).sub_(255 * mean).mul_(1 / (255 * deviation))
        return images.share_memory_()  # here, so that the copy counts as the reader's work


class Feed:
    def __init__(self, job: Job, events: Events) -> None:
        """Lists the files, so that a wrong path shows before any slow set-up."""
        self.job, self.events = job, events
        self.dataset = Dataset(job.settings["data"], job.settings["seed"], job.has_target)
        self.readers: list[int] = job.settings["reader_cpus"]
        self.skipped: dict[str, str] = {}
        self.left_out: dict[str, str] = {}
        self.masks: set[tuple[int, ...]] = set()
        self.begin_timing()

    def serve(self, model: Classifier | None, layout: torch.memory_format) -> None:
        if model is None:
            raise Unavailable("`data` has labelled images, and this model does not classify images")
        table = self.dataset.training.table
        stored = table.shape[0] if table else 3
        if model.channels not in (3, stored):
            raise Unavailable(
                f"images from disk have 3 channels{' or 1' * (stored == 1)}, and this network "
                f"takes {model.channels}"
            )
        self.model, self.layout = model, layout

    def load(self, split: Split, once: bool) -> Iterator[dict[str, Any]]:
        # It counts the cores of training, and the readers have others.
        warnings.filterwarnings("ignore", "This DataLoader will create")
        loader = DataLoader(
            Batches(self.job, split, self.model, self.layout, once),
            batch_size=None,
            collate_fn=lambda sent: sent,
            num_workers=len(self.readers),
            multiprocessing_context="fork",
            pin_memory=self.job.on_gpu,
        )
        queue: Iterator[dict[str, Any]] = iter(loader)
        return queue

    def unpack(self, sent: dict[str, Any]) -> Any:
        if "failure" in sent:
            raise Invalid(sent["failure"])
        self.skipped.update(sent["skipped"])
        self.left_out.update(sent["left_out"])
        self.masks.add(tuple(sent["cpus"]))
        return sent["batch"] and (sent["batch"][0], torch.tensor(sent["batch"][1]))

    def start(self) -> None:
        """Call this last, or the queue fills in advance and flatters the first steps."""
        self.queue = self.load(self.dataset.training, once=False)

    def take(self) -> Batch:
        sent = next(self.queue)
        images, labels = self.unpack(sent)
        self.effort.update(sent["effort"])
        self.batch_bytes = sum(part.numel() * part.element_size() for part in (images, labels))
        return images, labels

    def validation_batches(self) -> Iterator[Batch]:
        assert self.dataset.validation is not None
        return filter(None, map(self.unpack, self.load(self.dataset.validation, once=True)))

    def begin_timing(self) -> None:
        self.effort: Counter[str] = Counter()
        self.waiting_seconds = 0.0

    def in_effect(self) -> dict[str, Any]:
        return {"reader_affinity": sorted(map(list, self.masks))}

    def findings(self) -> dict[str, Any]:
        """What the data holds. Only the first rank tells it, since all would find the same."""
        training, validation = self.dataset.training, self.dataset.validation
        if self.job.settings["rank"] > 0:
            return {"left_out": self.left_out} if self.left_out else {}
        listings = [split.listing for split in (training, validation) if split]
        listed = {printable(name): why for one in listings for name, why in one.left_out.items()}
        notes = {
            "left_out": listed | self.left_out,
            "more_left_out": sum(listing.more_left_out for listing in listings),
            "passed_over": list(map(printable, training.listing.passed_over)),
        }
        return training.contents() | {key: note for key, note in notes.items() if note}

    def account(self, timed_seconds: float) -> dict[str, Any]:
        """The `input` of `timed_end`."""
        split, spent = self.dataset.training, self.effort
        readers, cores = len(self.readers), len(set(self.readers))
        storage = readers * spent["images"] / spent["reading_seconds"]
        decoding = cores * spent["images"] / spent["decoding_seconds"]
        about = {
            "format": split.format,
            "files": split.file_count,
            "readers": readers,
            "reader_cores": cores,
            "storage_images_per_second": storage,
            "storage_mb_per_second": readers * spent["bytes"] / 2**20 / spent["reading_seconds"],
            "decoding_images_per_second": decoding,
            "skipped": self.skipped,
            **self.findings(),
        }
        if not self.job.reads_only:
            training_seconds = timed_seconds - self.waiting_seconds
            about["trainer_images_per_second"] = spent["images"] / training_seconds
            about["input_wait_share"] = self.waiting_seconds / timed_seconds
            about["input_bytes_per_step"] = self.batch_bytes
        # A kernel without this file counts no reads, and raw pixels were all read beforehand.
        if os.path.exists("/proc/self/io") and split.table is None:
            about["page_cache_share"] = max(0, 1 - spent["fetched_bytes"] / spent["bytes"])
        if spent["images"] / timed_seconds > 1.05 * min(storage, decoding):
            self.events.warn(
                "the timed steps were faster than the readers, by drawing on the DataLoader's "
                f"queue of {2 * readers} batches: time many more batches than that"
            )
        if self.job.settings["pinned"] and not self.masks <= {(cpu,) for cpu in self.readers}:
            self.events.warn(f"readers ran on the CPUs {sorted(self.masks)}, not {self.readers}")
        return about
