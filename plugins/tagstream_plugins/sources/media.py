"""The sound of any audio or video file, decoded by FFmpeg's libraries."""

import warnings
from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any

import av
import numpy as np

from tagstream.errors import TagstreamError

BLOCK = 1 << 15  # frames
# Only these, as playlists and their like would have FFmpeg open other files and addresses.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dts,eac3,flac,flv,g722,gsm,ircam,loas,matroska,mov,mp3,"
    "mpeg,mpegts,mxf,nistsphere,ogg,rm,voc,w64,wav,wv"
)
_GAPS = (0.1, 3600.0)  # seconds; a jump in the timestamps outside these is jitter, or a new clock


class NotMedia(TagstreamError):
    """No known container, so perhaps raw samples."""


def decode(file: Any, container: str | None, to_the_end: bool, live: bool) -> Iterator[Any]:
    """The stream's options, then blocks of float32 [frames, channels].

    `to_the_end` ignores a WAV file's stated length. `live` passes each frame on as it comes.
    """
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
    options["ignore_length"] = str(int(to_the_end))
    try:
        media = av.open(file, "r", format=container, options=options)
    except av.FFmpegError as error:
        raise NotMedia("it is damaged, or not an audio or video file") from error
    try:
        with media:
            track = media.streams.best("audio")
            frames = _frames(media, track) if track else iter(())
            if (first := next(frames, None)) is None:
                raise TagstreamError("it holds no sound")
            rate = _recorded_rate(track) or first.sample_rate
            yield {"rate": rate}
            origin = (media.start_time or 0) / av.time_base
            blocks = _in_time(_alike(chain([first], frames), first.layout, rate), origin)
            yield from blocks if live else _gathered(blocks)
    except av.FFmpegError as error:
        raise TagstreamError(f"it is damaged ({error.strerror})") from error


def _frames(media: Any, track: Any) -> Iterator[Any]:
    fault, seconds = None, 0.0
    for packet in media.demux(track):
        try:
            frames = packet.decode()
        except av.InvalidDataError as error:
            fault = error
            continue
        for frame in frames:
            if fault and seconds:
                warnings.warn(f"Skipped data that is not sound, at {seconds:.1f} s.", stacklevel=2)
            fault, seconds = None, seconds + frame.samples / frame.sample_rate
            yield frame
    if fault and media.format.name not in ("mp3", "aac"):  # their tags and padding are not framed
        raise fault


def _recorded_rate(track: Any) -> int | None:
    """Opus always decodes at 48 kHz. Offsets into it count samples at the rate in its header."""
    header = track.codec_context.extradata or b""
    rate = int.from_bytes(header[12:16], "little") if header.startswith(b"OpusHead") else 0
    return rate if rate in (8_000, 12_000, 16_000, 24_000) else None


def _alike(frames: Iterator[Any], layout: Any, rate: int) -> Iterator[Any]:
    """Recordings that were joined may differ in rate and channels."""
    for _, run in groupby(frames, lambda f: (f.format.name, f.layout.name, f.sample_rate)):
        resampler = av.AudioResampler("flt", layout, rate)
        for frame in chain(run, [None]):
            yield from resampler.resample(frame)


def _in_time(frames: Iterator[Any], due: float) -> Iterator[np.ndarray]:
    """With silence where the track starts late or breaks off, so that subtitles keep in step."""
    for frame in frames:
        samples = frame.to_ndarray().reshape(frame.samples, -1)
        gap = 0 if frame.time is None else frame.time - due
        if _GAPS[0] < gap < _GAPS[1]:
            for left in range(round(gap * frame.sample_rate), 0, -BLOCK):
                yield np.zeros((min(left, BLOCK), samples.shape[1]), np.float32)
        due += frame.samples / frame.sample_rate + (gap if abs(gap) > _GAPS[0] else 0)
        yield samples


def _gathered(blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    held, frames = [], 0
    for block in blocks:
        held.append(block)
        if (frames := frames + len(block)) >= BLOCK:
            yield np.concatenate(held)
            held, frames = [], 0
    if held:
        yield np.concatenate(held)
