"""Stage 1: a YAML file becomes a Config, or a Refusal that lists its faults."""

from collections.abc import Sequence
from pathlib import Path

from derive.config.assemble import assemble
from derive.config.document import decode, parse, read_bytes
from derive.config.fields import noting
from derive.config.keys import CONFIG
from derive.config.model import Config
from derive.config.network import check_cross_entropy
from derive.config.settings import read_setting, with_key, with_number
from derive.refusal import Fault, Refusal


def load_config(path: Path, settings: Sequence[str] = ()) -> Config:
    return read_config(decode(read_bytes(path), str(path)), str(path), settings)


def load_variant(path: Path) -> Config:
    """A variant that has been handed out is marked as it was set, even if its loss was ill chosen."""
    return assemble(CONFIG.read(parse(decode(read_bytes(path), str(path)), str(path)), "config"))


def read_config(text: str, source: str = "config", settings: Sequence[str] = ()) -> Config:
    document = parse(text, source)
    faults: list[Fault] = []
    numbers = []
    for typed in settings:
        with noting(faults):
            setting = read_setting(typed)
            if setting.is_number(document):
                numbers.append(setting)
            else:
                document = with_key(document, setting)
    with noting(faults):
        entries = CONFIG.read(document, "config")
        check_cross_entropy(entries)
        config = assemble(entries)
        for setting in numbers:
            with noting(faults):
                config = with_number(config, setting)
    if faults:
        raise Refusal(*faults)
    return config
